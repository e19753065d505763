// Command benchmark runs promptcell beside its rivals, as real processes on loopback,
// and prints times and ratios. Run it in this folder:
//
//	go run . [RUN...]
package main

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/promptcell/promptcell/host"
)

type run struct {
	name, about string
	do          func(*bench)
	// long runs take minutes, and happen only when named.
	long bool
}

var runs = []run{
	{"stdio", "prompts/get over stdio, one caller", (*bench).stdio, false},
	{"http", "prompts/get over HTTP, 8 callers, 4 KiB", (*bench).http, false},
	{"start", "from starting the server to its first rendered prompt", (*bench).start, false},
	{"features", "each feature through each interface", (*bench).features, false},
	{"sizes", "time and memory by argument size", (*bench).sizes, false},
	{"catalog", "large catalogs", (*bench).catalog, false},
	{"changes", "reload and push", (*bench).changes, false},
	{"audit", "the cost of the audit log at 4 KiB, and of checking it", (*bench).audit, false},
	{"tenants", "1,000 tenants with 10 templates each", (*bench).tenants, false},
	{"neighbour", "one tenant's calls while another spins", (*bench).neighbour, false},
	{"reloads", "200 versions of a Go plugin and of templates, under load", (*bench).reloads, true},
	{"soak", "a million calls, with misbehaving ones among them", (*bench).soak, true},
}

func main() {
	host.Init()
	span := flag.Duration("span", time.Second, "how long each figure is measured for")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: go run . [-span 1s] [RUN...]")
		for _, r := range runs {
			fmt.Fprintf(os.Stderr, "  %-10s %s\n", r.name, r.about)
		}
	}
	flag.Parse()
	for _, name := range flag.Args() {
		if !slices.ContainsFunc(runs, func(r run) bool { return r.name == name }) {
			flag.Usage()
			os.Exit(2)
		}
	}

	b := newBench(*span)
	defer b.close()
	fmt.Printf("%s, %s/%s, %d cores\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	for _, r := range runs {
		if slices.Contains(flag.Args(), r.name) || (flag.NArg() == 0 && !r.long) {
			fmt.Printf("\n%s: %s\n", r.name, r.about)
			b.table = tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
			r.do(b)
			check(b.table.Flush())
			b.stopServers()
		}
	}
}

// check ends the benchmark on an error: no figure means anything after a wrong answer.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
