package admit

import "encoding/binary"

// A writer builds the binary format. Its methods chain.
type writer []byte

func (w *writer) raw(b ...byte) *writer {
	*w = append(*w, b...)
	return w
}

func (w *writer) u32(n uint32) *writer {
	*w = binary.AppendUvarint(*w, uint64(n))
	return w
}

func (w *writer) signed(n int64) *writer {
	for n < -64 || n > 63 {
		w.raw(byte(n) | 0x80)
		n >>= 7
	}
	return w.raw(byte(n) & 0x7f)
}

// sized writes b after its length.
func (w *writer) sized(b []byte) *writer { return w.u32(uint32(len(b))).raw(b...) }

// op writes an instruction that has one index.
func (w *writer) op(code byte, index uint32) *writer { return w.raw(code).u32(index) }

func (w *writer) i32(n int32) *writer { return w.raw(opI32Const).signed(int64(n)) }

// A vector is a section's items and their number.
type vector struct {
	count uint32
	items writer
}

// add counts one more item and returns where to write it.
func (v *vector) add() *writer {
	v.count++
	return &v.items
}

func (w *writer) section(id byte, v vector) {
	if v.count == 0 {
		return
	}
	var count writer
	count.u32(v.count)
	w.raw(id).u32(uint32(len(count) + len(v.items))).raw(count...).raw(v.items...)
}
