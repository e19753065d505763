package admit_test

import (
	"errors"
	"testing"
	"time"

	"github.com/tetratelabs/wazero/api"

	"github.com/promptcell/promptcell/sandbox/internal/admit"
)

func TestGoGuest(t *testing.T) {
	longTest(t)
	h, original, admitted := startGoGuest(t)

	t.Run("gives the same results", func(t *testing.T) {
		for seed := range uint64(200) { // enough for its collector to run
			if got, want := call(t, admitted, "work", seed), call(t, original, "work", seed); got != want {
				t.Fatalf("work(%d) = %d, want %d", seed, got, want)
			}
		}
	})
	t.Run("gets its stack back when it unwinds", func(t *testing.T) {
		h.rewind(t, admitted)
		const switches = 100_000
		if got := call(t, admitted, "yield", switches); got != switches {
			t.Errorf("yield = %d, want %d", got, switches)
		}
		if h.stack != admit.StackStep {
			t.Errorf("the stack allowance grew to %d", h.stack)
		}
	})
	t.Run("may recurse thousands of frames deep", func(t *testing.T) {
		const depth = 4000
		if got := call(t, admitted, "descend", depth); got != depth {
			t.Errorf("descend = %d, want %d", got, depth)
		}
	})
	t.Run("may decode deeply nested JSON", func(t *testing.T) {
		const depth = 500
		if got := call(t, admitted, "nest", depth); got != depth {
			t.Errorf("nest = %d, want %d", got, depth)
		}
	})
	t.Run("may not recurse without end", func(t *testing.T) {
		if _, err := admitted.ExportedFunction("recurse").Call(t.Context(), 0); !errors.Is(err, errOverflow) {
			t.Errorf("recurse ended with %v", err)
		}
	})
}

// BenchmarkGoGuest takes turns between the two forms, so that other load on
// the machine falls on both.
func BenchmarkGoGuest(b *testing.B) {
	h, original, admitted := startGoGuest(b)
	var spent [2]time.Duration
	var seed uint64
	h.checks = 0
	for b.Loop() {
		seed++
		for i, module := range []api.Module{original, admitted} {
			start := time.Now()
			call(b, module, "work", seed)
			spent[i] += time.Since(start)
		}
	}
	b.ReportMetric(float64(spent[1])/float64(spent[0]), "admitted/original")
	b.ReportMetric(float64(spent[1].Microseconds())/float64(max(h.checks, 1)), "µs/check")
}
