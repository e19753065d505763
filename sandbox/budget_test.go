package sandbox_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/promptcell/promptcell/sandbox"
	wt "github.com/promptcell/promptcell/sandbox/internal/wasmtest"
)

func wantWithin(t testing.TB, rt *sandbox.Runtime, budget int64) {
	t.Helper()
	if s := rt.Stats(); s.Memory > budget {
		t.Fatalf("the runtime has %+v, and a budget of %d", s, budget)
	}
}

func TestInstancesAndDeltasAreEvictedAndRebuilt(t *testing.T) {
	const budget = 48 << 20
	rt := newRuntime(t, budget)
	var modules []*sandbox.Module
	text := func(i int) string { return fmt.Sprint(i, strings.Repeat("x", 100<<10)) }
	for range 40 {
		base := load(t, rt.NewOwner(sandbox.Share{}), goGuest(t, "native"))
		for range 5 {
			modules = append(modules, base.Derive(request("remember", text(len(modules)))))
		}
	}
	for range 2 {
		for i, m := range modules {
			wantOutput(t, m, request("remember", "y"), "true 2 "+text(i))
			wantWithin(t, rt, budget)
		}
	}
	if s := rt.Stats(); s.Evictions < int64(len(modules)) || s.Instances >= 40 {
		t.Errorf("the runtime has %+v", s)
	}
}

func TestSweepOfDeltasLeavesOtherInstances(t *testing.T) {
	const budget = 96 << 20
	rt := newRuntime(t, budget)
	wantOutput(t, load(t, rt.NewOwner(sandbox.Share{}), goGuest(t, "native")), request("echo", ""), "")
	base := load(t, rt.NewOwner(sandbox.Share{}), goGuest(t, "native"))
	for range 100 {
		wantOutput(t, base.Derive(request("allocate", "1000")), request("echo", ""), "")
	}
	if s := rt.Stats(); s.Evictions == 0 || s.Instances != 2 {
		t.Errorf("the runtime has %+v", s)
	}
}

func TestCodeIsEvictedAndReloaded(t *testing.T) {
	rt := newRuntime(t, 0)
	load(t, rt.NewOwner(sandbox.Share{}), goGuest(t, "pdk"))
	budget := rt.Stats().Memory + 6<<20 // room for one Go module

	rt = newRuntime(t, budget)
	owner := rt.NewOwner(sandbox.Share{})
	native := load(t, owner, goGuest(t, "native")).Derive(request("remember", "a"))
	pdk := load(t, owner, goGuest(t, "pdk"))
	for range 2 {
		before := rt.Stats().Evictions
		wantOutput(t, native, request("remember", ""), "true 2 a")
		wantOutput(t, pdk, request("remember", ""), "at start 1 ")
		wantWithin(t, rt, budget)
		if s := rt.Stats(); s.Evictions == before || s.Instances != 1 {
			t.Errorf("the runtime has %+v", s)
		}
	}
}

func TestPassiveDataCostsAFewTimesItsSize(t *testing.T) {
	const size = 4 << 20
	wasm := wt.Module(
		wt.Section(wt.Types, wt.Repeated(1, 0x60, 0, 0)),
		wt.Section(wt.Functions, wt.Repeated(1, 0)),
		wt.Section(wt.DataCount, wt.Uint(1)),
		wt.Section(wt.Code, wt.Vector(wt.Sized([]byte{0, 0xfc, 9, 0, 0x0b}))), // data.drop keeps the segment in use
		wt.Section(wt.Data, []byte{1, 1}, wt.Repeated(size, 'x')),
	)
	rt := newRuntime(t, 6*size)
	load(t, rt.NewOwner(sandbox.Share{}), wasm)
	if s := rt.Stats(); s.Memory < 2*size {
		t.Errorf("the runtime has %+v", s)
	}
}

func TestCallLargerThanTheBudgetIsOverloaded(t *testing.T) {
	m := load(t, newRuntime(t, 40<<20).NewOwner(sandbox.Share{}), goGuest(t, "native"))
	wantFailure(t, m, request("allocate", "50000"), sandbox.ErrOverloaded)
	wantOutput(t, m, request("allocate", "5000"), "")
}

func TestEndlessRecursionsKeepToTheBudget(t *testing.T) {
	const budget = 64 << 20
	t.Run("written pages", func(t *testing.T) { recurseEndlessly(t, newRuntime(t, budget), budget) })
	t.Run("whole copy", func(t *testing.T) {
		rt := newRuntime(t, budget)
		rt.CopyWholeMemories()
		recurseEndlessly(t, rt, budget)
	})
}

func recurseEndlessly(t *testing.T, rt *sandbox.Runtime, budget int64) {
	owner := rt.NewOwner(sandbox.Share{})
	var callers sync.WaitGroup
	for _, convention := range []sandbox.Convention{sandbox.Native, sandbox.Extism} {
		m := load(t, owner, misbehaving(t, "deep.wat", convention))
		for range 32 {
			callers.Go(func() {
				// Whole copies for this many calls are themselves more than the budget.
				_, err := m.Call(t.Context(), request("render", ""))
				if !errors.Is(err, sandbox.ErrStackLimit) && (rt.TracksPages() || !errors.Is(err, sandbox.ErrOverloaded)) {
					t.Errorf("got %v, want %v", err, sandbox.ErrStackLimit)
				}
				if s := rt.Stats(); s.Memory > budget {
					t.Errorf("the runtime has %+v", s)
				}
			})
		}
	}
	callers.Wait()
}

func TestHogsDoNotStarveAnotherOwner(t *testing.T) {
	const budget = 128 << 20
	// This one holds its memory without growing it.
	squatter := nativeWat(t, `(memory 700) (func (export "render") (param i32) (result i32)
    (loop (memory.fill (i32.const 0) (i32.const 1) (i32.const 45000000)) (br 0)) (unreachable))`)
	for name, wasm := range map[string][]byte{"growing": misbehaving(t, "bulk.wat", sandbox.Native), "squatting": squatter} {
		t.Run(name, func(t *testing.T) {
			rt := newCrowdedRuntime(t, budget)
			victim := load(t, rt.NewOwner(sandbox.Share{}), goGuest(t, "native"))
			var hogs []*sandbox.Module
			for range 3 {
				hogs = append(hogs, load(t, rt.NewOwner(sandbox.Share{}), wasm))
			}
			for _, hog := range hogs {
				crowd(t, 4, hog, request("render", ""), sandbox.ErrOverloaded)
			}
			awaitStats(t, rt, func(s sandbox.Stats) bool { return s.Memory > budget*3/4 })
			for range 5 {
				call := request("allocate", "10000")
				call.Limits.Time = 20 * time.Second // well before the hogs' own limit
				wantOutput(t, victim, call, "")
				wantWithin(t, rt, budget)
			}
		})
	}
}
