package sandbox

// Wipe clears what the owner's last call left in its module's memory. The next call would
// do that first in any case: a caller that has sent its answer and has nothing else to do can
// call Wipe to take the work out of that call's time.
func (o *Owner) Wipe() {
	in := o.claimLastUsed()
	if in == nil {
		return
	}
	in.main.Wipe()
	in.wiping.Unlock()

	o.rt.mu.Lock()
	defer o.rt.unlock()
	in.pool.unpin()
	o.rt.busy.Done()
}

// claimLastUsed leaves the instance in its pool, so that a call which comes meanwhile waits
// a moment for it and does not make another.
func (o *Owner) claimLastUsed() *instance {
	o.rt.mu.Lock()
	defer o.rt.unlock()
	in := o.lastUsed
	if o.lastUsed = nil; in == nil || o.rt.closed {
		return nil
	}
	in.wiping.Lock()
	in.pool.pin()
	o.rt.busy.Add(1)
	return in
}

// leavePool stops a later Wipe from choosing the instance. The caller holds mu.
func (in *instance) leavePool() {
	if o := in.pool.owner; o.lastUsed == in {
		o.lastUsed = nil
	}
}

// awaitWipe returns once no Wipe is at work on an instance that has left its pool.
func (in *instance) awaitWipe() {
	in.wiping.Lock()
	defer in.wiping.Unlock()
}
