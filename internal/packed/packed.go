// Package packed puts a template in a .wasm file, so that every kind of project builds to one.
// The file is a WebAssembly module with no code and one custom section, "promptcell.template.1":
// the name of the template's file, a zero byte, and its text. The bundled engine runs it.
package packed

import (
	"bytes"
	"encoding/binary"
	"slices"
)

const (
	// preamble is WebAssembly's magic number and version, and the id of a custom section.
	preamble = "\x00asm\x01\x00\x00\x00\x00"
	// sectionName has its length in front.
	sectionName = "\x15promptcell.template.1"
)

// Template is the content of such a file.
type Template struct {
	// Origin is the name, without a folder, of the file that was packed.
	Origin string
	// Text is that file's content, as it was saved.
	Text []byte
}

// Module returns the .wasm file.
func (t Template) Module() []byte {
	section := slices.Concat([]byte(sectionName+t.Origin+"\x00"), t.Text)
	return append(binary.AppendUvarint([]byte(preamble), uint64(len(section))), section...)
}

// Open undoes Module. It reports false for any other file, a damaged one included.
func Open(module []byte) (t Template, ok bool) {
	rest, ok := bytes.CutPrefix(module, []byte(preamble))
	size, width := binary.Uvarint(rest)
	if !ok || width <= 0 || size != uint64(len(rest)-width) {
		return Template{}, false
	}
	if rest, ok = bytes.CutPrefix(rest[width:], []byte(sectionName)); !ok {
		return Template{}, false
	}
	origin, text, ok := bytes.Cut(rest, []byte{0})
	return Template{Origin: string(origin), Text: text}, ok
}
