package model

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math/bits"
	"slices"

	"github.com/segmentio/asm/utf8"
)

// A jsonWriter appends members to an open object or array, and keeps its first error.
// Keys are written as they are.
type jsonWriter struct {
	buf []byte
	err error
}

func (w *jsonWriter) comma() {
	if last := w.buf[len(w.buf)-1]; last != '{' && last != '[' {
		w.buf = append(w.buf, ',')
	}
}

func (w *jsonWriter) key(key string) {
	w.comma()
	w.buf = append(append(append(w.buf, '"'), key...), '"', ':')
}

func (w *jsonWriter) open(key string, bracket byte) {
	w.key(key)
	w.buf = append(w.buf, bracket)
}

// item opens an object in an array.
func (w *jsonWriter) item() {
	w.comma()
	w.buf = append(w.buf, '{')
}

func (w *jsonWriter) close(bracket byte) { w.buf = append(w.buf, bracket) }

func (w *jsonWriter) literal(key, value string) {
	w.key(key)
	w.buf = append(w.buf, value...)
}

func (w *jsonWriter) flag(key string, set bool) {
	if set {
		w.literal(key, "true")
	}
}

func (w *jsonWriter) text(key, text string) {
	w.key(key)
	w.buf = AppendString(w.buf, text)
}

func (w *jsonWriter) optional(key, text string) {
	if text != "" {
		w.text(key, text)
	}
}

func (w *jsonWriter) texts(key string, texts []string) {
	w.open(key, '[')
	for _, text := range texts {
		w.comma()
		w.buf = AppendString(w.buf, text)
	}
	w.close(']')
}

func (w *jsonWriter) optionalTexts(key string, texts []string) {
	if len(texts) > 0 {
		w.texts(key, texts)
	}
}

// value is for what is small and rare, and so not worth code of its own.
func (w *jsonWriter) value(key string, value any) {
	w.key(key)
	w.marshal(value)
}

func (w *jsonWriter) marshal(value any) {
	text, err := json.Marshal(value)
	if w.err == nil {
		w.err = err
	}
	w.buf = append(w.buf, text...)
}

// AppendString appends text as a JSON string, with U+FFFD for bytes that are not UTF-8.
//
// Most of a large call is spent here and in the reverse. Libraries fall back to a byte at
// a time from the first quote or line break; this moves eight at a time throughout.
func AppendString(dst []byte, text string) []byte {
	dst = append(slices.Grow(dst, len(text)+len(text)/8+2), '"')
	start := len(dst)
	for len(text) >= 8 {
		word := binary.LittleEndian.Uint64([]byte(text[:8]))
		dst = binary.LittleEndian.AppendUint64(dst, word)
		plain := PlainBytes(word)
		if plain == 8 {
			text = text[8:]
			continue
		}
		dst = appendEscaped(dst[:len(dst)-8+plain], text[plain])
		text = text[plain+1:]
	}
	for i := range len(text) {
		if b := text[i]; b < ' ' || b == '"' || b == '\\' {
			dst = appendEscaped(dst, b)
		} else {
			dst = append(dst, b)
		}
	}
	if !utf8.Valid(dst[start:]) {
		dst = append(dst[:start], bytes.ToValidUTF8(dst[start:], []byte("\uFFFD"))...)
	}
	return append(dst, '"')
}

// PlainBytes counts the bytes of a little-endian word that come before its first quote,
// backslash or control character.
func PlainBytes(word uint64) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	special := (word - ones*' ') | ((word ^ ones*'"') - ones) | ((word ^ ones*'\\') - ones)
	return bits.TrailingZeros64(special&^word&highs) / 8
}

func appendEscaped(dst []byte, b byte) []byte {
	const digits, letters = "0123456789abcdef", "uuuuuuuubtnufruuuuuuuuuuuuuuuuuu"
	if b >= ' ' {
		return append(dst, '\\', b)
	}
	if letters[b] != 'u' {
		return append(dst, '\\', letters[b])
	}
	return append(dst, '\\', 'u', '0', '0', digits[b>>4], digits[b&15])
}
