package sandbox_test

import (
	"crypto/sha256"
	"errors"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/promptcell/promptcell/internal/testenv"
	"github.com/promptcell/promptcell/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.ServeCompiler()
	m.Run()
}

// patient are limits that an honest call keeps to on a loaded machine.
var patient = sandbox.Limits{Time: time.Minute}

func newRuntime(t testing.TB, budget int64) *sandbox.Runtime {
	return newRuntimeWith(t, sandbox.Options{CacheDir: testenv.CacheDir(t), MemoryBudget: budget})
}

func newRuntimeWith(t testing.TB, options sandbox.Options) *sandbox.Runtime {
	t.Helper()
	rt, err := sandbox.New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := rt.Close(); err != nil {
			t.Error(err)
		}
		if s := rt.Stats(); s.Memory != 0 || s.Instances != 0 || s.Running != 0 || s.Queued != 0 {
			t.Errorf("a closed runtime still has %+v", s)
		}
	})
	return rt
}

// crowdedCPUs is how many CPUs a test with spinning calls has. On a large machine
// none of them would have to wait, and together they would starve all other tests.
const crowdedCPUs = 2

func newCrowdedRuntime(t *testing.T, budget int64) *sandbox.Runtime {
	before := runtime.GOMAXPROCS(crowdedCPUs)
	t.Cleanup(func() { runtime.GOMAXPROCS(before) })
	return newRuntime(t, budget)
}

func newOwner(t testing.TB) *sandbox.Owner { return newRuntime(t, 0).NewOwner(sandbox.Share{}) }

// bothWays runs a test with each way of restoring memory.
func bothWays(t *testing.T, test func(*testing.T, *sandbox.Owner)) {
	t.Run("written pages", func(t *testing.T) { test(t, newOwner(t)) })
	t.Run("whole copy", func(t *testing.T) {
		rt := newRuntime(t, 0)
		rt.CopyWholeMemories()
		test(t, rt.NewOwner(sandbox.Share{}))
	})
}

func source(wasm []byte) sandbox.Source {
	return sandbox.Source{Digest: sha256.Sum256(wasm), Bytes: func() ([]byte, error) { return wasm, nil }}
}

func load(t testing.TB, owner *sandbox.Owner, wasm []byte) *sandbox.Module {
	t.Helper()
	m, err := owner.Load(t.Context(), source(wasm), patient)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

var goGuests sync.Map

// goGuest builds a folder of testdata: "native" or "pdk".
func goGuest(t testing.TB, name string) []byte {
	wasm, built := goGuests.Load(name)
	if !built {
		wasm = testenv.GoPlugin(t, "sandbox/testdata/"+name)
		goGuests.Store(name, wasm)
	}
	return wasm.([]byte)
}

// nativeWat assembles a module of the native convention around some definitions.
func nativeWat(t testing.TB, definitions string) []byte {
	return testenv.Wat(t, `(module
  (import "promptcell:v1" "read" (func $read (param i32)))
  (import "promptcell:v1" "write" (func $write (param i32 i32)))
  (import "promptcell:v1" "lookup" (func $lookup (param i32 i32 i32 i32) (result i32)))
  `+definitions+")")
}

func request(export, input string) sandbox.Call {
	return sandbox.Call{Export: export, Input: []byte(input), Limits: patient}
}

func wantOutput(t testing.TB, m *sandbox.Module, call sandbox.Call, want string) sandbox.Result {
	t.Helper()
	result, err := m.Call(t.Context(), call)
	if err != nil || string(result.Output) != want {
		t.Errorf("%s gave %.200q, %v; want %.200q\n%s", call.Export, result.Output, err, want, result.Log)
	}
	return result
}

func wantFailure(t testing.TB, m *sandbox.Module, call sandbox.Call, kind error) (sandbox.Result, sandbox.Error) {
	t.Helper()
	result, err := m.Call(t.Context(), call)
	failure := &sandbox.Error{}
	if !errors.Is(err, kind) || !errors.As(err, &failure) || result.Output != nil {
		t.Errorf("%s gave %.200q, %v; want %v\n%s", call.Export, result.Output, err, kind, result.Log)
	}
	return result, *failure
}

// awaitStats returns once the runtime has reached a state.
func awaitStats(t testing.TB, rt *sandbox.Runtime, reached func(sandbox.Stats) bool) {
	t.Helper()
	for start := time.Now(); !reached(rt.Stats()); runtime.Gosched() {
		if time.Since(start) > 30*time.Second {
			t.Fatalf("the runtime is stuck at %+v", rt.Stats())
		}
	}
}

// wantOnTime checks that something ends within 100 ms of when it should. A
// loaded machine can delay any one attempt, but a guest that is not stopped
// delays them all.
func wantOnTime(t testing.TB, lateness func() time.Duration) {
	t.Helper()
	var late time.Duration
	for range 5 {
		if late = lateness(); late < 100*time.Millisecond {
			return
		}
	}
	t.Errorf("it ended %v late", late)
}

// wantTimeLimit checks that a call runs into a short time limit, on time.
func wantTimeLimit(t testing.TB, m *sandbox.Module, call sandbox.Call) {
	t.Helper()
	call.Limits.Time = 30 * time.Millisecond
	wantOnTime(t, func() time.Duration {
		result, _ := wantFailure(t, m, call, sandbox.ErrTimeLimit)
		return result.Elapsed - call.Limits.Time
	})
}

func wantRefusal(t testing.TB, owner *sandbox.Owner, wasm []byte, limits sandbox.Limits, detail string) error {
	t.Helper()
	_, err := owner.Load(t.Context(), source(wasm), limits)
	if !errors.Is(err, sandbox.ErrRefused) || !strings.Contains(err.Error(), detail) {
		t.Errorf("loading gave %v; want a refusal that says %q", err, detail)
	}
	return err
}
