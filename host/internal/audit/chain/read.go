package chain

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"slices"
	"strings"
)

const byteOrderMark = "\ufeff"

// Line is one line of a log.
type Line struct {
	File   string
	Number int
	// Text has no line end. It is valid until the next line is read.
	Text []byte
	// Torn marks a fragment at the end of a file, as a crash or a write under way leaves.
	Torn bool
}

// Place returns "file:line".
func (l Line) Place() string { return fmt.Sprintf("%s:%d", l.File, l.Number) }

// Lines reads the files of a rotated log, oldest first whatever order they are given in.
// Files named *.gz are decompressed, and blank lines passed over. An error ends the sequence.
func Lines(paths []string) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		for _, path := range oldestFirst(paths) {
			more := true
			err := scanFile(path, func(line Line) bool { more = yield(line, nil); return more })
			if err != nil {
				yield(Line{}, err)
			}
			if err != nil || !more {
				return
			}
		}
	}
}

func oldestFirst(paths []string) []string {
	if len(paths) < 2 {
		return paths
	}
	starts := map[string]uint64{}
	for _, path := range paths {
		starts[path] = firstSeq(path)
	}
	return slices.SortedStableFunc(slices.Values(paths), func(a, b string) int { return cmp.Compare(starts[a], starts[b]) })
}

func firstSeq(path string) uint64 {
	first := link{seq: math.MaxUint64}
	_ = scanFile(path, func(line Line) bool { // an error comes up again when the file is read
		l, ok := parseLink(line.Text)
		if ok {
			first = l
		}
		return !ok
	})
	return first.seq
}

func scanFile(path string, visit func(Line) bool) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var source io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		if source, err = gzip.NewReader(file); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	reader := bufio.NewReaderSize(source, 256<<10)
	var text []byte
	for line := (Line{File: path, Number: 1}); ; line.Number++ {
		if text, err = readLine(reader, text[:0]); err != nil && !errors.Is(err, io.EOF) {
			return fmt.Errorf("%s: %w", line.Place(), err)
		}
		line.Text = trimLineEnd(text)
		if line.Number == 1 {
			line.Text = bytes.TrimPrefix(line.Text, []byte(byteOrderMark))
		}
		if err != nil {
			_, whole := parseLink(line.Text)
			line.Torn = !whole
		}
		if blank := len(bytes.TrimSpace(line.Text)) == 0; !blank && !visit(line) || err != nil {
			return nil
		}
	}
}

func readLine(reader *bufio.Reader, text []byte) ([]byte, error) {
	for len(text) <= MaxLine {
		part, err := reader.ReadSlice('\n')
		if text = append(text, part...); !errors.Is(err, bufio.ErrBufferFull) {
			return text, err
		}
	}
	return nil, fmt.Errorf("the line is longer than any record, which is at most %d bytes", MaxLine)
}
