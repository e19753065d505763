package host_test

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/promptcell/promptcell/host"
)

// The benchmark's "reloads" run does the same with a Go plugin, each version of which takes
// seconds to compile.
func TestReloadsUnderLoadLoseNoCallAndKeepNothing(t *testing.T) {
	plugin := watPlugin(t, "ok")
	version := func(n int) files {
		return files{
			"ok.wasm":  strings.Replace(plugin, "test plugin", fmt.Sprintf("version %03d", n), 1),
			"a.j2":     fmt.Sprintf(`%d={%% include "_part.j2" %%}`, n),
			"_part.j2": fmt.Sprint(n),
		}
	}
	tenant := addTenant(t, newHost(t, host.Options{Limits: patient}), "", host.TenantOptions{}, version(0))
	var stop atomic.Bool
	var callers sync.WaitGroup
	// Callers pause for each measurement, or their garbage would count as held.
	var calling sync.RWMutex
	measure := func() holdings {
		calling.Lock()
		defer calling.Unlock()
		return measureHoldings()
	}
	for range 2 {
		callers.Go(func() {
			for !stop.Load() && !t.Failed() {
				calling.RLock()
				wantText(t, tenant, "ok", nil, "0")
				if own, part, _ := strings.Cut(text(t, tenant, "a", nil), "="); own != part {
					t.Errorf("version %s of the template ran with version %s of its partial", own, part)
				}
				calling.RUnlock()
			}
		})
	}
	reloads := 200
	if testing.Short() {
		reloads = 40
	}
	var early holdings
	for n := 1; n <= reloads; n++ {
		if report := load(t, tenant, version(n)); len(report.Problems) > 0 {
			t.Fatal(report.Problems)
		}
		if n == 20 {
			early = measure()
		}
	}
	late := measure()
	stop.Store(true)
	callers.Wait()
	if late.goroutines > early.goroutines+20 || late.descriptors > early.descriptors+20 || late.heap > early.heap+16<<20 {
		t.Errorf("held %+v after 20 reloads and %+v after %d", early, late, reloads)
	}
}

type holdings struct{ goroutines, descriptors, heap int }

func measureHoldings() holdings {
	runtime.GC()
	runtime.GC() // pools and finalizers keep things for one more cycle
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	open, _ := os.ReadDir("/dev/fd")
	return holdings{runtime.NumGoroutine(), len(open), int(stats.HeapAlloc)}
}
