package memory

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

// Rows of calls from one state are long enough to get an overlay, or one call too short.
// States reach beyond the image, and some are captured while an overlay is mapped.
func TestOverlaysMatchAModel(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	base := make([]byte, 4*wasmPage)
	speckle(random, base[:3*wasmPage])
	m := newMemory(t, trackingSystem(t), base, 40*wasmPage)
	first := Unchanged(len(base))
	deltas, models, overlaid := []*Delta{&first}, [][]byte{base}, 0
	for row := range 30 {
		from := max(random.IntN(len(deltas)), row%2*(len(deltas)-1))
		calls := overlayAfter - 1 + random.IntN(3)*random.IntN(20)
		for call := range calls {
			must(t, m.Restore(deltas[from]))
			model := append(bytes.Clone(models[from]), make([]byte, random.IntN(2)*wasmPage)...)
			must(t, m.Resize(len(model)))
			if !bytes.Equal(m.Bytes(), model) {
				t.Fatalf("call %d of row %d does not start from its state", call, row)
			}
			speckle(random, m.Bytes(), model)
			if call == calls-1 {
				deltas, models = append(deltas, new(m.Capture())), append(models, model)
			}
			if random.IntN(10) > 0 {
				must(t, m.Settle())
				if random.IntN(2) > 0 {
					m.Wipe()
				}
			}
		}
		if m.overlay.isMapped() {
			overlaid++
		}
	}
	if overlaid < 10 {
		t.Errorf("only %d rows had an overlay", overlaid)
	}
}

// speckle writes a few short runs of bytes, some of them across pages.
func speckle(random *rand.Rand, memories ...[]byte) {
	for range 1 + random.IntN(8) {
		at := random.IntN(len(memories[0]))
		run := bytes.Repeat([]byte{byte(random.IntN(200))}, 1+random.IntN(1<<random.IntN(14)))
		for _, memory := range memories {
			copy(memory[at:], run)
		}
	}
}

func TestARepeatedDeltaIsNotCopiedAgain(t *testing.T) {
	const deltaPages = 20
	base := bytes.Repeat([]byte{1}, 2*deltaPages*wasmPage)
	m, clean := newMemory(t, trackingSystem(t), base, len(base)), Unchanged(len(base))
	must(t, m.Restore(&clean))
	m.Bytes()[0] = 2
	must(t, m.Settle())
	onePage := m.Written()
	for page := range deltaPages {
		m.Bytes()[2*page*wasmPage] = 2
	}
	d := m.Capture()
	for range overlayAfter + 1 {
		must(t, m.Restore(&d))
		m.Bytes()[1] = 3
		must(t, m.Settle())
	}
	if m.Written() != onePage || m.Resident() < (deltaPages+1)*onePage {
		t.Errorf("%d bytes count as written and %d as resident", m.Written(), m.Resident())
	}
}
