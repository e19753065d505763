package guest

import (
	"math/rand/v2"
	"slices"
	"unsafe"
)

// The global generators of math/rand draw from a ChaCha8 state in the runtime's thread
// record. It is seeded before the snapshot and has no API, so every call would see the
// same numbers. Its block of output and the key behind it are plain random bytes:
// overwriting them is a reseed.
const (
	blockWords  = 32
	keyWords    = 4
	threadWords = 512 // more than the runtime's record has
)

//go:linkname getm runtime.getm
func getm() unsafe.Pointer

// generator is the block and its key, or nil if this Go release keeps them otherwise.
var generator unsafe.Pointer

// findGenerator watches where drawn numbers lie, and so depends on no offset. It leaves
// the generator at the start of a block.
func findGenerator() {
	words := unsafe.Slice((*uint64)(getm()), threadWords)
	last := -1
	for range 3 * blockWords {
		at := slices.Index(words, rand.Uint64())
		if at < 0 {
			return
		}
		if last == at+blockWords-1 {
			generator = unsafe.Pointer(&words[at])
			return
		}
		last = at
	}
}

// Reseed makes the global generators of math/rand and math/rand/v2 follow the call's seed.
func Reseed() {
	if generator != nil {
		randomGet(generator, 8*(blockWords+keyWords))
	}
}
