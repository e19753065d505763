package sandbox_test

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/promptcell/promptcell/internal/testenv"
	"github.com/promptcell/promptcell/sandbox"
)

func watFile(t testing.TB, name string) []byte {
	return testenv.Wat(t, string(testenv.Read(t, testenv.Path("sandbox/testdata/"+name))))
}

func word(n uint32) string { return string(binary.LittleEndian.AppendUint32(nil, n)) }

func TestNothingSurvivesACall(t *testing.T) {
	for export, want := range map[string]uint32{
		"data": 7, "zeros": 0, "size": 2, "full_size": 2, "above": 0, "globals": 15, "reference": 1,
		"table_entry": 1, "table_size": 1, "data_segment": 9, "element_segment": 1, "descriptor": 0,
		"clock": 1_000_001_000, "random": uint32(rand.NewChaCha8([32]byte{}).Uint64()),
	} {
		t.Run(export, func(t *testing.T) {
			bothWays(t, func(t *testing.T, owner *sandbox.Owner) {
				m := load(t, owner, watFile(t, "state.wat"))
				for range 3 {
					wantOutput(t, m, request(export, ""), word(want))
				}
				wantFailure(t, m, request("trap", ""), sandbox.ErrTrap)
				wantOutput(t, m, request("data", ""), word(7))
			})
		})
	}
}

// This pins the behaviour of wazero that shrinking relies on.
func TestGrownInstanceShrinksAndIsReused(t *testing.T) {
	rt := newRuntime(t, 0)
	m := load(t, rt.NewOwner(sandbox.Share{}), watFile(t, "state.wat"))
	if result := wantOutput(t, m, request("size", ""), word(2)); result.Memory != 5<<16 || rt.Stats().Instances != 1 {
		t.Errorf("after growing to %d bytes, the runtime has %+v", result.Memory, rt.Stats())
	}
	if _, failure := wantFailure(t, m, request("beyond", ""), sandbox.ErrTrap); failure.Detail != "out of bounds memory access" {
		t.Errorf("reading above the snapshot gave %v", failure)
	}
}

func TestSetupMayChangeWhatADeltaCannotHold(t *testing.T) {
	base := load(t, newOwner(t), watFile(t, "state.wat"))
	grownTable, fullMemory := base.Derive(request("table_size", "")), base.Derive(request("full_size", ""))
	for range 3 {
		wantOutput(t, grownTable, request("table_size", ""), word(2))
		wantOutput(t, fullMemory, request("size", ""), word(1<<32-1))
		wantOutput(t, base, request("table_size", ""), word(1))
		wantOutput(t, base, request("size", ""), word(2))
	}
}

func TestInitialisationMayChangeWhatASnapshotCannotHold(t *testing.T) {
	wasm := nativeWat(t, `(memory 1) (table 1 funcref) (type $t (func (result i32))) (elem declare func $count)
  (func $count (result i32) (i32.store (i32.const 0) (i32.add (i32.load (i32.const 0)) (i32.const 1))) (i32.const 0))
  (func $start (drop (call $count)) (table.set 0 (i32.const 0) (ref.func $count))) (start $start)
  (func (export "run") (param i32) (result i32)
    (call_indirect (type $t) (i32.const 0)) (call $write (i32.const 0) (i32.const 4)))
  (func (export "clear") (param i32) (result i32) (table.set 0 (i32.const 0) (ref.null func)) (i32.const 0))`)
	bothWays(t, func(t *testing.T, owner *sandbox.Owner) {
		m := load(t, owner, wasm)
		for range 3 {
			wantOutput(t, m, request("run", ""), word(2))
			wantOutput(t, m, request("run", ""), word(2))
			wantOutput(t, m, request("clear", ""), "")
		}
	})
}

func TestMemoryLimitIsTheCallsOwn(t *testing.T) {
	m := load(t, newOwner(t), goGuest(t, "native"))
	large := request("allocate", "70000")
	for range 2 {
		large.Limits.Memory = 0
		wantFailure(t, m, large, sandbox.ErrMemoryLimit)
		wantOutput(t, m, request("echo", ""), "")
		large.Limits.Memory = 100 << 20
		if result := wantOutput(t, m, large, ""); result.Memory < 70000<<10 {
			t.Errorf("the call reports %d bytes", result.Memory)
		}
	}
}
