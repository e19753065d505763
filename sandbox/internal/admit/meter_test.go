package admit_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/promptcell/promptcell/internal/testenv"
	"github.com/promptcell/promptcell/sandbox/internal/admit"
	wt "github.com/promptcell/promptcell/sandbox/internal/wasmtest"
)

// runaways are exports that never end by themselves. Each counts its turns.
const runaways = `(module
  (import "env" "host" (func $host))
  (memory 1024)
  (table $t 100000 funcref)
  (elem (table $t) (i32.const 0) func $host)
  (data $d "0123456789abcdef")
  (global $turns (export "turns") (mut i32) (i32.const 0))
  (func $turn (global.set $turns (i32.add (global.get $turns) (i32.const 1))))
  (func $fan (param i32)
    (call $turn)
    (if (local.get 0) (then
      (call $fan (i32.sub (local.get 0) (i32.const 1)))
      (call $fan (i32.sub (local.get 0) (i32.const 1))))))
  (func (export "empty") (loop (br 0)))
  (func (export "br_table") (loop (br_table 0 0 (i32.const 1))))
  (func (export "params") (i32.const 0) (loop (param i32) (br 0)))
  (func (export "dispatch") (local i32)
    (loop (block (block (br_table 0 1 (local.get 0)))
      (local.set 0 (i32.const 1)) (br 1))
      (local.set 0 (i32.const 0)) (br 0)))
  (func (export "fanout") (call $fan (i32.const 60)))
  (func (export "host") (loop (call $turn) (call $host) (br 0)))
  (func (export "indirect host") (loop (call $turn) (call_indirect (i32.const 0)) (br 0)))
  (func (export "grow") (loop (call $turn) (drop (memory.grow (i32.const 0))) (br 0)))
  (func (export "fill") (loop (memory.fill (i32.const 0) (i32.const 0) (i32.const 60000000)) (call $turn) (br 0)))
  (func (export "copy") (loop (memory.copy (i32.const 9) (i32.const 0) (i32.const 60000000)) (call $turn) (br 0)))
  (func (export "short fill") (loop (call $turn) (memory.fill (i32.const 0) (i32.const 0) (i32.const 2000)) (br 0)))
  (func (export "init") (loop (call $turn) (memory.init $d (i32.const 0) (i32.const 0) (i32.const 16)) (br 0)))
  (func (export "table fill") (loop (call $turn) (table.fill $t (i32.const 1) (ref.null func) (i32.const 99999)) (br 0)))
  (func (export "table copy") (loop (call $turn) (table.copy (i32.const 2) (i32.const 1) (i32.const 99998)) (br 0)))
  (func (export "ref.func") (loop (table.set $t (i32.const 1) (ref.func $turn)) (drop (ref.func $turn)) (br 0)))
  (elem declare func $turn)
  (func (export "divide") (local i64)
    (loop (local.set 0 (i64.div_u (i64.const -1) (i64.or (local.get 0) (i64.const 3)))) (br 0)))
  (func (export "miss") (local i32)
    (loop (local.set 0 (i32.and (i32.const 0x3ffffff)
        (i32.add (i32.load8_u (local.get 0)) (i32.add (i32.const 12345) (i32.mul (local.get 0) (i32.const 1664525))))))
      (br 0))))`

func newRunawayHost(t testing.TB) *host {
	t.Helper()
	h := newHost(t)
	if _, err := h.NewHostModuleBuilder("env").NewFunctionBuilder().WithFunc(func() {}).Export("host").Instantiate(t.Context()); err != nil {
		t.Fatal(err)
	}
	return h
}

func TestFuelEndsEveryRunaway(t *testing.T) {
	t.Parallel()
	h := newRunawayHost(t)
	module := h.start(t, testenv.Wat(t, runaways))
	h.maxChecks = 0
	for export, mostTurns := range map[string]uint64{
		"empty": 0, "br_table": 0, "params": 0, "dispatch": 0, "divide": 0, "miss": 0,
		"fill": 0, "copy": 0, // the first is stopped part of the way through
		"fanout": admit.Fuel / 20, "init": admit.Fuel / 32, "short fill": admit.Fuel / 500,
		"host": admit.Fuel / 1000, "indirect host": admit.Fuel / 1000, "grow": admit.Fuel / 1000,
		"table fill": admit.Fuel/25_000 + 1, "table copy": admit.Fuel/25_000 + 1,
	} {
		h.rewind(t, module)
		turns := module.ExportedGlobal("turns")
		before := turns.Get()
		if _, err := module.ExportedFunction(export).Call(t.Context()); !errors.Is(err, errOutOfFuel) {
			t.Errorf("%s ended with %v", export, err)
		}
		if made := turns.Get() - before; made > mostTurns {
			t.Errorf("%s made %d turns before the first check, want at most %d", export, made, mostTurns)
		}
	}
}

// BenchmarkTimeBetweenChecks shows how long one Fuel lasts on the slowest code.
func BenchmarkTimeBetweenChecks(b *testing.B) {
	h := newRunawayHost(b)
	module := h.start(b, testenv.Wat(b, runaways))
	memory, _ := module.Memory().Read(0, module.Memory().Size())
	clear(memory) // untouched pages would all be one cached page
	h.maxChecks = 0
	for _, export := range []string{"empty", "fanout", "host", "fill", "table copy", "divide", "miss"} {
		b.Run(export, func(b *testing.B) {
			for b.Loop() {
				h.rewind(b, module)
				_, _ = module.ExportedFunction(export).Call(b.Context())
			}
		})
	}
}

func TestLongStraightCodePaysAsItGoes(t *testing.T) {
	t.Parallel()
	const steps, instructionsPerStep = 20_000, 4
	h := newHost(t)
	module := h.start(t, code(bytes.Repeat([]byte{0x23, 0, 0x41, 1, 0x6a, 0x24, 0}, steps)...))
	const calls = 10 * admit.Fuel / (steps * instructionsPerStep)
	for range calls {
		call(t, module, "run")
	}
	if h.checks < 9 || h.checks > 11 {
		t.Errorf("ten times Fuel instructions led to %d checks", h.checks)
	}
}

// A store to a new page takes up to three microseconds, and a call has to end
// within 100 ms of its deadline however large its memory is.
func TestFewPagesCanBeTouchedBetweenChecks(t *testing.T) {
	t.Parallel()
	const storesPerTurn, mostPages = 100, 30_000
	stores := bytes.Repeat([]byte{0x41, 0, 0x41, 0, 0x36, 0, 0}, storesPerTurn)
	h := newHost(t)
	module := h.start(t, code(slices.Concat([]byte{0x03, 0x40, 0x23, 0, 0x41, 1, 0x6a, 0x24, 0}, stores, []byte{0x0c, 0, 0x0b})...))
	h.maxChecks = 0
	_, err := module.ExportedFunction("run").Call(t.Context())
	call(t, module, admit.ExportSave)
	if made := h.slots[0] * storesPerTurn; !errors.Is(err, errOutOfFuel) || made > mostPages {
		t.Errorf("made %d stores before the first check, and ended with %v", made, err)
	}
}

func TestRefFuncDoesNotAllocate(t *testing.T) {
	h := newRunawayHost(t)
	module := h.start(t, testenv.Wat(t, runaways))
	h.maxChecks = 100
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := module.ExportedFunction("ref.func").Call(t.Context())
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, errOutOfFuel) || allocated > 256<<10 {
		t.Errorf("allocated %d bytes and ended with %v", allocated, err)
	}
}

// wazero would read this padded v128.const as a shorter instruction and its 16
// bytes as code.
func TestPaddedOpcodesAreRewrittenPlainly(t *testing.T) {
	constant := []byte{0x2a, 0, 0, 0, 0x03, 0x40, 0x0c, 0, 0x0b, 1, 1, 1, 1, 1, 1, 1}
	h := newHost(t)
	module := h.start(t, code(slices.Concat([]byte{0xfd, 0x8c, 0x80, 0}, constant, []byte{0xfd, 0x9b, 0, 0, 0x24, 0x80, 0})...))
	call(t, module, "run")
	if call(t, module, admit.ExportSave); h.slots[0] != 42 {
		t.Errorf("the first lane is %d, want 42", h.slots[0])
	}
}

const recursions = `(module
  (table funcref (elem $indirect))
  (func $direct (export "direct") (call $direct))
  (func $indirect (export "indirect") (call_indirect (i32.const 0)))
  (func $nothing)
  (func (export "return") (result i32) (call $nothing) (loop (block (return (i32.const 1)))) (unreachable))
  (func (export "br") (result i32) (call $nothing) (block (br 1 (i32.const 1))) (unreachable))
  (func (export "br_if") (result i32) (call $nothing) (drop (br_if 0 (i32.const 1) (i32.const 1))) (unreachable))
  (func (export "br_table") (result i32) (call $nothing) (br_table 0 0 (i32.const 1) (i32.const 1)))
  (func (export "results") (result i32 i64) (call $nothing) (return (i32.const 1) (i64.const 2))))`

func TestStackIsBounded(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	module := h.start(t, testenv.Wat(t, recursions))
	for _, export := range []string{"direct", "indirect"} {
		if _, err := module.ExportedFunction(export).Call(t.Context()); !errors.Is(err, errOverflow) {
			t.Errorf("%s ended with %v", export, err)
		}
		h.rewind(t, module)
	}
}

func TestEveryExitGivesTheStackBack(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	module := h.start(t, testenv.Wat(t, recursions))
	for _, export := range []string{"return", "br", "br_if", "br_table", "results"} {
		for range admit.StackStep / 64 {
			if got := call(t, module, export); got != 1 || h.stack != admit.StackStep {
				t.Fatalf("%s gave %d with an allowance of %d", export, got, h.stack)
			}
		}
	}
}

func TestChunkedBulkOperationsMatchWholeOnes(t *testing.T) {
	t.Parallel()
	const size = 80 << 16
	wasm := testenv.Wat(t, `(module (memory (export "memory") 80)
	  (func (export "copy") (param i32 i32 i32) (memory.copy (local.get 0) (local.get 1) (local.get 2)))
	  (func (export "fill") (param i32 i32 i32) (memory.fill (local.get 0) (local.get 1) (local.get 2))))`)
	module := newHost(t).start(t, wasm)
	memory, _ := module.Memory().Read(0, size)
	source := rand.NewChaCha8([32]byte{})
	random := rand.New(source)
	near := func() uint64 { // a multiple of the chunk size, or 2^32
		return uint64(uint32(random.IntN(5)<<20 + random.IntN(5) - 2))
	}
	initial, want := make([]byte, size), make([]byte, size)
	_, _ = source.Read(initial)
	for i := range 300 {
		copy(memory, initial)
		copy(want, initial)
		export, target, from, length := []string{"copy", "fill"}[i%2], near(), near(), near()
		fits := target+length <= size && (export == "fill" || from+length <= size)
		if fits && export == "copy" {
			copy(want[target:], want[from:from+length])
		} else if fits {
			copy(want[target:], bytes.Repeat([]byte{byte(from)}, int(length)))
		}
		_, err := module.ExportedFunction(export).Call(t.Context(), target, from, length)
		if trapped := strings.Contains(fmt.Sprint(err), "out of bounds"); trapped == fits || !bytes.Equal(memory, want) {
			t.Fatalf("%s(%d, %d, %d) went wrong: %v", export, target, from, length, err)
		}
	}
}

// shuffler loops for ever over a branch that could change every local, so that
// each turn moves them all although it runs only a few instructions.
func shuffler(locals int) []byte {
	var change, use []byte
	for i := range locals {
		change = slices.Concat(change, []byte{0x20}, wt.Uint((i+1)%locals), []byte{0x41, 1, 0x6a, 0x21}, wt.Uint(i))
		use = slices.Concat(use, []byte{0x20}, wt.Uint(i), []byte{0x24, 0})
	}
	return wt.Function([]byte{1}, wt.Uint(locals), []byte{0x7f},
		[]byte{0x03, 0x40, 0x23, 0, 0x41, 0, 0x48, 0x04, 0x40}, change, use, []byte{0x03, 0x40, 0x0b, 0x0b},
		[]byte{0x23, 0, 0x41, 1, 0x6a, 0x24, 0, 0x0c, 0, 0x0b})
}

func TestBranchesPayForTheLocalsTheyMove(t *testing.T) {
	t.Parallel()
	const locals = 2000
	h := newHost(t)
	module := h.start(t, shuffler(locals))
	h.maxChecks = 0
	_, err := module.ExportedFunction("run").Call(t.Context())
	call(t, module, admit.ExportSave)
	if turns := h.slots[0]; !errors.Is(err, errOutOfFuel) || turns > admit.Fuel/(locals/16) {
		t.Errorf("made %d turns before the first check, and ended with %v", turns, err)
	}
}

func TestEveryPathToALoopIsPaidFor(t *testing.T) {
	t.Parallel()
	const steps, instructionsPerStep = 200, 4
	work := bytes.Repeat([]byte{0x23, 0, 0x41, 1, 0x6a, 0x24, 0}, steps)
	for path, turn := range map[string][]byte{
		"out of a block":   slices.Concat([]byte{0x02, 0x40}, work, []byte{0x0c, 0, 0x0b}),
		"through a table":  slices.Concat([]byte{0x02, 0x40}, work, []byte{0x41, 0, 0x0e, 0, 0, 0x0b}),
		"out of an if":     slices.Concat([]byte{0x41, 1, 0x04, 0x40}, work, []byte{0x0c, 0, 0x0b}),
		"around an if":     slices.Concat(work, []byte{0x41, 0, 0x04, 0x40, 0x00, 0x0b}),
		"through a then":   slices.Concat([]byte{0x41, 1, 0x04, 0x40}, work, []byte{0x05, 0x0b}),
		"into an else":     slices.Concat(work, []byte{0x41, 0, 0x04, 0x40, 0x00, 0x05, 0x0b}),
		"into another one": slices.Concat(work, []byte{0x03, 0x40, 0x0b}),
	} {
		h := newHost(t)
		module := h.start(t, code(slices.Concat([]byte{0x03, 0x40}, turn, []byte{0x0c, 0, 0x0b})...))
		h.maxChecks = 0
		_, err := module.ExportedFunction("run").Call(t.Context())
		call(t, module, admit.ExportSave)
		if ran := h.slots[0] * instructionsPerStep; !errors.Is(err, errOutOfFuel) || ran > admit.Fuel || ran < admit.Fuel/3 {
			t.Errorf("%s: ran %d instructions on %d fuel, and ended with %v", path, ran, admit.Fuel, err)
		}
	}
}
