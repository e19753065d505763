package memory

// grain is the unit in which a delta records changes. Smaller grains would
// save little memory and make more, shorter copies.
const grain = 256

// Delta is a memory's size and its differences from its image. It is never
// changed, and fits every memory of the same image.
type Delta struct {
	size int
	runs []span
	data []byte // the runs' contents, end to end
}

// Unchanged returns the delta of a memory of this size that equals its image.
func Unchanged(size int) Delta { return Delta{size: size} }

// Size returns the size of a memory that is restored to d.
func (d *Delta) Size() int { return d.size }

// Footprint returns about how many bytes d holds.
func (d *Delta) Footprint() int { return cap(d.data) + 16*cap(d.runs) }

// Capture records the memory's present state.
func (m *Memory) Capture() Delta {
	m.Survey()
	d := Delta{size: m.size}
	total := 0
	changed := m.written
	if m.overlay.isMapped() {
		changed = []span{{0, m.size}}
	}
	for _, s := range changed {
		for at := s.start; at < min(s.end, m.size); at += grain {
			if !m.unchanged(at, grain) {
				d.runs = extend(d.runs, span{at, at + grain})
				total += grain
			}
		}
	}
	d.data = make([]byte, 0, total)
	for _, run := range d.runs {
		d.data = append(d.data, m.space[run.start:run.end]...)
	}
	return d
}

// extend appends s, merging it with the last span if they touch.
func extend(spans []span, s span) []span {
	if last := len(spans) - 1; last >= 0 && spans[last].end == s.start {
		spans[last].end = s.end
		return spans
	}
	return append(spans, s)
}
