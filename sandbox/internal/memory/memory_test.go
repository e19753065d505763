package memory

import (
	"bytes"
	"math/rand/v2"
	"runtime"
	"testing"
)

const wasmPage = 64 << 10

func bothSystems(t *testing.T, test func(*testing.T, *System)) {
	t.Run("whole copy", func(t *testing.T) { test(t, &System{}) })
	t.Run("written pages", func(t *testing.T) { test(t, trackingSystem(t)) })
}

func trackingSystem(t *testing.T) *System {
	s := Open()
	t.Cleanup(s.Close)
	if !s.Tracks() {
		t.Skipf("this %s kernel cannot list written pages", runtime.GOOS)
	}
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newMemory(t *testing.T, s *System, contents []byte, capacity int) *Memory {
	image, err := s.NewImage(contents)
	must(t, err)
	t.Cleanup(image.Free)
	m, err := s.New(image, capacity)
	must(t, err)
	t.Cleanup(m.Free)
	return m
}

// scribble writes a few runs of bytes, from one byte to megabytes long.
func scribble(random *rand.Rand, memories ...[]byte) {
	for range random.IntN(40) {
		at, value := random.IntN(len(memories[0])), byte(random.IntN(3))
		run := bytes.Repeat([]byte{value}, 1+random.IntN(1<<random.IntN(21)))
		for _, memory := range memories {
			copy(memory[at:], run)
		}
	}
}

// A memory is checked against a plain slice through random calls, which grow
// it, write to it, and sometimes become states that later calls start from.
func TestRestoreMatchesAModel(t *testing.T) {
	bothSystems(t, func(t *testing.T, s *System) {
		random := rand.New(rand.NewPCG(1, 2))
		base := make([]byte, 20*wasmPage)
		scribble(random, base[:15*wasmPage])
		memories := []*Memory{newMemory(t, s, base, 400*wasmPage), newMemory(t, s, base, 400*wasmPage)}
		deltas, models := []Delta{Unchanged(len(base))}, [][]byte{base}
		for call := range 200 {
			m, from := memories[random.IntN(2)], random.IntN(len(deltas))
			must(t, m.Restore(&deltas[from]))
			model := append(bytes.Clone(models[from]), make([]byte, random.IntN(2)*random.IntN(30)*wasmPage)...)
			if len(m.Bytes()) != len(models[from]) {
				t.Fatalf("call %d starts with %d bytes, not %d", call, len(m.Bytes()), len(models[from]))
			}
			must(t, m.Resize(len(model)))
			if !bytes.Equal(m.Bytes(), model) {
				t.Fatalf("call %d sees what an earlier one left", call)
			}
			scribble(random, m.Bytes(), model)
			if call%25 == 0 {
				deltas, models = append(deltas, m.Capture()), append(models, model)
			}
			if random.IntN(10) > 0 { // a setup is followed by its call with no settling
				must(t, m.Settle())
				if random.IntN(2) > 0 {
					m.Wipe()
				}
			}
		}
	})
}

func TestManyScatteredPagesAreAllRestored(t *testing.T) {
	bothSystems(t, func(t *testing.T, s *System) {
		base := bytes.Repeat([]byte{1}, 100*wasmPage)
		m, clean := newMemory(t, s, base, len(base)), Unchanged(len(base))
		for range 2 {
			must(t, m.Restore(&clean))
			if !bytes.Equal(m.Bytes(), base) {
				t.Fatal("a page was missed")
			}
			for at := 0; at < len(base); at += 2 * block {
				m.Bytes()[at] = 2
			}
			must(t, m.Settle())
		}
	})
}

// Calls that write only to pages that were written before cause no page fault.
func TestNewPageAfterQuietCallsIsRestored(t *testing.T) {
	base := bytes.Repeat([]byte{1}, 2*wasmPage)
	m, clean := newMemory(t, trackingSystem(t), base, 2*len(base)), Unchanged(2*len(base))
	want := append(bytes.Clone(base), make([]byte, len(base))...)
	for call := range 10 * len(want) / block {
		must(t, m.Restore(&clean))
		if !bytes.Equal(m.Bytes(), want) {
			t.Fatalf("call %d sees what an earlier one left", call)
		}
		m.Bytes()[call/10*block] = 2
		must(t, m.Settle())
	}
}

func TestDeltaHoldsOnlyWhatChanged(t *testing.T) {
	bothSystems(t, func(t *testing.T, s *System) {
		base := bytes.Repeat([]byte{1}, 16*wasmPage)
		m, clean := newMemory(t, s, base, len(base)), Unchanged(len(base))
		must(t, m.Restore(&clean))
		copy(m.Bytes(), base)
		m.Bytes()[5], m.Bytes()[900_000] = 2, 2
		if d := m.Capture(); len(d.data) != 2*grain {
			t.Errorf("two bytes made a delta of %d", len(d.data))
		}
	})
}

func TestPagesOfOneLargeCallAreGivenBack(t *testing.T) {
	bothSystems(t, func(t *testing.T, s *System) {
		for _, size := range []int{8 * wasmPage, 100 * wasmPage, 400 * wasmPage} {
			m, clean := newMemory(t, s, make([]byte, wasmPage), size), Unchanged(wasmPage)
			must(t, m.Restore(&clean))
			must(t, m.Resize(size))
			copy(m.Bytes(), bytes.Repeat([]byte{1}, size))
			for range auditPeriod {
				must(t, m.Settle())
				must(t, m.Restore(&clean))
			}
			kept := auditSometimes
			if !s.Tracks() {
				kept = wasmPage + auditAlways
			}
			if m.Resident() > kept {
				t.Errorf("%d of %d bytes are still resident", m.Resident(), size)
			}
		}
	})
}
