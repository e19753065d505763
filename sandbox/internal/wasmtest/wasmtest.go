// Package wasmtest builds binary modules for tests: those that are too large or
// too wrong to write as text.
package wasmtest

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// The ids of sections.
const (
	Custom = iota
	Types
	Imports
	Functions
	Tables
	Memories
	Globals
	Exports
	Start
	Elements
	Code
	Data
	DataCount
)

// Uint encodes an unsigned integer.
func Uint(n int) []byte { return binary.AppendUvarint(nil, uint64(n)) }

// Sized puts the length of its joined parts before them.
func Sized(parts ...[]byte) []byte {
	joined := slices.Concat(parts...)
	return append(Uint(len(joined)), joined...)
}

// Vector puts the number of items before them.
func Vector(items ...[]byte) []byte { return append(Uint(len(items)), slices.Concat(items...)...) }

// Repeated is a vector of n equal items.
func Repeated(n int, item ...byte) []byte { return append(Uint(n), bytes.Repeat(item, n)...) }

// Section frames a section's content.
func Section(id byte, content ...[]byte) []byte { return append([]byte{id}, Sized(content...)...) }

// Module joins sections.
func Module(sections ...[]byte) []byte {
	return append([]byte("\x00asm\x01\x00\x00\x00"), slices.Concat(sections...)...)
}

// Function is a module with a page of memory, a mutable i32 global, and one
// function of no parameters or results, exported as "run". Its body is the
// vector of locals and then the code, without the last end.
func Function(body ...[]byte) []byte {
	return Module(
		Section(Types, Repeated(1, 0x60, 0, 0)),
		Section(Functions, Repeated(1, 0)),
		Section(Memories, Repeated(1, 0, 1)),
		Section(Globals, Repeated(1, 0x7f, 1, 0x41, 0, 0x0b)),
		Section(Exports, Vector(append(Sized([]byte("run")), 0, 0))),
		Section(Code, Vector(Sized(slices.Concat(body...), []byte{0x0b}))),
	)
}
