package sandbox

import "github.com/promptcell/promptcell/sandbox/internal/memory"

const (
	pageSize = 64 * kib
	// maxMemory is a page short of 4 GiB, a size that wazero takes for zero.
	maxMemory = 1<<32 - pageSize
)

// linear is a memory as wazero's allocator hook sees it.
//
// wazero cannot shrink a memory, but when it grows one it adopts whatever
// slice the hook returns. So to set any size, the host resizes the memory
// itself and then has wazero grow it by a page, which the hook takes as a
// request for the size already set.
type linear struct {
	*memory.Memory
	instance *instance
	known    int // the size that wazero has; -1 before instantiation
}

func (in *instance) newLinear(image *memory.Image, capacity, size int) (*linear, error) {
	m, err := in.pool.owner.rt.memory.New(image, capacity)
	if err != nil {
		return nil, noMemory(err)
	}
	if err := m.Resize(size); err != nil {
		m.Free()
		return nil, noMemory(err)
	}
	return &linear{Memory: m, instance: in, known: -1}, nil
}

func noMemory(err error) error {
	return failure(ErrOverloaded, "the system refused memory: %v", err)
}

// outOfStep reports whether wazero has yet to learn the memory's size.
func (l *linear) outOfStep() bool { return l.known >= 0 && l.known != len(l.Bytes()) }

// Reallocate implements wazero's LinearMemory.
func (l *linear) Reallocate(size uint64) []byte {
	if l.known >= 0 && !l.outOfStep() && !l.grow(int64(size)) {
		return nil
	}
	l.known = len(l.Bytes())
	return l.Bytes()
}

// Free implements wazero's LinearMemory. The instance frees its memories
// itself, when it knows that no call is using them.
func (*linear) Free() {}

// grow answers a guest's memory.grow. Only the call's own limit can make it
// fail in a way that the guest sees; a lack of budget ends the call instead,
// so that results do not depend on load.
func (l *linear) grow(size int64) bool {
	r := l.instance.run
	added := size - int64(l.known)
	if l.instance.memorySize()+added > r.limits.Memory || size > int64(l.Capacity()) {
		r.outOfMemory = true
		// A snapshot serves owners with other limits, so it must not depend on
		// these. Extism's kernel would go on with empty input.
		if r.initialising || l == l.instance.kernel {
			r.abortOn(memoryLimit(r.limits))
		}
		return false
	}
	r.grown += added
	r.abortOn(r.hold(r.held + added))
	if err := l.Resize(int(size)); err != nil {
		r.abortOn(noMemory(err))
	}
	return true
}

// wholePages rounds a limit down to a size that a memory can have.
func wholePages(limit int64) int { return int(min(max(limit, 0), maxMemory) / pageSize * pageSize) }
