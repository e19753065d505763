package sandbox

import "slices"

// The methods in this file need Runtime.mu to be held.

// program is one digest, whether or not its code is in memory.
type program struct {
	entry    // listed while it has code and no users
	rt       *Runtime
	digest   [32]byte
	building chan struct{} // a semaphore
	code     *code
	pools    map[*pool]struct{}
	users    int
}

func (r *Runtime) program(digest [32]byte) *program {
	p := r.programs[digest]
	if p == nil {
		p = &program{rt: r, digest: digest, building: make(chan struct{}, 1), pools: map[*pool]struct{}{}}
		p.item = p
		r.programs[digest] = p
	}
	return p
}

func (p *program) evict() { p.unload() }

func (p *program) unload() {
	if p.code == nil {
		return
	}
	for pool := range p.pools {
		pool.empty()
	}
	p.rt.forget(&p.entry)
	p.rt.trash = append(p.rt.trash, p.code.close)
	p.code = nil
	p.rt.loaded--
}

// pool is what one owner has of one program.
type pool struct {
	owner   *Owner
	program *program
	modules int // loaded and not closed
	users   int
	idle    []*instance // the most recently used is last
	deltas  map[*delta]struct{}
}

func (o *Owner) pool(of *program) *pool {
	p := o.pools[of]
	if p == nil {
		p = &pool{owner: o, program: of, deltas: map[*delta]struct{}{}}
		o.pools[of] = p
		of.pools[p] = struct{}{}
	}
	return p
}

// pin keeps the pool open and its program's code in memory.
func (p *pool) pin() {
	p.users++
	p.program.users++
	p.owner.rt.idle.remove(&p.program.entry)
}

func (p *pool) unpin() {
	p.users--
	if p.program.users--; p.program.users == 0 && p.program.code != nil {
		p.owner.rt.idle.touch(&p.program.entry)
	}
	p.closeIfUnused()
}

func (p *pool) closeIfUnused() {
	if p.modules > 0 || p.users > 0 {
		return
	}
	p.empty()
	delete(p.owner.pools, p.program)
	delete(p.program.pools, p)
	if len(p.program.pools) == 0 {
		p.program.unload()
		delete(p.owner.rt.programs, p.program.digest)
	}
}

func (p *pool) empty() {
	for len(p.idle) > 0 {
		p.idle[len(p.idle)-1].evict()
	}
	for d := range p.deltas {
		d.evict()
	}
}

// take removes the warmest idle instance, if there is one. Its size stays
// counted against the budget.
func (p *pool) take() *instance {
	last := len(p.idle) - 1
	if last < 0 {
		return nil
	}
	in := p.idle[last]
	p.idle = slices.Delete(p.idle, last, last+1)
	p.owner.rt.idle.remove(&in.entry)
	in.leavePool()
	return in
}

func (p *pool) put(in *instance) {
	p.idle, p.owner.lastUsed = append(p.idle, in), in
	p.owner.rt.keep(&in.entry, in.footprint())
}

func (in *instance) evict() {
	rt := in.pool.owner.rt
	i := slices.Index(in.pool.idle, in)
	in.pool.idle = slices.Delete(in.pool.idle, i, i+1)
	in.leavePool()
	rt.forget(&in.entry)
	rt.discard(in)
}

func (r *Runtime) discard(in *instance) {
	r.instances--
	r.trash = append(r.trash, in.close)
}
