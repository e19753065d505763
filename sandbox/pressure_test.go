package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/promptcell/promptcell/sandbox"
	"github.com/promptcell/promptcell/sandbox/internal/memory"
)

func TestMemoryTouchedWithoutGrowingKeepsToTheBudget(t *testing.T) {
	system := memory.Open()
	defer system.Close()
	if !system.Tracks() {
		t.Skip("without page tracking, a memory is charged in full from the start")
	}
	// Two calls fit in their owner's half, one leads, and one may wait.
	const budget, calls, survivors = 64 << 20, 20, 4
	for name, next := range map[string]string{"spinning": "", "growing": "(drop (memory.grow (i32.const 300)))"} {
		t.Run(name, func(t *testing.T) {
			owner := newCrowdedRuntime(t, budget).NewOwner(sandbox.Share{})
			honest := load(t, owner, misbehaving(t, "ok.wat", sandbox.Native))
			hog := load(t, owner, nativeWat(t, `(memory 245) (func (export "run") (param $at i32) (result i32)
    (loop (i32.store (local.get $at) (i32.const 1))
      (br_if 0 (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 4096))) (i32.const 16000000))))
    `+next+` (loop (br 0)) (unreachable))`))
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			ended := make(chan error, calls)
			for range calls {
				go func() {
					_, err := hog.Call(ctx, request("run", ""))
					ended <- err
				}()
			}
			for range calls - survivors {
				if err := <-ended; err == nil || err.Error() != "overloaded: the memory budget of 64 MiB is used up" {
					t.Fatalf("a call with no room gave %v", err)
				}
			}
			wantOutput(t, honest, request("render", ""), rendered("user", "0"))
		})
	}
}

func TestMakingAnInstanceDoesNotPutOffTheDeadline(t *testing.T) {
	const limit = 500 * time.Millisecond
	for name, start := range map[string]string{
		"from the snapshot":     "",
		"by initialising again": `(func $start (table.set 0 (i32.const 0) (ref.null func))) (start $start)`,
	} {
		t.Run(name, func(t *testing.T) {
			wasm := nativeWat(t, `(memory 1) (table 260000 funcref) `+start+` (func (export "run") (param i32) (result i32)
    (drop (call $lookup (i32.const 0) (i32.const 0) (i32.const 0) (i32.const 0))) (loop (br 0)) (unreachable))`)
			owner := newRuntime(t, 7<<20).NewOwner(sandbox.Share{}) // room for one such table
			load(t, owner, wasm)
			m, err := owner.Load(t.Context(), source(wasm), sandbox.Limits{Time: limit})
			if err != nil {
				t.Fatal(err)
			}
			wantOnTime(t, func() time.Duration {
				squatting, leave := context.WithCancel(t.Context())
				defer leave()
				defer blocked(squatting, m, request("run", ""))() //nolint:errcheck // it is cancelled
				time.AfterFunc(limit/2, leave)
				began := time.Now()
				_, err := m.Call(t.Context(), sandbox.Call{Export: "run", Limits: sandbox.Limits{Time: limit}})
				if !errors.Is(err, sandbox.ErrTimeLimit) && !errors.Is(err, sandbox.ErrOverloaded) {
					t.Errorf("an endless loop gave %v", err)
				}
				return time.Since(began) - limit
			})
		})
	}
}

// The budget holds only a few instances, so calls meet every kind of eviction.
func TestCallsRaceEvictionWipeCloseAndCancellation(t *testing.T) {
	const callers, steps = 8, 150
	native, extism := watFile(t, "state.wat"), watFile(t, "kernel.wat")
	answers := []struct {
		export string
		want   uint32
	}{{"data", 7}, {"zeros", 0}, {"size", 2}, {"full_size", 2}, {"above", 0}, {"globals", 15}, {"table_entry", 1}}
	for _, tracked := range []bool{true, false} {
		rt := newRuntime(t, 2<<20)
		if !tracked {
			rt.CopyWholeMemories()
		}
		owners := []*sandbox.Owner{rt.NewOwner(sandbox.Share{Calls: 2}), rt.NewOwner(sandbox.Share{})}
		for range 20 { // these fill the budget, and keep the code worth evicting
			wantOutput(t, load(t, rt.NewOwner(sandbox.Share{}), native), request("data", ""), word(7))
		}
		var group sync.WaitGroup
		for caller := range callers {
			group.Go(func() {
				random, owner := rand.New(rand.NewPCG(1, uint64(caller))), owners[caller%2]
				for step := range steps {
					answer := answers[random.IntN(len(answers))]
					wasm, call, want := native, request(answer.export, ""), word(answer.want)
					if random.IntN(3) == 0 {
						want = strings.Repeat(fmt.Sprint(caller, step), 1<<random.IntN(15))
						wasm, call = extism, request("echo", want)
					}
					if err := disturbedCalls(t.Context(), random, owner, wasm, call, want); err != nil {
						t.Error(err)
						return
					}
				}
			})
		}
		group.Wait()
		if s := rt.Stats(); s.Evictions == 0 {
			t.Errorf("the runtime has %+v", s)
		}
	}
}

// disturbedCalls loads a module and calls it a few times, while something else happens to it.
func disturbedCalls(ctx context.Context, random *rand.Rand, owner *sandbox.Owner, wasm []byte, call sandbox.Call, want string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	m, err := owner.Load(ctx, source(wasm), patient)
	if err == nil {
		defer m.Close()
		var other sync.WaitGroup
		defer other.Wait()
		other.Go([]func(){cancel, m.Close, owner.Wipe}[random.IntN(3)])
	}
	for i := 0; i < 3 && err == nil; i++ {
		var result sandbox.Result
		if result, err = m.Call(ctx, call); err == nil && string(result.Output) != want {
			return fmt.Errorf("%s gave %.40q; want %.40q", call.Export, result.Output, want)
		}
		owner.Wipe()
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, sandbox.ErrClosed) || errors.Is(err, sandbox.ErrOverloaded) {
		return nil
	}
	return err
}
