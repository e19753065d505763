package sandbox

// delta is the state of a derived module, while the budget has room for it.
type delta struct {
	entry
	amongDeltas entry // its place in Runtime.deltas
	state       *state
	module      *Module
}

// stateOf returns the state that m's calls start from, running setups as needed.
func (r *run) stateOf(m *Module) (*state, error) {
	switch {
	case m.parent == nil:
		return r.code.base, nil
	case r.state != nil:
		return r.state, nil
	}
	r.rt.mu.Lock()
	kept := m.keptState()
	r.rt.unlock()
	if kept != nil {
		return kept, nil
	}
	return r.runSetup(m)
}

func (r *run) runSetup(m *Module) (*state, error) {
	if err := m.accepts(m.setup); err != nil {
		return nil, err
	}
	from, err := r.stateOf(m.parent)
	if err != nil {
		return nil, err
	}
	var after *state
	err = r.aside(m.setup.Limits.Time, func() (err error) {
		if err = r.execute(from, m.setup); err == nil {
			after, err = r.save(r.instance.main.Capture())
		}
		return err
	})
	// A tainted instance holds state that the delta lacks, and is the only one it fits.
	if err == nil && !r.instance.tainted {
		m.keepState(after)
	}
	return after, err
}

// keptState returns a derived module's state, or nil if its setup has to run.
// The caller holds mu.
func (m *Module) keptState() *state {
	if m.delta == nil {
		return nil
	}
	rt := m.pool.owner.rt
	rt.idle.touch(&m.delta.entry)
	rt.deltas.touch(&m.delta.amongDeltas)
	return m.delta.state
}

func (m *Module) keepState(s *state) {
	rt := m.pool.owner.rt
	rt.mu.Lock()
	defer rt.unlock()
	if m.delta != nil || m.closed {
		return
	}
	d := &delta{state: s, module: m}
	d.item, d.amongDeltas = d, entry{item: d, size: s.footprint()}
	m.delta, m.pool.deltas[d] = d, struct{}{}
	rt.keep(&d.entry, s.footprint())
	rt.deltas.touch(&d.amongDeltas)
	// Deltas are the cheapest thing to make again, so a sweep through many
	// must not push out all the code and instances.
	for rt.deltas.size > rt.budget/2 {
		rt.deltas.oldest.item.evict()
		rt.evictions++
	}
	rt.makeRoom(0)
}

func (d *delta) evict() {
	rt := d.module.pool.owner.rt
	d.module.delta = nil
	delete(d.module.pool.deltas, d)
	rt.deltas.remove(&d.amongDeltas)
	rt.forget(&d.entry)
}
