package endpoint

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/promptcell/promptcell/host/internal/endpoint/message"
)

// lineBuffer holds most lines whole, so that they are parsed where they were read.
const lineBuffer = 256 << 10

// A line is valid until the next is read. Of one that is too long, only the ends are kept.
type line struct {
	text    []byte
	tail    []byte
	tooLong bool
}

func (l line) isBlank() bool { return !l.tooLong && len(bytes.TrimSpace(l.text)) == 0 }

// readLine reads up to a line break or the end of input. It asks for the limit only for a
// line that overflows the reader's buffer.
func readLine(in *bufio.Reader, limit func() int) (line, error) {
	part, err := in.ReadSlice('\n')
	l := line{text: part}
	if errors.Is(err, bufio.ErrBufferFull) {
		l.text = bytes.Clone(part)
		for longest := limit(); errors.Is(err, bufio.ErrBufferFull); {
			part, err = in.ReadSlice('\n')
			l.add(part, longest)
		}
	}
	if errors.Is(err, io.EOF) && len(l.text) > 0 {
		err = nil // the last line may lack its line break
	}
	return l, err
}

func (l *line) add(part []byte, longest int) {
	if !l.tooLong && len(l.text)+len(part) <= longest {
		if len(l.text)+len(part) > cap(l.text) {
			l.text = slices.Grow(l.text, min(len(l.text)+len(part), longest-len(l.text)))
		}
		l.text = append(l.text, part...)
		return
	}
	if !l.tooLong {
		l.text, l.tail, l.tooLong = bytes.Clone(l.text[:min(len(l.text), message.EndSize)]), lastBytes(l.text), true
	}
	l.tail = lastBytes(append(l.tail, lastBytes(part)...))
}

func lastBytes(text []byte) []byte { return bytes.Clone(text[max(0, len(text)-message.EndSize):]) }
