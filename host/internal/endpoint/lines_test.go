package endpoint

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/promptcell/promptcell/host/internal/endpoint/message"
)

func FuzzReadLine(f *testing.F) {
	f.Add([]byte("short\n\na line that overflows the buffer\r\nno line break"), uint16(10))
	f.Add(bytes.Repeat([]byte("0123456789"), 100), uint16(500))
	f.Fuzz(func(t *testing.T, input []byte, room uint16) {
		const buffer = 16
		limit := buffer + int(room)
		reader := bufio.NewReaderSize(bytes.NewReader(input), buffer)
		for want := range bytes.Lines(input) {
			got := must(readLine(reader, func() int { return limit }))
			equal(t, got.tooLong, len(want) > limit)
			if !got.tooLong {
				equal(t, string(got.text), string(want))
			} else if !bytes.HasPrefix(want, got.text) || len(got.text) > message.EndSize || !bytes.Equal(got.tail, lastBytes(want)) {
				t.Fatalf("kept %q and %q of %q", got.text, got.tail, want)
			}
		}
		if _, err := readLine(reader, func() int { return limit }); !errors.Is(err, io.EOF) {
			t.Fatalf("after the last line: %v", err)
		}
	})
}
