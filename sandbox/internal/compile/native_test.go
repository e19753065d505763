package compile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/promptcell/promptcell/internal/testenv"
	"github.com/promptcell/promptcell/sandbox/internal/admit"
	wt "github.com/promptcell/promptcell/sandbox/internal/wasmtest"
)

// hoarding recurses with the given number of vectors held across the call.
func hoarding(vectors int) []byte {
	load := []byte{0x41, 0, 0xfd, 0, 0, 0}
	return wt.Function([]byte{0}, bytes.Repeat(load, vectors), []byte{0x10, 0},
		bytes.Repeat([]byte{0xfd, 0x51}, vectors-1), []byte{0xfd, 0x53, 0x24, 0})
}

// The engine's own stack shows whether the frames were read and counted right.
func TestNativeStackStaysWithinItsAllowance(t *testing.T) {
	t.Parallel()
	c := open(t, Options{})
	c.program = "" // in this process, so that it also runs under an emulator
	for _, vectors := range []int{1, 40, 250, 505, 4200} {
		source := sourceOf(hoarding(vectors))
		source.Trusted = true
		module, _ := instantiate(t, get(t, c, source))
		run := module.ExportedFunction("run")
		if _, err := run.Call(t.Context()); !errors.Is(err, errOverflow) {
			t.Fatalf("%d vectors: the recursion ended with %v", vectors, err)
		}
		size := reflect.ValueOf(run).Elem().FieldByName("stack").Len()
		if size > 2*admit.MaxStack+admit.MaxFrame/4 || size < admit.MaxStack/8 {
			t.Errorf("%d vectors: the stack grew to %d bytes", vectors, size)
		}
	}
}

func TestLargeFunctionWithSmallFrameMayRecurseDeeply(t *testing.T) {
	t.Parallel()
	for _, steps := range []int{1_000, 5_000, 15_000, 20_000} {
		wasm := wt.Function([]byte{0}, bytes.Repeat([]byte{0x23, 0, 0x24, 0}, steps), []byte{0x10, 0})
		module, _, err := job{Dir: t.TempDir()}.compileMeasured(t.Context(), wasm)
		if err != nil {
			t.Fatal(err)
		}
		if depth := admit.MaxStack / module.Frames[0]; depth < 2000 {
			t.Errorf("a function of %d steps may recurse %d deep", steps, depth)
		}
	}
}

// A wrong estimate would double the time to compile every Go plugin.
func TestGoGuestCompilesInOnePass(t *testing.T) {
	if raceSlowdown > 1 {
		t.Skip("the race detector makes compiling slow, and does not change the frames")
	}
	t.Parallel()
	module, err := admit.Admit(testenv.GoPlugin(t, "sandbox/internal/admit/testdata/guest"), nil)
	if err != nil {
		t.Fatal(err)
	}
	_, native, err := job{Dir: t.TempDir()}.compile(t.Context(), module.Code)
	if err != nil {
		t.Fatal(err)
	}
	frames, err := frameSizes(native, len(module.Frames), runtime.GOARCH)
	if short, wasteful := judge(module, frames); err != nil || short || wasteful {
		t.Errorf("short: %t, wasteful: %t, error: %v", short, wasteful, err)
	}
}

func FuzzFrameSizes(f *testing.F) {
	admitted, _ := admit.Admit(hoarding(2), nil)
	_, native, err := job{Dir: f.TempDir()}.compile(f.Context(), admitted.Code)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(native, uint8(1))
	f.Fuzz(func(t *testing.T, file []byte, count uint8) {
		relabelled, _ := relabel(file, "other")
		for _, arch := range []string{"amd64", "arm64"} {
			sizes, err := frameSizes(file, int(count), arch)
			if err == nil && (len(sizes) != int(count) || slices.Contains(sizes, 0)) {
				t.Errorf("%s: got %v for %d functions", arch, sizes, count)
			}
			if again, _ := frameSizes(relabelled, int(count), arch); !slices.Equal(sizes, again) {
				t.Errorf("%s: relabelling changed %v to %v", arch, sizes, again)
			}
		}
	})
}

func FuzzManifest(f *testing.F) {
	dir := f.TempDir()
	seed := manifest{Key: "key", Native: "a/b", Data: []admit.Segment{{Offset: 1, Bytes: []byte("x")}}, Info: admit.Info{Exports: []admit.Extern{{Name: "f"}}}}
	if err := seed.write(dir); err != nil {
		f.Fatal(err)
	}
	content, _ := os.ReadFile(filepath.Join(dir, manifestName))
	f.Add(content[:len(content)-4], uint16(0))
	f.Fuzz(func(t *testing.T, encoded []byte, bit uint16) {
		sealed := binary.LittleEndian.AppendUint32(slices.Clone(encoded), checksum(encoded))
		if m, err := decodeManifest(sealed); err == nil && !filepath.IsLocal(m.Native) {
			t.Errorf("%q is outside the entry", m.Native)
		}
		sealed[int(bit/8)%len(sealed)] ^= 1 << (bit % 8)
		if _, err := decodeManifest(sealed); err == nil {
			t.Error("a flipped bit went unnoticed")
		}
	})
}
