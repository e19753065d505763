package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
)

// A corpus gives arguments that never repeat: pieces of Go's own source, with their
// quotes, tabs and line breaks, each behind a new serial number.
type corpus struct {
	source string
	serial atomic.Int64

	lock   sync.Mutex
	pieces map[int][]piece
}

type piece struct {
	raw     string
	escaped []byte // as in a JSON string
}

// A sample is one argument value.
type sample struct {
	stamp string
	piece
}

func newCorpus() *corpus {
	root := strings.TrimSpace(output(exec.Command("go", "env", "GOROOT")))
	var source strings.Builder
	for _, dir := range []string{"net/http", "go/types", "text/template", "encoding/json", "time", "runtime"} {
		for _, path := range must(filepath.Glob(filepath.Join(root, "src", dir, "*.go"))) {
			source.Write(must(os.ReadFile(path)))
		}
	}
	return &corpus{source: source.String(), pieces: map[int][]piece{}}
}

const stampSize = len("stamp0000000000 ")

func (c *corpus) sample(size int) sample {
	serial := c.serial.Add(1)
	pieces := c.piecesOf(size)
	return sample{stamp: fmt.Sprintf("stamp%010d", serial), piece: pieces[int(serial)%len(pieces)]}
}

// piecesOf escapes pieces ahead of time, so that callers leave the cores to the server.
func (c *corpus) piecesOf(size int) []piece {
	c.lock.Lock()
	defer c.lock.Unlock()
	for len(c.pieces[size]) < min(256, 1+(8<<20)/size) {
		from := rand.IntN(len(c.source) - size)
		raw := strings.ToValidUTF8(c.source[from:from+size-stampSize], "")
		var escaped bytes.Buffer
		encoder := json.NewEncoder(&escaped)
		encoder.SetEscapeHTML(false)
		check(encoder.Encode(raw))
		c.pieces[size] = append(c.pieces[size], piece{raw, escaped.Bytes()[1 : escaped.Len()-len("\"\n")]})
	}
	return c.pieces[size]
}

func (s sample) text() string { return s.stamp + " " + s.raw }

func (s sample) params(prompt, argument, others string) []byte {
	params := make([]byte, 0, len(s.escaped)+200)
	return fmt.Appendf(params, `{"name":"%s","arguments":{"%s":"%s %s"%s}}`, prompt, argument, s.stamp, s.escaped, others)
}
