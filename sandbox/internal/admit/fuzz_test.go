package admit_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/promptcell/promptcell/sandbox/internal/admit"
	wt "github.com/promptcell/promptcell/sandbox/internal/wasmtest"
)

func TestRandomProgramsBehaveAsBefore(t *testing.T) {
	longTest(t)
	const programs = 300
	finished := 0
	for seed := range uint64(programs) {
		if compareProgram(t, buildProgram(randomChoices(seed))) {
			finished++
		}
	}
	if finished < programs/2 {
		t.Errorf("only %d of %d programs ended, so few were compared", finished, programs)
	}
}

func FuzzProgram(f *testing.F) {
	for seed := range uint64(10) {
		f.Add(randomChoices(seed))
	}
	f.Fuzz(func(t *testing.T, choices []byte) { compareProgram(t, buildProgram(choices[:min(len(choices), 600)])) })
}

// compareProgram reports whether the program ended. Only then is the original,
// which nothing could stop, run too.
func compareProgram(t *testing.T, wasm []byte) bool {
	t.Helper()
	h := newHost(t)
	defer h.Close(t.Context())
	h.fuel, h.maxChecks = 0, 2000
	admitted := h.start(t, wasm)
	original, err := h.InstantiateWithConfig(t.Context(), wasm, moduleConfig(""))
	if err != nil {
		t.Fatal(err)
	}
	for range 20 {
		if _, err := admitted.ExportedFunction("run").Call(t.Context()); errors.Is(err, errOutOfFuel) {
			return false
		} else if err != nil {
			t.Fatal(err)
		}
		call(t, original, "run")
		if got, want := programState(admitted), programState(original); got != want {
			t.Fatalf("got %s, want %s, from %x", got, want, wasm)
		}
	}
	return true
}

func programState(module api.Module) string {
	memory, _ := module.Memory().Read(0, 128)
	return fmt.Sprint(module.ExportedGlobal("state").Get(), module.ExportedGlobal("work").Get(), crc32.ChecksumIEEE(memory))
}

func TestRandomProgramsPayForAllTheirWork(t *testing.T) {
	longTest(t)
	const checks, slack = 2, 20_000
	for seed := range uint64(200) {
		h := newHost(t)
		h.maxChecks = checks
		module := h.start(t, buildProgram(randomChoices(seed)))
		run, work := module.ExportedFunction("run"), module.ExportedGlobal("work")
		var err error
		for calls := 0; err == nil && calls < 20_000; calls++ {
			_, err = run.Call(t.Context())
		}
		if granted := uint64(min(h.checks, checks)+1)*admit.Fuel + slack; work.Get() > granted {
			t.Errorf("seed %d ran %d instructions on %d fuel", seed, work.Get(), granted)
		}
		h.Close(t.Context())
	}
}

// FuzzAdmit holds that Admit only ever fails by refusing, that rewriting does
// not change whether a module is valid, and that admitted code always ends.
func FuzzAdmit(f *testing.F) {
	for i, path := range glob(f, specDir(f), "v2", "testdata", "*.wasm") {
		if i%8 != 0 {
			continue
		}
		if wasm, err := os.ReadFile(path); err == nil && len(wasm) < 2000 {
			f.Add(wasm)
		}
	}
	f.Fuzz(func(t *testing.T, wasm []byte) {
		admitted, err := admit.Admit(wasm, nil)
		if err != nil {
			if !errors.Is(err, admit.ErrRefused) {
				t.Fatal(err)
			}
			return
		}
		h, err := openHost(t.Context(), wazero.NewRuntimeConfig().WithMemoryLimitPages(32))
		if err != nil {
			t.Fatal(err)
		}
		defer h.Close(t.Context())
		_, rewrittenErr := h.CompileModule(t.Context(), admitted.Code)
		_, originalErr := h.CompileModule(t.Context(), withoutCustomSections(wasm))
		mistypedSelect := originalErr == nil && bytes.Contains(wasm, []byte{0x1c, 1}) // which wazero lets pass
		if (rewrittenErr == nil) != (originalErr == nil) && !wazeroMisreads(wasm) && !mistypedSelect {
			t.Fatalf("original: %v\nrewritten: %v", originalErr, rewrittenErr)
		}
		if rewrittenErr != nil {
			return
		}
		if _, err := h.CompileModule(t.Context(), admitted.Skeleton); err != nil {
			t.Fatalf("skeleton: %v", err)
		}
		h.maxChecks = 2
		if module, err := h.instantiate(t.Context(), wasm, ""); err == nil {
			for _, export := range admitted.Info.Exports {
				if export.Kind == api.ExternTypeFunc {
					words := len(export.Params) + bytes.Count(export.Params, []byte{0x7b})
					_, _ = module.ExportedFunction(export.Name).Call(t.Context(), make([]uint64, words)...)
				}
			}
		}
	})
}

// wazeroMisreads reports whether the original may have a padded opcode or count,
// which is valid, and which wazero reads as something else.
func wazeroMisreads(wasm []byte) bool {
	for i := 0; i+1 < len(wasm); i++ {
		if strings.IndexByte("\x1c\xfc\xfd", wasm[i]) < 0 {
			continue
		}
		if value, width := binary.Uvarint(wasm[i+1:]); width > len(wt.Uint(int(value))) {
			return true
		}
	}
	return false
}

// withoutCustomSections keeps unchecked counts from wazero. The module has been admitted.
func withoutCustomSections(wasm []byte) []byte {
	kept := wt.Module()
	for rest := wasm[len(kept):]; len(rest) > 0; {
		size, width := binary.Uvarint(rest[1:])
		end := 1 + width + int(size)
		if rest[0] != wt.Custom {
			kept = append(kept, rest[:end]...)
		}
		rest = rest[end:]
	}
	return kept
}
