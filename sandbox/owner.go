package sandbox

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/promptcell/promptcell/sandbox/internal/sched"
)

// Share bounds what one [Owner] has under way. A zero field means its default.
type Share struct {
	// Calls is how many calls may have started and not finished. They take
	// turns on the CPU. The default is 64, or four for each CPU if that is more.
	Calls int
	// Queue is how many more may wait to start; the next gets [ErrOverloaded].
	// The default is 1,024.
	Queue int
	// Compiles is how many modules may compile at once. The default is 1.
	Compiles int
}

// Owner is one tenant of a [Runtime]. Owners share compiled code and the
// snapshot taken before any call, and never an instance.
type Owner struct {
	rt    *Runtime
	share atomic.Pointer[share]
	group sched.Group
	// starting is the account of its modules' first initialisation. Other owners may be
	// waiting for that, and among the calls it would yield to every shorter one.
	starting sched.Group
	lookups  atomic.Int64 // Lookup functions that have not returned, plus their inputs in MiB

	closed   bool
	pools    map[*program]*pool
	seated   int
	seatless []*run    // in order of arrival
	held     int64     // by its runs
	leader   *run      // see mayGrow
	lastUsed *instance // idle, and not yet wiped
}

type share struct {
	Share
	compiling chan struct{} // a semaphore
}

// NewOwner returns an Owner with this share.
func (r *Runtime) NewOwner(s Share) *Owner {
	o := &Owner{rt: r, pools: map[*program]*pool{}}
	o.SetShare(s)
	return o
}

// SetShare changes the owner's share. What is under way or waiting goes on.
func (o *Owner) SetShare(s Share) {
	next := &share{
		Calls:    cmp.Or(max(s.Calls, 0), max(64, 4*runtime.GOMAXPROCS(0))),
		Queue:    cmp.Or(max(s.Queue, 0), 1024),
		Compiles: max(s.Compiles, 1),
	}
	o.rt.mu.Lock()
	defer o.rt.unlock()
	if old := o.share.Load(); old != nil && old.Compiles == next.Compiles {
		next.compiling = old.compiling
	} else {
		next.compiling = make(chan struct{}, next.Compiles)
	}
	o.share.Store(next)
	o.fillSeats()
}

// Close closes all the owner's modules. Calls in flight finish.
func (o *Owner) Close() {
	o.rt.mu.Lock()
	defer o.rt.unlock()
	o.closed = true
	for _, p := range o.pools {
		p.modules = 0
		p.closeIfUnused()
	}
}

// Source is a module's code.
type Source struct {
	// Digest is the SHA-256 of the code, by which owners share it.
	Digest [32]byte
	// Bytes returns the code. It is called only when the cache lacks it, which
	// can be at any time until the module is closed.
	Bytes func() ([]byte, error)
	// Trusted allows compiling in this process, without a cap.
	Trusted bool
}

// Load compiles a module, initialises it under the limits and snapshots it,
// unless another load has done so already. A module that cannot be served
// gives an error that matches [ErrRefused].
func (o *Owner) Load(ctx context.Context, source Source, limits Limits) (*Module, error) {
	m := &Module{origin: &origin{source: source, limits: limits.orDefaults()}}
	if err := o.register(m); err != nil {
		return nil, err
	}
	c, err := m.load(ctx)
	if err == nil && int64(c.base.memory.Size()) > m.limits.Memory {
		err = refusedAtStart(memoryLimit(m.limits))
	}
	if err != nil {
		m.Close()
		return nil, err
	}
	m.surface = c.surface
	return m, nil
}

func (o *Owner) register(m *Module) error {
	o.rt.mu.Lock()
	defer o.rt.unlock()
	if o.closed || o.rt.closed {
		return &Error{Kind: ErrClosed}
	}
	m.pool = o.pool(o.rt.program(m.source.Digest))
	m.pool.modules++
	return nil
}

// seat starts r or queues it. The caller holds mu.
func (o *Owner) seat(r *run) error {
	switch {
	case o.seated < o.share.Load().Calls:
		o.seated++
		r.seated = true
	case len(o.seatless) < o.share.Load().Queue:
		o.seatless = append(o.seatless, r)
		o.rt.seatless++
	default:
		return failure(ErrOverloaded, "%d calls are running and %d are waiting", o.seated, len(o.seatless))
	}
	return nil
}

// unseat passes on r's seat, or takes r out of the queue. The caller holds mu.
func (o *Owner) unseat(r *run) {
	switch i := slices.Index(o.seatless, r); {
	case i >= 0:
		o.seatless = slices.Delete(o.seatless, i, i+1)
		o.rt.seatless--
	case r.seated:
		o.seated--
		o.fillSeats()
	}
}

// fillSeats starts as many of those who wait as the share allows. The caller holds mu.
func (o *Owner) fillSeats() {
	for len(o.seatless) > 0 && o.seated < o.share.Load().Calls {
		next := o.seatless[0]
		o.seated++
		o.seatless = o.seatless[1:]
		o.rt.seatless--
		next.seated = true
		next.wake()
	}
}
