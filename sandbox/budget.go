package sandbox

import (
	"cmp"
	"slices"
)

const (
	// heapFactor is the cost of a byte on Go's heap, which by default grows to
	// twice what is live before it is collected.
	heapFactor = 2
	// maxMapped bounds instances and programs together. Each needs a few
	// mappings, of which Linux allows a process 65,530.
	maxMapped = 8192
	// smallCall is the most that a call holds and still counts as small. One
	// that has also neither grown nor filled more than slightGrowth never
	// waits for its owner's other calls.
	smallCall    = 16 * mib
	slightGrowth = 1 * mib
)

// keep adds an entry to the budget. The caller holds mu, and makes room.
func (r *Runtime) keep(e *entry, size int64) {
	e.size = size
	r.used += size
	r.idle.touch(e)
}

// forget takes an entry out of the budget. The caller holds mu.
func (r *Runtime) forget(e *entry) {
	r.idle.remove(e)
	r.used -= e.size
	e.size = 0
}

// makeRoom evicts until n more bytes fit, and reports whether they do. It
// evicts nothing for a request that cannot fit. The caller holds mu.
func (r *Runtime) makeRoom(n int64) bool {
	if n > 0 && r.used-r.idle.size+n > r.budget {
		return false
	}
	for r.idle.oldest != nil && (r.used+n > r.budget || r.instances+r.loaded > maxMapped) {
		r.idle.oldest.item.evict()
		r.evictions++
	}
	return true
}

// hold raises the run's part of the budget to total. If it has to wait, it
// does so without its CPU slot.
func (r *run) hold(total int64) error {
	if total <= r.held {
		return nil
	}
	granted, err := r.ask(total - r.held)
	if granted || err != nil {
		return err
	}
	hadSlot := r.hasSlot
	err = r.owe()
	r.releaseSlot()
	for !granted && err == nil {
		if err = r.wait("memory"); err == nil {
			granted, err = r.ask(total - r.held)
		}
	}
	if err != nil || !hadSlot {
		return err
	}
	return r.acquireSlot()
}

// owe precedes a wait for memory. A guest touches pages before it is asked to
// pay for them, and keeps them while it waits. Once waiting calls have a quarter
// of the budget in such pages, an owner's next one fails, which frees its own.
func (r *run) owe() error {
	if r.instance == nil {
		return nil
	}
	r.survey()
	unpaid := r.instance.overhead() + r.instance.written() + r.buffered() - r.held
	if unpaid <= 0 {
		return nil
	}
	r.rt.mu.Lock()
	defer r.rt.unlock()
	total, ownerOwes := unpaid, false
	for other := range r.rt.runs {
		total += other.unpaid
		ownerOwes = ownerOwes || other.unpaid > 0 && other.pool.owner == r.pool.owner
	}
	if ownerOwes && total > r.rt.budget/4 {
		return r.rt.budgetUsedUp()
	}
	r.unpaid = unpaid
	return nil
}

func (r *Runtime) budgetUsedUp() error {
	return failure(ErrOverloaded, "the memory budget of %s is used up", formatSize(r.budget))
}

// holdResident charges the pages that the guest touches without growing. A
// small memory is surveyed as it runs. A large one is charged in full, since
// it would be slow to survey and can be touched faster than that. Extra is for
// a buffer that the host is about to make.
func (r *run) holdResident(extra int64) error {
	in := r.instance
	if size := in.memorySize(); size > smallCall {
		return r.hold(max(in.footprint(), in.overhead()+size) + r.buffered() + extra)
	}
	r.survey()
	return r.hold(in.footprint() + r.buffered() + extra)
}

// ask grants n more bytes, fails, or queues r to be woken when a run ends.
func (r *run) ask(n int64) (granted bool, err error) {
	rt := r.rt
	rt.mu.Lock()
	defer rt.unlock()
	r.unstarve()
	switch {
	case !r.mayGrow(n):
		// The leader may be waiting for r to finish, and must learn that it will not.
		r.pool.owner.leader.wake()
	case rt.makeRoom(n):
		r.charge(n)
		r.unpaid = 0
		return true, nil
	case !r.reclaim(n):
		return false, rt.budgetUsedUp()
	}
	r.starved = true
	rt.starved = append(rt.starved, r)
	return false, nil
}

func (r *run) charge(n int64) {
	r.held += n
	r.pool.owner.held += n
	r.rt.used += n
}

func (r *run) unstarve() {
	if r.starved {
		r.starved = false
		i := slices.Index(r.rt.starved, r)
		r.rt.starved = slices.Delete(r.rt.starved, i, i+1)
	}
}

// mayGrow keeps an owner's calls to about half the budget. If large ones all
// grew side by side they could use that up with none able to finish, so the
// last part is kept for smaller calls and for one large one, the leader.
func (r *run) mayGrow(n int64) bool {
	o, half := r.pool.owner, r.rt.budget/2
	small := r.held+n <= smallCall
	switch {
	case r.instance == nil,
		small && max(r.grown, r.touched+r.buffered()) <= min(slightGrowth, half/2/int64(o.share.Load().Calls)),
		small && o.held+n <= half,
		o.held+n <= half-min(r.limits.Memory, half/2):
		return true
	}
	if o.leader == nil {
		o.leader = r
	}
	return o.leader == r
}

// reclaim is called when n bytes do not fit beside the calls in flight, and
// reports whether waiting can help. If another owner holds more than r's
// would, that owner loses its largest call.
func (r *run) reclaim(n int64) bool {
	if r.weight()+n > r.rt.budget {
		return false
	}
	weights := map[*Owner]int64{}
	var others []*run
	for other := range r.rt.runs {
		weights[other.pool.owner] += other.weight()
		if other != r && other.held > 0 {
			others = append(others, other)
		}
	}
	if len(others) == 0 {
		return false
	}
	if slices.ContainsFunc(others, func(other *run) bool { return other.stop.Load() != nil }) {
		return true
	}
	victim := slices.MaxFunc(others, func(a, b *run) int {
		return cmp.Or(cmp.Compare(weights[a.pool.owner], weights[b.pool.owner]), cmp.Compare(a.weight(), b.weight()))
	})
	// The code that r runs is not held against it: no call can do without.
	mine := weights[r.pool.owner] - r.weight() + r.held
	if victim.pool.owner != r.pool.owner && weights[victim.pool.owner] > mine+n {
		victim.interrupt(failure(ErrOverloaded, "its memory was needed for another tenant's call"))
		return true
	}
	return slices.ContainsFunc(others, func(other *run) bool { return !other.starved })
}

// weight is what r keeps in memory, with its part of the code that it pins.
func (r *run) weight() int64 {
	return r.held + r.pool.program.size/int64(r.pool.program.users)
}

// releaseMemory returns r's part of the budget. The caller holds mu.
func (r *run) releaseMemory() {
	r.unstarve()
	r.charge(-r.held)
	if r.pool.owner.leader == r {
		r.pool.owner.leader = nil
	}
	for _, waiter := range r.rt.starved {
		waiter.starved = false
		waiter.wake()
	}
	r.rt.starved = nil
}
