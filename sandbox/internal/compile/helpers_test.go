package compile

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/promptcell/promptcell/sandbox/internal/admit"
	wt "github.com/promptcell/promptcell/sandbox/internal/wasmtest"
)

func TestMain(m *testing.M) {
	Serve()
	m.Run()
}

func open(t testing.TB, options Options) *Cache {
	t.Helper()
	if options.Dir == "" {
		options.Dir = t.TempDir()
	}
	c, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

// A counted source knows how often it has been compiled.
type counted struct {
	Source
	compiles atomic.Int32
}

func sourceOf(wasm []byte) *counted {
	s := &counted{}
	s.Digest = sha256.Sum256(wasm)
	s.Bytes = func() ([]byte, error) {
		s.compiles.Add(1)
		return wasm, nil
	}
	return s
}

// answering is a module that sets its global to n. All have the same skeleton.
func answering(n byte) *counted {
	return sourceOf(wt.Function([]byte{0, 0x41, n | 0x80, n >> 7, 0x24, 0}))
}

// slowToCompile is within every limit of admission, yet passes the caps: each of
// its locals has to be traced through each of its loops.
func slowToCompile() *counted {
	const locals, depth, nests = 2000, 400, 50
	var reads []byte
	for i := range locals {
		reads = slices.Concat(reads, []byte{0x20}, wt.Uint(i), []byte{0x41, 1, 0x6a, 0x21}, wt.Uint(i))
	}
	nest := slices.Concat(bytes.Repeat([]byte{0x03, 0x40}, depth), reads, bytes.Repeat([]byte{0x20, 0, 0x0d, 0, 0x0b}, depth))
	return sourceOf(wt.Function([]byte{1}, wt.Uint(locals), []byte{0x7f}, bytes.Repeat(nest, nests)))
}

func get(t testing.TB, c *Cache, source *counted) *Artifact {
	t.Helper()
	artifact, err := c.Get(t.Context(), source.Source)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { artifact.Close() })
	return artifact
}

func entryOf(t testing.TB, c *Cache, source *counted) string {
	t.Helper()
	dir, err := c.entryDir(source.Source)
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

var errOverflow = errors.New("stack overflow")

// instantiate returns the artifact's module, and where its first global is saved.
func instantiate(t testing.TB, artifact *Artifact) (module api.Module, saved *uint64) {
	t.Helper()
	runtime := wazero.NewRuntimeWithConfig(t.Context(), artifact.RuntimeConfig())
	t.Cleanup(func() { runtime.Close(context.Background()) })
	saved = new(uint64)
	stack := admit.StackStep
	host := runtime.NewHostModuleBuilder(admit.HostModule)
	host.NewFunctionBuilder().WithFunc(func() int32 { return admit.Fuel }).Export(admit.ImportCheck)
	host.NewFunctionBuilder().WithFunc(func() {}).Export(admit.ImportTaint)
	host.NewFunctionBuilder().WithFunc(func(_ int32, value uint64) { *saved = value }).Export(admit.ImportPut)
	host.NewFunctionBuilder().WithFunc(func(int32) uint64 { return 0 }).Export(admit.ImportGet)
	host.NewFunctionBuilder().WithFunc(func() int32 {
		if stack += admit.StackStep; stack > admit.MaxStack {
			panic(errOverflow)
		}
		return admit.StackStep
	}).Export(admit.ImportOverflow)
	_, err := host.Instantiate(t.Context())
	if err == nil {
		module, err = runtime.Instantiate(t.Context(), artifact.Binary)
	}
	if err != nil {
		t.Fatal(err)
	}
	return module, saved
}

func expectAnswer(t testing.TB, artifact *Artifact, want byte) {
	t.Helper()
	module, saved := instantiate(t, artifact)
	for _, export := range []string{"run", admit.ExportSave} {
		if _, err := module.ExportedFunction(export).Call(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	if *saved != uint64(want) {
		t.Errorf("the module answered %d, want %d", *saved, want)
	}
}

func expectCompiles(t testing.TB, source *counted, want int32) {
	t.Helper()
	if got := source.compiles.Load(); got != want {
		t.Errorf("the module was compiled %d times, want %d", got, want)
	}
}
