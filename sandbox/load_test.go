package sandbox_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/promptcell/promptcell/internal/testenv"
	"github.com/promptcell/promptcell/sandbox"
)

func TestRefusalsSayWhatToDo(t *testing.T) {
	owner := newOwner(t)
	for definitions, detail := range map[string]string{
		`(import "env" "socket" (func))`:                                                 `it imports "env.socket", which the host does not have; use only`,
		`(import "env" "abort" (func))`:                                                  "--use abort=",
		`(import "env" "\1b[2J" (func))`:                                                 `"env.\x1b[2J"`,
		`(import "env" "memory" (memory 1))`:                                             "without --import-memory",
		`(import "env" "table" (table 1 funcref))`:                                       `it imports the table "env.table"`,
		`(import "env" "base" (global i32))`:                                             `it imports the global "env.base"`,
		`(import "promptcell:v2" "read" (func (param i32)))`:                             `built for the interface "promptcell:v2", and this host has "promptcell:v1"`,
		`(import "promptcell:v1" "read" (func (param i64)))`:                             "with the wrong type",
		`(import "promptcell:sandbox" "check" (func))`:                                   "promptcell:sandbox",
		`(func (export "_start"))`:                                                       "it is a command, which runs once and exits; build it as a reactor",
		`(memory 1025)`:                                                                  "memory limit exceeded: 64 MiB",
		`(memory 1) (data (i32.const 65535) "ab")`:                                       "data",
		`(table 2 funcref) (func $f) (elem (i32.const 1) $f $f $f)`:                      "an element segment is out of bounds: it ends 2 entries past its table",
		`(func (drop (select (result i32) (i64.const 1) (i64.const 2) (i32.const 0))))`:  "not valid WebAssembly",
		`(func (export "\1b[2J") (i32.const 1))`:                                         `export["\x1b[2J"]`,
		`(func (export "_initialize") (unreachable))`:                                    "it failed to initialise: module failed: unreachable",
		`(func $f (call $f)) (start $f)`:                                                 "it failed to initialise: stack limit exceeded",
		`(memory 1) (func (export "_initialize") (drop (memory.grow (i32.const 2000))))`: "it failed to initialise: memory limit exceeded",
	} {
		_ = wantRefusal(t, owner, testenv.Wat(t, "(module "+definitions+")"), patient, detail)
	}
	_ = wantRefusal(t, owner, []byte("\x00asm\x0d\x00\x01\x00"), patient, "component")
}

func TestGoCommandIsRefused(t *testing.T) {
	_ = wantRefusal(t, newOwner(t), testenv.GoPlugin(t, "sandbox/testdata/pdk", "-buildmode=exe"), patient, "-buildmode=c-shared")
}

func TestInitialisersRunOnceInOrder(t *testing.T) {
	const prelude = `(module
  (import "extism:host/env" "alloc" (func $alloc (param i64) (result i64)))
  (import "extism:host/env" "store_u64" (func $store (param i64 i64)))
  (import "extism:host/env" "output_set" (func $output_set (param i64 i64)))
  (global $digits (mut i64) (i64.const 0))
  (func $add (param i64) (global.set $digits (i64.add (i64.mul (global.get $digits) (i64.const 10)) (local.get 0))))
  (func (export "run") (local $at i64)
    (call $store (local.tee $at (call $alloc (i64.const 8))) (global.get $digits))
    (call $output_set (local.get $at) (i64.const 4)))
  (func (export "trap") (unreachable))`
	const (
		start      = `(func $start (drop (call $alloc (i64.const 1))) (call $add (i64.const 1))) (start $start)`
		initialize = `(func (export "_initialize") (call $add (i64.const 2)))`
		ctors      = `(func (export "__wasm_call_ctors") (call $add (i64.const 3)))`
		haskell    = `(func (export "hs_init") (param i32 i32) (call $add (i64.const 4)))`
		unusedMain = `(func (export "_start") (call $add (i64.const 5)))`
	)
	owner := newOwner(t)
	for definitions, want := range map[string]uint32{start + initialize + ctors: 12, ctors: 3, initialize + haskell: 24, unusedMain: 0} {
		m := load(t, owner, testenv.Wat(t, prelude+definitions+")"))
		for range 2 { // the trap makes the second round use a new instance
			wantOutput(t, m, request("run", ""), word(want))
			wantFailure(t, m, request("trap", ""), sandbox.ErrTrap)
		}
	}
}

func TestModuleNeedsNoMemory(t *testing.T) {
	bothWays(t, func(t *testing.T, owner *sandbox.Owner) {
		for _, memory := range []string{"", "(memory 0)", "(memory 0 0)"} {
			m := load(t, owner, nativeWat(t, memory+`(func (export "run") (param i32) (result i32)
    (call $read (i32.const 0)) (i32.const 0))`))
			wantOutput(t, m.Derive(request("run", "")), request("run", ""), "")
			wantFailure(t, m, request("run", "x"), sandbox.ErrTrap)
		}
	})
}

func TestEmptyMemoryIsEmptyAgain(t *testing.T) {
	wasm := nativeWat(t, `(memory 0) (func (export "run") (param i32) (result i32)
    (if (local.get 0) (then (drop (memory.grow (i32.const 1)))))
    (i32.load (i32.const 0)) (i32.store (i32.const 0) (i32.const 1)))`)
	bothWays(t, func(t *testing.T, owner *sandbox.Owner) {
		m := load(t, owner, wasm)
		wantOutput(t, m, request("run", "grow"), "")
		wantOutput(t, m, request("run", "grow"), "")
		wantFailure(t, m, request("run", ""), sandbox.ErrTrap)
	})
}

func TestOwnersShareCodeButNotInstances(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "cache")
	rt := newRuntimeWith(t, sandbox.Options{CacheDir: dir})
	code := source(misbehaving(t, "ok.wat", sandbox.Native))
	var reads atomic.Int64
	counted := code
	counted.Bytes = func() ([]byte, error) {
		reads.Add(1)
		return code.Bytes()
	}
	var owners sync.WaitGroup
	for range 8 {
		owners.Go(func() {
			m, err := rt.NewOwner(sandbox.Share{}).Load(t.Context(), counted, patient)
			if err != nil {
				t.Error(err)
				return
			}
			// The code is in memory, so the folder is no longer needed.
			_ = os.RemoveAll(dir)
			wantOutput(t, m, request("render", ""), rendered("user", "0"))
		})
	}
	owners.Wait()
	if s := rt.Stats(); s.Compiles != 1 || reads.Load() != 1 || s.Instances != 8 {
		t.Errorf("after %d reads the runtime has %+v", reads.Load(), s)
	}
}

func TestSharedSnapshotKeepsToEachOwnersLimit(t *testing.T) {
	rt := newRuntime(t, 0)
	load(t, rt.NewOwner(sandbox.Share{}), goGuest(t, "native"))
	_ = wantRefusal(t, rt.NewOwner(sandbox.Share{}), goGuest(t, "native"), sandbox.Limits{Memory: 1 << 20}, "memory limit exceeded: 1 MiB")
}

func TestOneOwnersCompilesDoNotHoldUpAnothers(t *testing.T) {
	rt := newRuntimeWith(t, sandbox.Options{CacheDir: filepath.Join(t.TempDir(), "cache")})
	busy, other := rt.NewOwner(sandbox.Share{Compiles: 1}), rt.NewOwner(sandbox.Share{})
	reading, release := make(chan struct{}), make(chan struct{})
	unreadable := errors.New("unreadable")
	stuck := sandbox.Source{Digest: [32]byte{1}, Bytes: func() ([]byte, error) {
		close(reading)
		<-release
		return nil, unreadable
	}}
	var loads sync.WaitGroup
	loads.Go(func() {
		if _, err := busy.Load(t.Context(), stuck, patient); !errors.Is(err, unreadable) {
			t.Errorf("the first load gave %v", err)
		}
	})
	<-reading
	wasm := misbehaving(t, "ok.wat", sandbox.Native)
	ctx, cancel := context.WithCancel(t.Context())
	loads.Go(func() {
		second := sandbox.Source{Digest: [32]byte{2}, Bytes: func() ([]byte, error) { return nil, errors.New("it did not wait") }}
		if _, err := busy.Load(ctx, second, patient); !errors.Is(err, context.Canceled) {
			t.Errorf("the second load gave %v", err)
		}
	})
	load(t, other, wasm)
	cancel()
	close(release)
	loads.Wait()
}

func TestFailedInitialisationShowsTheGuestsLog(t *testing.T) {
	wasm := testenv.Wat(t, `(module
  (import "wasi_snapshot_preview1" "fd_write" (func $print (param i32 i32 i32 i32) (result i32)))
  (memory 1) (data (i32.const 0) "\08\00\00\00\04\00\00\00oops")
  (func (export "_initialize") (drop (call $print (i32.const 2) (i32.const 0) (i32.const 1) (i32.const 16))) (unreachable)))`)
	var failure *sandbox.Error
	if err := wantRefusal(t, newOwner(t), wasm, patient, "unreachable"); !errors.As(err, &failure) || failure.Guest != "oops" ||
		strings.Contains(err.Error(), "oops") {
		t.Errorf("got %#v", err)
	}
}

func TestInitialisingHoldsNoTurnToCompile(t *testing.T) {
	rt := newRuntimeWith(t, sandbox.Options{CacheDir: filepath.Join(t.TempDir(), "cache")})
	owner := rt.NewOwner(sandbox.Share{Compiles: 1})
	spinner := source(misbehaving(t, "start_spin.wat", sandbox.Extism))
	ctx, cancel := context.WithCancel(t.Context())
	var loading sync.WaitGroup
	loading.Go(func() {
		if _, err := owner.Load(ctx, spinner, patient); !errors.Is(err, context.Canceled) {
			t.Errorf("the other load waited until this one gave %v", err)
		}
	})
	awaitStats(t, rt, inFlight(1))
	load(t, owner, misbehaving(t, "ok.wat", sandbox.Extism))
	cancel()
	loading.Wait()
}

// occupy starts a call that keeps its CPU slot until release is called.
func occupy(t *testing.T, m *sandbox.Module) (release func()) {
	entered, proceed := make(chan struct{}), make(chan struct{})
	call := request("lookup", "wait")
	call.Local = func(string, []byte) ([]byte, bool, error) {
		close(entered)
		<-proceed
		return nil, true, nil
	}
	var calling sync.WaitGroup
	calling.Go(func() { wantOutput(t, m, call, "") })
	<-entered
	return func() {
		close(proceed)
		calling.Wait()
	}
}

func TestInitialisationIsNotChargedForOtherOwnersTurns(t *testing.T) {
	const limit = 100 * time.Millisecond
	rt := newCrowdedRuntime(t, 0)
	owner, spinner := rt.NewOwner(sandbox.Share{}), source(misbehaving(t, "start_spin.wat", sandbox.Extism))
	rival := load(t, rt.NewOwner(sandbox.Share{}), goGuest(t, "native"))
	for range crowdedCPUs - 1 {
		defer occupy(t, rival)()
	}
	// On a loaded machine the time can run out before the rival has taken the last slot.
	for range 100 {
		loaded := make(chan error, 1)
		go func() {
			_, err := owner.Load(t.Context(), spinner, sandbox.Limits{Time: limit})
			loaded <- err
		}()
		awaitStats(t, rt, func(s sandbox.Stats) bool { return s.Running == crowdedCPUs || len(loaded) > 0 })
		release := occupy(t, rival)
		waiting := rt.Stats().Queued == 1
		if waiting {
			if <-time.After(3 * limit); len(loaded) > 0 {
				t.Error("the module was refused while it waited for a turn")
			}
		}
		release()
		if err := <-loaded; !errors.Is(err, sandbox.ErrTimeLimit) {
			t.Fatalf("loading gave %v", err)
		}
		if waiting {
			return
		}
	}
	t.Error("the module never had to wait")
}

func TestInitialisationIsNotStarvedByItsOwnersCalls(t *testing.T) {
	rt := newCrowdedRuntime(t, 0)
	owner, endless := rt.NewOwner(sandbox.Share{}), request("render", "")
	endless.Limits.Time = 20 * time.Millisecond
	crowd(t, 16*crowdedCPUs, load(t, owner, misbehaving(t, "spin.wat", sandbox.Extism)), endless, sandbox.ErrTimeLimit, sandbox.ErrOverloaded)
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	_, err := owner.Load(ctx, source(misbehaving(t, "start_spin.wat", sandbox.Extism)), sandbox.Limits{Time: 200 * time.Millisecond})
	if !errors.Is(err, sandbox.ErrTimeLimit) {
		t.Errorf("got %v, want it to have had all its time", err)
	}
}
