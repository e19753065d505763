package admit

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// The bits of an element segment's first field.
const (
	elementInactive    = 1
	elementNamesTable  = 2 // or, when inactive, is declarative
	elementExpressions = 4
)

const (
	dataActive = iota
	dataPassive
	dataActiveIndexed
)

const (
	pageBytes = 1 << 16
	// maxGap is the longest run of zeros that joins two data segments. Go's
	// linker splits its data at every short run.
	maxGap = 64
)

func (m *module) readElements(r *reader) {
	m.elements = r.count(limit{maxElemSegments, "element segments"})
	entries := limit{maxTableEntries, "entries in its element segments"}
	for range m.elements {
		w := m.out[sectionElement].add()
		flags, room := m.copyElementHeader(r, w)
		count := r.count(entries)
		if int64(count) > room { // wazero would silently leave out this segment and all later ones
			refuse("an element segment is out of bounds: it ends %d entries past its table", int64(count)-room)
		}
		m.elementEntries += count
		entries.check(uint64(m.elementEntries))
		w.u32(uint32(count))
		for range count {
			if flags&elementExpressions != 0 {
				m.copyConstant(r, w)
			} else {
				w.u32(m.readReference(r))
			}
		}
	}
}

// copyElementHeader also returns how many entries there is room for.
func (m *module) copyElementHeader(r *reader, w *writer) (flags uint32, room int64) {
	flags, room = r.index(2*elementExpressions, "kind of element segment"), math.MaxUint32
	w.u32(flags)
	if flags&elementInactive == 0 {
		var table uint32
		if flags&elementNamesTable != 0 {
			table = r.index(len(m.tables), "table")
			w.u32(table)
		} else if len(m.tables) == 0 {
			malformed("unknown table 0")
		}
		room = int64(m.tables[table]) - int64(peekOffset(*r))
		m.copyConstant(r, w)
	}
	switch {
	case flags&(elementInactive|elementNamesTable) == 0:
	case flags&elementExpressions != 0:
		w.raw(r.referenceType())
	case r.byte() == 0:
		w.raw(0)
	default:
		malformed("unknown kind of element")
	}
	return flags, room
}

// peekOffset returns where a segment starts, or 0 if an import decides that.
func peekOffset(r reader) uint32 {
	if r.byte() != opI32Const {
		return 0
	}
	return uint32(r.signed(32))
}

func dataLimit() limit { return limit{maxDataSegments, "data segments"} }

func (m *module) readDataCount(r *reader) {
	count := r.u32()
	dataLimit().check(uint64(count))
	m.hasDataCount, m.dataCount = true, int(count)
}

type dataSegment struct {
	Segment
	// offset is the constant expression; a passive segment has none.
	offset writer
}

// readData moves the active segments to the image. They stay when one of them
// cannot move, because the order in which they are written matters.
func (m *module) readData(r *reader) {
	m.dataRead = r.count(dataLimit())
	segments := make([]dataSegment, m.dataRead)
	movable := m.info.Memory != nil
	for i := range segments {
		segments[i] = m.readDataSegment(r)
		if offset := segments[i].offset; offset != nil && offset[0] != opI32Const {
			movable = false
		}
	}
	var moved []Segment
	out := &m.out[sectionData]
	for _, s := range segments {
		switch {
		case s.offset != nil && !movable:
			out.add().raw(dataActive).raw(s.offset...).sized(s.Bytes)
			continue
		case s.offset != nil:
			moved = append(moved, s.Segment)
			s.Bytes = nil // an active segment counts as dropped once it is written
		}
		if m.dataIsNamed {
			out.add().raw(dataPassive).sized(s.Bytes)
			m.info.PassiveBytes += len(s.Bytes)
		}
	}
	m.image = m.flatten(moved)
}

func (m *module) readDataSegment(r *reader) (s dataSegment) {
	kind := r.index(dataActiveIndexed+1, "kind of data segment")
	if kind != dataPassive {
		var memory uint32
		if kind == dataActiveIndexed {
			memory = r.u32()
		}
		m.checkMemory(memory)
		s.Offset = peekOffset(*r)
		m.copyConstant(r, &s.offset)
	}
	s.Bytes = r.bytes(r.u32())
	return s
}

func (s Segment) end() uint64 { return uint64(s.Offset) + uint64(len(s.Bytes)) }

// flatten returns few segments that leave a new memory as the given ones would.
func (m *module) flatten(segments []Segment) []Segment {
	segments = slices.DeleteFunc(segments, func(s Segment) bool {
		if size := uint64(m.info.Memory.Min) * pageBytes; s.end() > size {
			refuse("a data segment is out of bounds: it ends at byte %d of a memory of %d", s.end(), size)
		}
		return len(s.Bytes) == 0
	})
	runs := covering(segments)
	for _, s := range segments {
		run := runs[sort.Search(len(runs), func(i int) bool { return runs[i].Offset > s.Offset })-1]
		copy(run.Bytes[s.Offset-run.Offset:], s.Bytes)
	}
	return runs
}

// covering returns zeroed segments, in order, that cover the given ones.
func covering(segments []Segment) (runs []Segment) {
	sorted := slices.Clone(segments)
	slices.SortFunc(sorted, func(a, b Segment) int { return cmp.Compare(a.Offset, b.Offset) })
	for i := 0; i < len(sorted); {
		from, to := sorted[i].Offset, sorted[i].end()
		for ; i < len(sorted) && uint64(sorted[i].Offset) <= to+maxGap; i++ {
			to = max(to, sorted[i].end())
		}
		runs = append(runs, Segment{Offset: from, Bytes: make([]byte, to-uint64(from))})
	}
	return runs
}
