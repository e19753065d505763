package admit

import (
	"unicode/utf8"

	"github.com/tetratelabs/wazero/api"
)

const (
	typeI32       = api.ValueTypeI32
	typeI64       = api.ValueTypeI64
	typeF32       = api.ValueTypeF32
	typeF64       = api.ValueTypeF64
	typeV128      = 0x7b
	typeFuncref   = 0x70
	typeExternref = api.ValueTypeExternref
	typeFunc      = 0x60
	typeVoid      = 0x40
)

// A reader decodes the binary format's values and refuses malformed ones.
type reader struct {
	data []byte
	pos  int
}

func (r *reader) left() int { return len(r.data) - r.pos }

func (r *reader) need(n uint32) {
	if uint64(n) > uint64(r.left()) {
		malformed("a section or function ends too soon")
	}
}

func (r *reader) peek() byte {
	r.need(1)
	return r.data[r.pos]
}

func (r *reader) byte() byte {
	b := r.peek()
	r.pos++
	return b
}

func (r *reader) bytes(n uint32) []byte {
	r.need(n)
	r.pos += int(n)
	return r.data[r.pos-int(n) : r.pos : r.pos]
}

func (r *reader) u32() uint32 {
	var value uint32
	for shift := 0; ; shift += 7 {
		b := r.byte()
		if shift == 28 && b > 0x0f {
			malformed("an integer is too large")
		}
		value |= uint32(b&0x7f) << shift
		if b < 0x80 {
			return value
		}
	}
}

// signed reads a signed integer of the given width.
func (r *reader) signed(bits int) int64 {
	var value int64
	for shift := 0; ; shift += 7 {
		b := r.byte()
		group := int64(int8(b<<1) >> 1)
		if used := bits - shift; used <= 7 {
			if sign := group >> (used - 1); b >= 0x80 || (sign != 0 && sign != -1) {
				malformed("an integer is too large")
			}
		}
		if b < 0x80 {
			return value | group<<shift
		}
		value |= int64(b&0x7f) << shift
	}
}

// count reads the length of a vector whose items take at least a byte each.
func (r *reader) count(l limit) int {
	n := r.u32()
	l.check(uint64(n))
	r.need(n)
	return int(n)
}

// index reads an index into a space of the given size. The sizes are those of
// the original module, so nothing that is injected can be named.
func (r *reader) index(size int, space string) uint32 {
	i := r.u32()
	if uint64(i) >= uint64(size) {
		malformed("unknown %s %d", space, i)
	}
	return i
}

func (r *reader) name() string {
	text := r.bytes(uint32(r.count(limit{maxNameBytes, "bytes in one name"})))
	if !utf8.Valid(text) {
		malformed("a name is not UTF-8")
	}
	return string(text)
}

func (r *reader) valueType() api.ValueType {
	t := r.byte()
	switch {
	case t >= typeV128 && t <= typeI32, isReference(t):
	case t == 0x69 || t == 0x74:
		unsupported(featureExceptions)
	case t == 0x63 || t == 0x64:
		unsupported(featureTypedReferences)
	case t >= 0x6a && t <= 0x73:
		unsupported(featureGC)
	default:
		malformed("unknown value type 0x%02x", t)
	}
	return t
}

func (r *reader) referenceType() api.ValueType {
	t := r.valueType()
	if !isReference(t) {
		malformed("type 0x%02x is not a reference", t)
	}
	return t
}

func isReference(t api.ValueType) bool { return t == typeFuncref || t == typeExternref }

// bounds reads the size of a table or memory; ceiling stands for no maximum.
func (r *reader) bounds(ceiling uint32) (low, high uint32) {
	flags := r.byte()
	switch {
	case flags > 7:
		malformed("unknown size flags 0x%02x", flags)
	case flags&4 != 0:
		unsupported(featureMemory64)
	case flags&2 != 0:
		unsupported(featureThreads)
	}
	low, high = r.u32(), ceiling
	if flags == 1 {
		high = r.u32()
	}
	if low > high || high > ceiling {
		malformed("a table or memory has an impossible size, %d to %d", low, high)
	}
	return low, high
}

func (r *reader) finish() {
	if r.left() != 0 {
		malformed("a section or function has %d bytes left over", r.left())
	}
}
