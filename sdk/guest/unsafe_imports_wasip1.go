package guest

import (
	"errors"
	"time"
	"unsafe"
)

//go:wasmimport promptcell:v1 read
//go:noescape
func hostRead(into *byte)

//go:wasmimport promptcell:v1 write
//go:noescape
func hostWrite(text string)

//go:wasmimport promptcell:v1 lookup
//go:noescape
func hostLookup(name, input string) int32

//go:wasmimport wasi_snapshot_preview1 random_get
//go:noescape
func randomGet(into unsafe.Pointer, size uint32) uint32

// readPending fetches the call's input or the last lookup's answer.
func readPending(size int32) string {
	if size == 0 {
		return ""
	}
	data := make([]byte, size)
	hostRead(&data[0])
	return asString(data)
}

func asString(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// sandbox is the real Host.
type sandbox struct{}

func (sandbox) Now() time.Time { return time.Now().UTC() }

func (sandbox) Seed() (seed [32]byte) {
	randomGet(unsafe.Pointer(&seed), uint32(len(seed)))
	return seed
}

func (sandbox) Lookup(name, input string) (string, error) {
	size := hostLookup(name, input)
	if size < 0 {
		return "", errors.New(readPending(-(size + 1)))
	}
	return readPending(size), nil
}

// output gathers small writes, and hands large ones to the host where they lie.
type output struct {
	used   int
	buffer [512]byte
}

var out output

func (o *output) flush() {
	if o.used > 0 {
		hostWrite(asString(o.buffer[:o.used]))
		o.used = 0
	}
}

func (o *output) WriteByte(b byte) error {
	if o.used == len(o.buffer) {
		o.flush()
	}
	o.buffer[o.used] = b
	o.used++
	return nil
}

func (o *output) WriteString(text string) (int, error) {
	if len(text) <= len(o.buffer)-o.used {
		o.used += copy(o.buffer[o.used:], text)
	} else {
		o.flush()
		hostWrite(text)
	}
	return len(text), nil
}

func (o *output) Write(data []byte) (int, error) { return o.WriteString(asString(data)) }
