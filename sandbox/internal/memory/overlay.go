package memory

import "os"

const (
	// overlayAfter is how many restores in a row must be to one delta. Mapping and
	// lifting an overlay cost about as much as a few dozen of them save.
	overlayAfter = 128
	// mostOverlaySpans bounds what one memory takes of the process's mappings.
	mostOverlaySpans = 128
)

// An overlay is the pages of a memory's last delta, mapped copy-on-write over its image. They then
// count as written only if a call writes to them. Otherwise each restore would wipe them and
// apply the delta again, which is most of the copying and empties the processor's cache.
type overlay struct {
	pages []span
	data  []byte // the pages' contents, end to end
}

func (o *overlay) isMapped() bool { return o.data != nil }

// turnTo counts a restore, and lifts the overlay of any other delta.
func (m *Memory) turnTo(d *Delta) error {
	if d == m.last {
		m.repeats++
		return nil
	}
	if m.last, m.repeats = d, 1; !m.overlay.isMapped() {
		return nil
	}
	return m.liftOverlay()
}

func (m *Memory) deservesOverlay() bool {
	return m.repeats >= overlayAfter && !m.overlay.isMapped() && len(m.last.runs) > 0
}

// mapOverlay makes an overlay of the last delta, unless it is too large or the system has no
// file to spare. Nothing is taken from the memory itself, where a call has been.
func (m *Memory) mapOverlay() error {
	m.repeats = 0 // so that a delta which gets none is not weighed after every call
	pages, size := m.last.pages()
	if len(pages) > mostOverlaySpans || size > keepLimit {
		return nil
	}
	file, data, err := newImageFile(m.image.with(m.last, pages, size))
	if err != nil {
		return nil
	}
	defer file.close()
	m.overlay = overlay{pages, data}
	offset := 0
	for _, s := range pages {
		if err := file.mapOver(m.space[s.start:s.end], offset); err != nil {
			return err
		}
		offset += s.end - s.start
	}
	return m.dropAll()
}

// liftOverlay leaves the memory equal to its image.
func (m *Memory) liftOverlay() error {
	if err := mapZeros(m.space); err != nil {
		return err
	}
	m.overlay.free()
	m.forgetPages()
	return m.Adopt(m.image)
}

func (o *overlay) free() {
	if o.isMapped() {
		release(o.data)
	}
	*o = overlay{}
}

// revert copies back the written pages that the overlay covers.
func (o *overlay) revert(space []byte, written []span) {
	data := o.data
	for _, p := range o.pages {
		for len(written) > 0 && written[0].end <= p.start {
			written = written[1:]
		}
		for i := 0; i < len(written) && written[i].start < p.end; i++ {
			start := max(written[i].start, p.start)
			copy(space[start:min(written[i].end, p.end)], data[start-p.start:])
		}
		data = data[p.end-p.start:]
	}
}

// pages returns the whole pages that d touches, and their size.
func (d *Delta) pages() (pages []span, size int) {
	page, done := os.Getpagesize(), 0
	for _, run := range d.runs {
		if s := (span{max(run.start/page*page, done), (run.end + page - 1) / page * page}); s.start < s.end {
			pages, size, done = extend(pages, s), size+s.end-s.start, s.end
		}
	}
	return pages, size
}

// with returns d's pages, end to end, as they are when d is applied to the image.
func (i *Image) with(d *Delta, pages []span, size int) []byte {
	contents := make([]byte, size)
	rest, runs, data := contents, d.runs, d.data
	for _, p := range pages {
		copy(rest[:p.end-p.start], i.data[min(p.start, len(i.data)):])
		for ; len(runs) > 0 && runs[0].start < p.end; runs = runs[1:] {
			data = data[copy(rest[runs[0].start-p.start:runs[0].end-p.start], data):]
		}
		rest = rest[p.end-p.start:]
	}
	return contents
}
