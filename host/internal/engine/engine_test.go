package engine

import (
	"crypto/sha256"
	"testing"

	"github.com/promptcell/promptcell/host/internal/engine/recipe"
)

func TestEmbeddedEngineIsBuiltFromTheCurrentSources(t *testing.T) {
	sources, err := recipe.Sources(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if sources != sourcesDigest {
		t.Fatal("the embedded engine is older than its sources: run go generate ./host/internal/engine")
	}
}

func TestDigestIsThatOfTheModule(t *testing.T) {
	wasm, err := Wasm()
	if err != nil {
		t.Fatal(err)
	}
	if sha256.Sum256(wasm) != Digest() {
		t.Fatal("Digest does not match the module")
	}
}
