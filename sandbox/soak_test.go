package sandbox_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/promptcell/promptcell/sandbox"
)

var soakCalls = flag.Int("soak", 20_000, "how many calls TestSoak makes")

// soakOwner returns a function that makes one call, now and then a bad one.
func soakOwner(t *testing.T, owner *sandbox.Owner) func(*rand.Rand) {
	native, pdk := load(t, owner, goGuest(t, "native")), load(t, owner, goGuest(t, "pdk"))
	var derived []*sandbox.Module
	for i := range 20 {
		derived = append(derived, native.Derive(request("remember", fmt.Sprint(i))))
	}
	bad := []func(){
		func() { wantFailure(t, native, request("hog", ""), sandbox.ErrMemoryLimit) },
		func() { wantFailure(t, native, request("recurse", ""), sandbox.ErrStackLimit) },
		func() { wantFailure(t, derived[0], request("crash", "boom"), sandbox.ErrTrap) },
		func() { wantFailure(t, pdk, request("hoard", ""), sandbox.ErrMemoryLimit) },
		func() {
			if _, err := native.Call(t.Context(), sandbox.Call{Export: "spin", Limits: sandbox.Limits{Time: 5 * time.Millisecond}}); err == nil {
				t.Error("an endless loop ended")
			}
		},
	}
	return func(random *rand.Rand) {
		text := strings.Repeat(fmt.Sprint(random.Uint32()), 1<<random.IntN(10))
		switch n := random.IntN(1000); {
		case n == 0:
			bad[random.IntN(len(bad))]()
		case n < 50:
			wantOutput(t, pdk, request("remember", text), "at start 1 ")
		case n < 500:
			wantOutput(t, native, request("echo", text), text)
		default:
			wantOutput(t, derived[n%20], request("remember", text), fmt.Sprint("true 2 ", n%20))
		}
	}
}

func TestSoak(t *testing.T) {
	const callers, rounds = 8, 4
	rt := newRuntime(t, 0)
	owners := []func(*rand.Rand){soakOwner(t, rt.NewOwner(sandbox.Share{})), soakOwner(t, rt.NewOwner(sandbox.Share{}))}
	var heaps []uint64
	for round := range rounds {
		var group sync.WaitGroup
		for caller := range callers {
			group.Go(func() {
				random := rand.New(rand.NewPCG(uint64(round), uint64(caller)))
				for i := 0; i < *soakCalls/callers/rounds && !t.Failed(); i++ {
					owners[caller%2](random)
				}
			})
		}
		group.Wait()
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		heaps = append(heaps, memory.HeapAlloc)
		t.Logf("heap %d KiB, %d goroutines, %+v", memory.HeapAlloc>>10, runtime.NumGoroutine(), rt.Stats())
	}
	if s := rt.Stats(); heaps[rounds-1] > heaps[0]+8<<20 || s.Instances > 2*callers {
		t.Errorf("the heap went %v, and the runtime has %+v", heaps, s)
	}
}
