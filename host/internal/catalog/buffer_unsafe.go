package catalog

import (
	"bytes"
	"sync"
	"unsafe"

	"github.com/promptcell/promptcell/sdk/wire"
)

// ownedString views bytes that nobody will change again as a string, without a copy.
func ownedString(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func borrowBuffer() *bytes.Buffer { return buffers.Get().(*bytes.Buffer) }

func returnBuffer(buffer *bytes.Buffer) {
	const largestKept = 1 << 20
	if buffer.Cap() <= largestKept {
		buffer.Reset()
		buffers.Put(buffer)
	}
}

func encodeSource(source *wire.Source) []byte {
	const framing = 32
	buffer := bytes.NewBuffer(make([]byte, 0, len(source.Text)+len(source.Path)+len(source.Name)+framing))
	source.Encode(buffer)
	return buffer.Bytes()
}
