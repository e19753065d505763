// Package memory provides linear memories that never move and that return to
// a snapshot cheaply.
//
// Where the kernel can say which pages of a private mapping were written, a
// memory maps its image and only those pages are copied back. Elsewhere every
// page counts as written.
package memory

import "bytes"

const (
	// keepLimit is the most written memory that stays resident between calls.
	// Copying a page back is several times cheaper than faulting it in again.
	keepLimit = 16 << 20
	// Written pages that later calls leave alone are copied for nothing. A set
	// above auditAlways is searched for them after every call, and one above
	// auditSometimes after every auditPeriod calls.
	auditAlways    = 1 << 20
	auditSometimes = 192 << 10
	auditPeriod    = 32
	// block is the unit of those searches. It divides every system's page size.
	block = 4096
)

// span is a range of bytes.
type span struct{ start, end int }

// Memory is one instance's linear memory. It is not safe for concurrent use.
type Memory struct {
	space []byte // the whole reservation
	image *Image
	pages *tracker // nil where every page counts as written
	size  int
	reach int // the greatest size since pages were last dropped

	written  []span // in order; all that may differ from the image and overlay
	surveyed bool   // written is up to date
	wiped    bool   // since it settled, all of written was reverted
	private  int    // bytes in written
	shared   int    // bytes of the image that are mapped
	faults   int64  // the process's page faults before written was found, or 0
	settles  int

	last    *Delta // of the last Restore
	repeats int    // how many in a row were to it
	overlay overlay
}

// New reserves capacity bytes of address space, which start as a copy of image.
func (s *System) New(image *Image, capacity int) (*Memory, error) {
	space, err := reserve(max(capacity, len(image.data), block))
	if err != nil {
		return nil, err
	}
	m := &Memory{space: space, pages: s.pages}
	if err := m.Adopt(image); err != nil {
		m.Free()
		return nil, err
	}
	return m, nil
}

// Adopt makes image what the next Restore goes back to. The memory must have no overlay.
func (m *Memory) Adopt(image *Image) error {
	m.image, m.surveyed, m.faults = image, false, 0
	if m.pages == nil || len(image.data) == 0 {
		return nil
	}
	return image.file.mapOver(m.space[:len(image.data)], 0)
}

// Bytes returns the memory's contents.
func (m *Memory) Bytes() []byte { return m.space[:m.size:m.size] }

// Capacity returns the greatest size that the memory can have.
func (m *Memory) Capacity() int { return len(m.space) }

// Resize sets the size, which must not exceed the capacity. What shrinking
// hides is cleared only by Restore.
func (m *Memory) Resize(size int) error {
	if size > m.reach {
		if err := commit(m.space[m.reach:size]); err != nil {
			return err
		}
		m.reach = size
	}
	m.size, m.surveyed = size, false
	return nil
}

// Resident returns how much the memory added to the process's resident size
// when it was last surveyed. The system counts a page of the image once for
// each memory that maps it, so this does too.
func (m *Memory) Resident() int { return m.private + m.shared + len(m.overlay.data) }

// Written returns the part of Resident that the memory shares with no other.
func (m *Memory) Written() int { return m.private }

// Survey finds the pages that have been written.
func (m *Memory) Survey() {
	if m.pages == nil || !m.pages.update(m) {
		m.written = append(m.written[:0], span{0, m.reach})
		m.private, m.shared = m.reach, 0
	}
}

// Settle follows a call. It gives back the pages that are not worth keeping.
// The contents are then undefined until Restore.
func (m *Memory) Settle() error {
	m.Survey()
	m.surveyed, m.wiped = true, false
	m.settles++
	if m.pages == nil {
		return m.dropGrowth()
	}
	if m.private > keepLimit || m.mostlyUnused() {
		return m.dropAll()
	}
	if m.deservesOverlay() {
		return m.mapOverlay()
	}
	return nil
}

func (m *Memory) dropAll() error {
	defer m.forgetPages()
	return drop(m.space[:m.reach])
}

func (m *Memory) forgetPages() { m.written, m.private, m.shared, m.reach = m.written[:0], 0, 0, 0 }

// dropGrowth keeps one large call from making every later copy large.
func (m *Memory) dropGrowth() error {
	if m.reach <= m.image.size+auditAlways {
		return nil
	}
	err := drop(m.space[m.image.size:m.reach])
	m.reach = m.image.size
	m.Survey()
	return err
}

func (m *Memory) mostlyUnused() bool {
	if m.private <= auditSometimes || m.private <= auditAlways && m.settles%auditPeriod != 0 {
		return false
	}
	unused := 0
	for _, s := range m.written {
		for at := s.start; at < s.end; at += block {
			if m.unchanged(at, block) {
				unused += block
			}
		}
	}
	return unused > m.private/2
}

// unchanged reports whether n bytes within one block equal the image's.
func (m *Memory) unchanged(at, n int) bool {
	if at < len(m.image.data) {
		return bytes.Equal(m.space[at:at+n], m.image.data[at:at+n])
	}
	return isZero(m.space[at : at+n])
}

func isZero(b []byte) bool {
	return b[0] == 0 && bytes.Equal(b[1:], b[:len(b)-1])
}

// Wipe may follow Settle. It does the part of the next Restore that is the same for every delta.
func (m *Memory) Wipe() {
	m.revertExcept(m.overlay.pages)
	m.overlay.revert(m.space, m.written)
	m.wiped = true
}

// Restore makes the memory equal to its image with d applied. After an error here or in
// Settle, the memory can only be freed.
func (m *Memory) Restore(d *Delta) error {
	if err := m.turnTo(d); err != nil {
		return err
	}
	surveyed := m.surveyed && (m.pages != nil || d.size <= m.reach)
	if err := m.Resize(d.size); err != nil {
		return err
	}
	if !surveyed {
		m.Survey()
	}
	wiped := surveyed && m.wiped
	if m.overlay.isMapped() {
		if !wiped {
			m.Wipe()
		}
		return nil
	}
	if !wiped {
		m.revertExcept(d.runs)
	}
	data := d.data
	for _, run := range d.runs {
		data = data[copy(m.space[run.start:run.end], data):]
	}
	return nil
}

// revertExcept reverts what was written, less the runs about to be overwritten.
func (m *Memory) revertExcept(runs []span) {
	for _, s := range m.written {
		for len(runs) > 0 && runs[0].start < s.end {
			m.revert(s.start, runs[0].start)
			s.start = max(s.start, runs[0].end)
			if runs[0].end > s.end {
				break
			}
			runs = runs[1:]
		}
		m.revert(s.start, s.end)
	}
}

func (m *Memory) revert(start, end int) {
	if start < end && start < len(m.image.data) {
		start += copy(m.space[start:end], m.image.data[start:])
	}
	if start < end {
		clear(m.space[start:end])
	}
}

// Free gives back the address space. The memory must not be used again.
func (m *Memory) Free() {
	release(m.space)
	m.overlay.free()
	*m = Memory{}
}
