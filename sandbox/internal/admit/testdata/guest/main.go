// Command guest is a Go module that does typical work, for tests and benchmarks.
package main

import (
	"encoding/json"
	"hash/crc32"
	"regexp"
	"sort"
	"strconv"
	"strings"
	"text/template"
)

type item struct {
	Name  string
	Score int
}

//go:wasmexport work
func work(seed uint32) uint32 {
	items := make([]item, 40)
	for i := range items {
		seed = seed*1664525 + 1013904223
		items[i] = item{Name: "item " + strconv.Itoa(int(seed>>8)), Score: int(seed % 1000)}
	}
	encoded, err := json.Marshal(items)
	check(err)
	check(json.Unmarshal(encoded, &items))
	sort.Slice(items, func(i, j int) bool { return items[i].Score < items[j].Score })
	var text strings.Builder
	list := template.Must(template.New("").Parse(`{{range .}}{{if gt .Score 100}}{{.Name}}: {{.Score}}, {{end}}{{end}}`))
	check(list.Execute(&text, items))
	masked := regexp.MustCompile(`[0-4]{2}`).ReplaceAllString(strings.ToUpper(text.String()), "#")
	return crc32.ChecksumIEEE([]byte(masked))
}

//go:wasmexport descend
func descend(depth uint32) uint32 {
	if depth == 0 {
		return 0
	}
	return descend(depth-1) + 1
}

// nest decodes arrays nested to the given depth, two large frames a level.
//
//go:wasmexport nest
func nest(depth uint32) (found uint32) {
	var value any
	check(json.Unmarshal([]byte(strings.Repeat("[", int(depth))+"0"+strings.Repeat("]", int(depth))), &value))
	for list, ok := value.([]any); ok; list, ok = list[0].([]any) {
		found++
	}
	return found
}

// yield switches goroutines, each time unwinding and rebuilding the call stack.
//
//go:wasmexport yield
func yield(times uint32) (sum uint32) {
	numbers := make(chan uint32)
	go func() {
		defer close(numbers)
		for range times {
			numbers <- 1
		}
	}()
	for n := range numbers {
		sum += n
	}
	return sum
}

//go:wasmexport recurse
func recurse(depth uint32) uint32 { return recurse(depth+1) + 1 }

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func main() {}
