package admit_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/tetratelabs/wazero/api"

	"github.com/promptcell/promptcell/internal/testenv"
	"github.com/promptcell/promptcell/sandbox/internal/admit"
	wt "github.com/promptcell/promptcell/sandbox/internal/wasmtest"
)

func mustAdmit(t *testing.T, wasm []byte) *admit.Module {
	t.Helper()
	module, err := admit.Admit(wasm, nil)
	if err != nil {
		t.Fatal(err)
	}
	return module
}

func TestSaveAndRestoreCoverEveryGlobal(t *testing.T) {
	h := newHost(t)
	module := h.start(t, testenv.Wat(t, `(module (memory 1)
	  (global (mut i32) (i32.const -1)) (global i32 (i32.const 9)) (global (mut i64) (i64.const -2))
	  (global (mut f32) (f32.const nan:0x1)) (global (mut f64) (f64.const -0))
	  (global (mut funcref) (ref.null func)) (global (mut v128) (v128.const i64x2 3 4))
	  (func (export "change")
	    (global.set 0 (i32.const 7)) (global.set 2 (i64.const 7)) (global.set 3 (f32.const 7))
	    (global.set 4 (f64.const 7)) (global.set 6 (v128.const i64x2 7 7))))`))
	want := map[int32]uint64{0: 0xffffffff, 1: 1<<64 - 2, 2: 0x7f800001, 3: 1 << 63, 4: 3, 5: 4}
	for range 2 {
		clear(h.slots)
		if call(t, module, admit.ExportSave); !maps.Equal(h.slots, want) {
			t.Fatalf("saved %x, want %x", h.slots, want)
		}
		call(t, module, "change")
		call(t, module, admit.ExportRestore)
	}
	h.slots[admit.GrowSlot] = 1
	if call(t, module, admit.ExportRestore); module.Memory().Size() != 2<<16 {
		t.Errorf("the memory has %d bytes after one request to grow", module.Memory().Size())
	}
}

func TestChangesThatCannotBeRestoredTaint(t *testing.T) {
	h := newHost(t)
	wasm := testenv.Wat(t, `(module (memory 1) (table 2 funcref) (elem $e func 0) (data $d "x")
	  (global $g (mut funcref) (ref.null func))
	  (func (export "table.set") (table.set 0 (i32.const 0) (ref.null func)))
	  (func (export "table.grow") (drop (table.grow 0 (ref.null func) (i32.const 1))))
	  (func (export "table.fill") (table.fill 0 (i32.const 0) (ref.null func) (i32.const 1)))
	  (func (export "table.copy") (table.copy (i32.const 0) (i32.const 1) (i32.const 1)))
	  (func (export "table.init") (table.init $e (i32.const 0) (i32.const 0) (i32.const 1)))
	  (func (export "elem.drop") (elem.drop $e))
	  (func (export "global.set") (global.set $g (ref.null func)))
	  (func (export "read") (drop (table.get 0 (table.size 0) (drop) (i32.const 0))) (drop (global.get $g))
	    (memory.init $d (i32.const 0) (i32.const 0) (i32.const 0)))
	  (func (export "data.drop") (data.drop $d)))`)
	module := h.start(t, wasm)
	for _, export := range mustAdmit(t, wasm).Info.Exports {
		h.taints = 0
		if call(t, module, export.Name); (h.taints == 0) != (export.Name == "read") {
			t.Errorf("%s tainted %d times", export.Name, h.taints)
		}
	}
}

func TestTablesShareOneLimit(t *testing.T) {
	wasm := testenv.Wat(t, `(module (table $a 10 funcref) (table $b 0 4000000000 externref)
	  (func (export "fill") (result i32)
	    (loop (br_if 0 (i32.ne (table.grow $a (ref.null func) (i32.const 1000)) (i32.const -1))))
	    (loop (br_if 0 (i32.ne (table.grow $b (ref.null extern) (i32.const 1000)) (i32.const -1))))
	    (i32.add (table.size $a) (table.size $b))))`)
	const limit = 1 << 18
	if got := call(t, newHost(t).start(t, wasm), "fill"); got > limit || got < limit-2000 {
		t.Errorf("the tables reached %d entries, want nearly %d", got, limit)
	}
	if got := mustAdmit(t, wasm).Info.InstanceBytes; got < 8*limit {
		t.Errorf("InstanceBytes = %d, which leaves out the room to grow", got)
	}
}

func TestInfoDescribesTheOriginal(t *testing.T) {
	h := newHost(t)
	admitted := mustAdmit(t, testenv.Wat(t, `(module
	  (import "extism:host/env" "alloc" (func (param i64) (result i64)))
	  (memory (export "memory") 2 5) (global (mut v128) (v128.const i64x2 0 0))
	  (func $start) (start $start) (func (export "render") (result i32) (i32.const 0)))`))
	i64 := []api.ValueType{api.ValueTypeI64}
	want := admit.Info{
		Imports: []admit.Extern{{Module: "extism:host/env", Name: "alloc", Params: i64, Results: i64}},
		Exports: []admit.Extern{
			{Name: "memory", Kind: api.ExternTypeMemory},
			{Name: "render", Results: []api.ValueType{api.ValueTypeI32}},
		},
		Memory: &admit.Memory{Min: 2, Max: 5}, Slots: 2, InstanceBytes: 3*128 + 6*48,
	}
	if !reflect.DeepEqual(admitted.Info, want) {
		t.Errorf("got %+v, want %+v", admitted.Info, want)
	}
	compiled, err := h.CompileModule(t.Context(), admitted.Code)
	if err != nil {
		t.Fatal(err)
	}
	if from, _, _ := compiled.ImportedFunctions()[0].Import(); from != admit.ExtismModule {
		t.Errorf("alloc is imported from %q", from)
	}
}

func TestProbeTellsCodeFromSkeleton(t *testing.T) {
	h := newHost(t)
	admitted := mustAdmit(t, code())
	for want, wasm := range [][]byte{admitted.Skeleton, admitted.Code} {
		module, err := h.InstantiateWithConfig(t.Context(), wasm, moduleConfig(""))
		if err != nil {
			t.Fatal(err)
		}
		if got := call(t, module, admit.ExportProbe); got != uint64(want) {
			t.Errorf("probe = %d, want %d", got, want)
		}
	}
}

func TestMovedDataLeavesTheSameMemory(t *testing.T) {
	const size = 1 << 16
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		want, got := make([]byte, size), make([]byte, size)
		var segments [][]byte
		carried := 0
		for i := range random.IntN(60) {
			offset, content := random.IntN(8000), bytes.Repeat([]byte{byte(i)}, random.IntN(200))
			copy(want[offset:], content)
			carried += len(content) + 64
			segments = append(segments, slices.Concat([]byte{0, 0x41, byte(offset) | 0x80, byte(offset >> 7), 0x0b}, wt.Sized(content)))
		}
		end := -1
		for _, s := range mustAdmit(t, wt.Module(wt.Section(wt.Memories, wt.Repeated(1, 0, 1)), wt.Section(wt.Data, wt.Vector(segments...)))).Data {
			if carried -= len(s.Bytes); int(s.Offset) <= end || carried < 0 {
				t.Fatalf("seed %d: the segment at %d overlaps, touches or is padded too much", seed, s.Offset)
			}
			end = int(s.Offset) + copy(got[s.Offset:], s.Bytes)
		}
		if !bytes.Equal(got, want) {
			t.Fatalf("seed %d: the memory differs", seed)
		}
	}
}

// Cached code is keyed by Version, so Version has to change with the output.
func TestVersionFollowsTheOutput(t *testing.T) {
	t.Parallel()
	const want = "5 154cf4d58bd73090"
	sum := sha256.New()
	record := func(wasm []byte) {
		if m, err := admit.Admit(wasm, nil); err == nil {
			memory := m.Info.Memory
			m.Info.Memory = nil
			fmt.Fprintf(sum, "%x %x %v %v %x %d\n", m.Code, m.Skeleton, m.Info, memory, m.Data, m.Frames)
		}
	}
	for _, path := range glob(t, specDir(t), "v2", "testdata", "*.wasm") {
		record(testenv.Read(t, path))
	}
	for seed := range uint64(50) {
		record(buildProgram(randomChoices(seed)))
	}
	record(testenv.Wat(t, runaways))
	if got := fmt.Sprintf("%d %x", admit.Version, sum.Sum(nil)[:8]); got != want {
		t.Errorf("version and output are %q, want %q; if the rewriter has changed, raise Version, then update this test", got, want)
	}
}
