// Package engine holds the template engine's module.
package engine

import "errors"

// Digest identifies the engine.
func Digest() [32]byte { return [32]byte{} }

// Wasm returns the engine.
func Wasm() ([]byte, error) { return nil, errors.New("this build has no template engine") }
