//go:build wasip1

// This guest speaks the native convention with no SDK in between.
package main

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"strconv"
	"time"
	"unsafe"
)

func main() {}

//go:wasmimport promptcell:v1 read
func hostRead(to unsafe.Pointer)

//go:wasmimport promptcell:v1 write
func hostWrite(from unsafe.Pointer, size int32)

//go:wasmimport promptcell:v1 lookup
func hostLookup(name unsafe.Pointer, nameSize int32, input unsafe.Pointer, inputSize int32) int32

func pointer(b []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(b)) }

func read(size int32) []byte {
	b := make([]byte, size)
	hostRead(pointer(b))
	return b
}

func write(b []byte) int32 {
	hostWrite(pointer(b), int32(len(b)))
	return 0
}

func number(size int32) int {
	n, _ := strconv.Atoi(string(read(size)))
	return n
}

var (
	warmed bool
	calls  int
	kept   []byte
	hoard  [][]byte
)

//go:wasmexport warm
func warm(int32) int32 {
	warmed = true
	_ = fmt.Appendf(make([]byte, 0, 200), "%s %d", kept, calls)
	return 0
}

//go:wasmexport echo
func echo(size int32) int32 { return write(read(size)) }

//go:wasmexport greet
func greet(size int32) int32 { return write(fmt.Appendf(nil, "%s, %s!", kept, read(size))) }

// remember reports what earlier calls left, and leaves its own input.
//
//go:wasmexport remember
func remember(size int32) int32 {
	calls++
	write(fmt.Appendf(nil, "%t %d %s", warmed, calls, kept))
	kept = append(kept, read(size)...)
	return 0
}

//go:wasmexport world
func world(int32) int32 {
	start := time.Now()
	time.Sleep(time.Second)
	_, fileErr := os.ReadFile("/etc/passwd")
	order := map[int]bool{}
	for i := range 20 {
		order[i] = true
	}
	out := fmt.Appendf(nil, "%s|%v|%d|%t|%s|%d|", start.UTC().Format(time.RFC3339), time.Since(start).Round(time.Second),
		len(os.Environ())+len(os.Args), fileErr != nil, rand.Text(), time.Since(start))
	for i := range order {
		out = strconv.AppendInt(out, int64(i), 36)
	}
	return write(out)
}

//go:wasmexport sleep
func sleep(size int32) int32 {
	time.Sleep(time.Duration(number(size)) * time.Millisecond)
	return 0
}

//go:wasmexport lookup
func lookup(size int32) int32 {
	name, input, _ := bytes.Cut(read(size), []byte(" "))
	n := hostLookup(pointer(name), int32(len(name)), pointer(input), int32(len(input)))
	if n < 0 {
		return write(append([]byte("error: "), read(-n-1)...))
	}
	return write(read(n))
}

//go:wasmexport spin
func spin(int32) int32 {
	for {
		calls++
	}
}

//go:wasmexport recurse
func recurse(int32) int32 { return descend(0) }

func descend(n int32) int32 { return descend(n+1) + 1 }

// allocate touches as many kilobytes as it is told to.
//
//go:wasmexport allocate
func allocate(size int32) int32 {
	kept = bytes.Repeat([]byte{1}, number(size)<<10)
	return 0
}

//go:wasmexport hog
func hog(int32) int32 {
	for {
		hoard = append(hoard, bytes.Repeat([]byte{1}, 1<<20))
	}
}

//go:wasmexport chatter
func chatter(size int32) int32 {
	for range number(size) {
		fmt.Println("out")
		fmt.Fprintln(os.Stderr, "err")
	}
	return 0
}

//go:wasmexport crash
func crash(size int32) int32 { panic(string(read(size))) }

//go:wasmexport fail
func fail(size int32) int32 { return write(read(size)) + 7 }

//go:wasmexport exit
func exit(int32) int32 {
	os.Exit(0)
	return 0
}
