package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/promptcell/promptcell/sandbox"
)

// crowd keeps calls in flight until stop is called, which waits for them.
// Each must end in one of the expected ways, or by being cancelled.
func crowd(t testing.TB, count int, m *sandbox.Module, call sandbox.Call, expected ...error) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	for range count {
		callers.Go(func() {
			for ctx.Err() == nil {
				_, err := m.Call(ctx, call)
				if !errors.Is(err, context.Canceled) && !slices.ContainsFunc(expected, func(e error) bool { return errors.Is(err, e) }) {
					t.Errorf("%s gave %v", call.Export, err)
					return
				}
			}
		})
	}
	stop = func() {
		cancel()
		callers.Wait()
	}
	t.Cleanup(stop)
	return stop
}

func inFlight(count int) func(sandbox.Stats) bool {
	return func(s sandbox.Stats) bool { return s.Running+s.Queued == count }
}

// blocked starts a call that stays in a lookup until release is called, which
// returns the call's error.
func blocked(ctx context.Context, m *sandbox.Module, call sandbox.Call) (release func() error) {
	entered, proceed, done := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	call.Lookup = func(context.Context, string, []byte) ([]byte, error) {
		close(entered)
		<-proceed
		return nil, nil
	}
	go func() {
		_, err := m.Call(ctx, call)
		done <- err
	}()
	<-entered
	return func() error {
		close(proceed)
		return <-done
	}
}

func TestShortCallsDoNotWaitBehindSpinners(t *testing.T) {
	rt := newCrowdedRuntime(t, 0)
	spinning := load(t, rt.NewOwner(sandbox.Share{}), goGuest(t, "native"))
	other := load(t, rt.NewOwner(sandbox.Share{}), goGuest(t, "native"))
	stop := crowd(t, 32, spinning, request("spin", ""))
	awaitStats(t, rt, inFlight(32))
	for _, m := range []*sandbox.Module{other, spinning} {
		wantOnTime(t, func() time.Duration { return wantOutput(t, m, request("echo", "hi"), "hi").Elapsed })
	}
	stop()
}

func TestParkedCallsEndOnTime(t *testing.T) {
	rt := newCrowdedRuntime(t, 0)
	m := load(t, rt.NewOwner(sandbox.Share{}), goGuest(t, "native"))
	wantOnTime(t, func() time.Duration {
		stop := crowd(t, 32, m, request("spin", ""))
		awaitStats(t, rt, inFlight(32))
		start := time.Now()
		stop()
		return time.Since(start)
	})
	wantOnTime(t, func() time.Duration {
		call := request("spin", "")
		call.Limits.Time = 200 * time.Millisecond
		elapsed := make([]time.Duration, 32) // each on its own clock, which making an instance does not advance
		var callers sync.WaitGroup
		for i := range elapsed {
			callers.Go(func() {
				result, err := m.Call(t.Context(), call)
				elapsed[i] = result.Elapsed
				// One that never got a first turn is not to blame.
				if !errors.Is(err, sandbox.ErrTimeLimit) && !errors.Is(err, sandbox.ErrOverloaded) {
					t.Errorf("got %v", err)
				}
			})
		}
		callers.Wait()
		return slices.Max(elapsed) - call.Limits.Time
	})
}

func TestBurstOfHonestCallsSucceeds(t *testing.T) {
	bothWays(t, func(t *testing.T, owner *sandbox.Owner) {
		m := load(t, owner, goGuest(t, "native"))
		var callers sync.WaitGroup
		for i := range 500 {
			callers.Go(func() { wantOutput(t, m, request("echo", fmt.Sprint(i)), fmt.Sprint(i)) })
		}
		// Together these need more than the whole budget.
		for range 24 {
			callers.Go(func() { wantOutput(t, m, request("allocate", "20000"), "") })
		}
		callers.Wait()
	})
}

func TestQueueIsBoundedAndCancellable(t *testing.T) {
	rt := newRuntime(t, 0)
	m := load(t, rt.NewOwner(sandbox.Share{Calls: 1, Queue: 2}), goGuest(t, "native"))
	release := blocked(t.Context(), m, request("lookup", "wait"))

	impatient := sandbox.Call{Export: "echo", Limits: sandbox.Limits{Time: 10 * time.Millisecond}}
	if _, failure := wantFailure(t, m, impatient, sandbox.ErrOverloaded); !strings.Contains(failure.Detail, "waited for a turn") {
		t.Errorf("a call that never started gave %v", failure)
	}
	var waiter sync.WaitGroup
	waiter.Go(func() { wantOutput(t, m, request("echo", "later"), "later") })
	stop := crowd(t, 1, m, request("echo", ""))
	awaitStats(t, rt, inFlight(2))
	wantFailure(t, m, request("echo", ""), sandbox.ErrOverloaded)
	wantOutput(t, load(t, rt.NewOwner(sandbox.Share{}), goGuest(t, "native")), request("echo", "other"), "other")
	stop()
	if err := release(); err != nil {
		t.Error(err)
	}
	waiter.Wait()
}

func TestLookupsHoldNoSlot(t *testing.T) {
	rt := newRuntime(t, 0)
	m := load(t, rt.NewOwner(sandbox.Share{}), goGuest(t, "native"))
	release := blocked(t.Context(), m, request("lookup", "wait"))
	if s := rt.Stats(); s.Running != 0 {
		t.Errorf("during a lookup the runtime has %+v", s)
	}
	if err := release(); err != nil {
		t.Error(err)
	}
}

func TestLookupThatIgnoresItsContextIsAbandoned(t *testing.T) {
	rt := newRuntime(t, 0)
	call := request("lookup", "stuck")
	call.Lookup = func(context.Context, string, []byte) ([]byte, error) {
		<-t.Context().Done()
		return nil, nil
	}
	wantTimeLimit(t, load(t, rt.NewOwner(sandbox.Share{}), goGuest(t, "native")), call)

	// Abandoned lookups cannot pile up.
	m := load(t, rt.NewOwner(sandbox.Share{Calls: 1}), goGuest(t, "native"))
	call.Limits.Time = 100 * time.Millisecond
	wantFailure(t, m, call, sandbox.ErrTimeLimit)
	wantFailure(t, m, call, sandbox.ErrTimeLimit)
	wantFailure(t, m, call, sandbox.ErrOverloaded)

	// Nor can their inputs.
	m = load(t, rt.NewOwner(sandbox.Share{Calls: 2}), nativeWat(t, `(memory 65) (func (export "lookup") (param i32) (result i32)
    (call $lookup (i32.const 0) (i32.const 1) (i32.const 0) (i32.const 0x400000)))`))
	wantFailure(t, m, call, sandbox.ErrTimeLimit)
	wantFailure(t, m, call, sandbox.ErrOverloaded)
}

func TestClosingLetsCallsFinishAndFreesEverything(t *testing.T) {
	for name, shut := range map[string]func(*sandbox.Owner, *sandbox.Module){
		"module": func(_ *sandbox.Owner, m *sandbox.Module) { m.Close() },
		"owner":  func(o *sandbox.Owner, _ *sandbox.Module) { o.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			rt := newRuntime(t, 0)
			owner := rt.NewOwner(sandbox.Share{})
			m := load(t, owner, goGuest(t, "native"))
			derived := m.Derive(request("remember", "x"))
			release := blocked(t.Context(), derived, request("lookup", "wait"))
			shut(owner, m)
			shut(owner, m)
			wantFailure(t, m, request("echo", ""), sandbox.ErrClosed)
			wantFailure(t, derived, request("echo", ""), sandbox.ErrClosed)
			if err := release(); err != nil {
				t.Error(err)
			}
			if s := rt.Stats(); s.Memory != 0 || s.Instances != 0 {
				t.Errorf("the runtime still has %+v", s)
			}
		})
	}
}

func TestClosingOneLoadLeavesAnother(t *testing.T) {
	owner := newOwner(t)
	first, second := load(t, owner, goGuest(t, "native")), load(t, owner, goGuest(t, "native"))
	first.Close()
	first.Close()
	second.Derive(request("echo", "")).Close()
	wantOutput(t, second, request("echo", "hi"), "hi")
}

func TestClosingTheRuntimeEndsCalls(t *testing.T) {
	rt := newRuntime(t, 0)
	owner := rt.NewOwner(sandbox.Share{Calls: 4})
	m := load(t, owner, goGuest(t, "native"))
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() { wantFailure(t, m, request("spin", ""), sandbox.ErrClosed) })
	}
	awaitStats(t, rt, inFlight(8))
	if err := rt.Close(); err != nil {
		t.Error(err)
	}
	callers.Wait()
	if _, err := owner.Load(t.Context(), source(goGuest(t, "native")), patient); !errors.Is(err, sandbox.ErrClosed) {
		t.Errorf("a load after Close gave %v", err)
	}
}
