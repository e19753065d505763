// Package engine holds the compiled template engine, whose source is plugins/template.
// It is committed so that building the host needs no second step.
package engine

import (
	_ "embed"
	"fmt"

	"github.com/klauspost/compress/zstd"
)

//go:generate go run ./gen

//go:embed engine.wasm.zst
var compressed []byte

// Digest returns the SHA-256 of what Wasm returns, at no cost.
func Digest() [32]byte { return [32]byte([]byte(wasmDigest)) }

// Wasm decompresses the module.
func Wasm() ([]byte, error) {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	wasm, err := decoder.DecodeAll(compressed, nil)
	if err != nil {
		return nil, fmt.Errorf("the embedded template engine is damaged: %w", err)
	}
	return wasm, nil
}
