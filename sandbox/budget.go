package sandbox

import "slices"

const (
	// heapFactor is the cost of a byte on Go's heap, which by default grows to
	// twice what is live before it is collected.
	heapFactor = 2
	// maxMapped bounds instances and programs together. Each needs a few
	// mappings, of which Linux allows a process 65,530.
	maxMapped = 8192
	// smallGrowth is what a call may add to its instance without waiting for
	// its owner's large calls.
	smallGrowth = 1 * mib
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
	for r.idle.oldest != nil && (r.used+n > r.budget || r.instances+len(r.programs) > maxMapped && r.instances > 0) {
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

// ask grants n more bytes, fails, or queues r to be woken when a run ends.
func (r *run) ask(n int64) (granted bool, err error) {
	rt := r.rt
	rt.mu.Lock()
	defer rt.unlock()
	r.unstarve()
	if r.mayGrow(n) {
		if rt.makeRoom(n) {
			r.charge(n)
			return true, nil
		}
		if !r.reclaim(n) {
			return false, failure(ErrOverloaded, "the memory budget of %s is used up", formatSize(rt.budget))
		}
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

// mayGrow keeps an owner's large calls to about half the budget. If they all
// grew side by side they could use that up with none able to finish, so the
// last memory limit's worth is kept for one of them, the leader.
func (r *run) mayGrow(n int64) bool {
	o := r.pool.owner
	small := r.instance == nil || r.held+n <= r.heldAtStart+smallGrowth
	if small || o.held+n <= r.rt.budget/2-r.limits.Memory {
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
	held := map[*Owner]int64{}
	progress := false
	for other := range r.rt.runs {
		if other.held > 0 && other.stop.Load() != nil {
			return true
		}
		held[other.pool.owner] += other.weight()
		progress = progress || other != r && other.held > 0 && !other.starved
	}
	var victim *run
	for other := range r.rt.runs {
		if other.held > 0 && (victim == nil || outweighs(held, other, victim)) {
			victim = other
		}
	}
	if victim != nil && held[victim.pool.owner] > held[r.pool.owner]+n {
		victim.interrupt(failure(ErrOverloaded, "its memory was needed for another tenant's call"))
		return true
	}
	return progress
}

func outweighs(held map[*Owner]int64, a, b *run) bool {
	if a.pool.owner != b.pool.owner {
		return held[a.pool.owner] > held[b.pool.owner]
	}
	return a.weight() > b.weight()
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
		waiter.wake()
	}
}
