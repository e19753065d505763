package sandbox

import (
	"context"
	"errors"
	"sync"

	"github.com/promptcell/promptcell/sandbox/internal/compile"
	"github.com/promptcell/promptcell/sandbox/internal/memory"
)

const (
	// linkerSize and baseInstanceSize are about what wazero and the host keep
	// for the smallest module and for each of its instances.
	linkerSize       = 512 * kib
	baseInstanceSize = 96 * kib
)

// linker makes instances of one module in one convention.
type linker interface {
	instantiate(ctx context.Context, in *instance) (guest, error)
	close()
}

// code is a module that is compiled, initialised and ready to instantiate.
// It does not change once a program has it.
type code struct {
	surface
	artifact             *compile.Artifact
	linker               linker
	minMemory, maxMemory int
	instanceSize         int64

	image *memory.Image
	base  *state
	// reinitialise is set when initialisation does things that a snapshot
	// cannot hold, so that every instance has to go through it.
	reinitialise bool
}

func (c *code) close() {
	if c.linker != nil {
		c.linker.close()
	}
	if c.image != nil {
		c.image.Free()
	}
	_ = c.artifact.Close() // it has no files to fail on
}

// awaitCode has the run's program built, if it is not in memory. Building
// cannot be interrupted at every point, so another goroutine does it.
func (r *run) awaitCode(o *origin) error {
	if r.code != nil {
		return nil
	}
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	builder := r.rt.newRun(ctx, r.pool, forever)
	builder.task.Group = &r.pool.owner.starting
	r.rt.mu.Lock()
	builder.join()
	r.rt.unlock()
	_, err := await(r, func() (struct{}, error) {
		defer builder.finish()
		return struct{}{}, builder.build(o)
	})
	if err == nil {
		r.findCode()
	}
	return err
}

func (r *run) findCode() bool {
	r.rt.mu.Lock()
	defer r.rt.unlock()
	r.code = r.pool.program.code
	return r.code != nil
}

// build compiles and initialises the program, unless another run does it first.
func (r *run) build(o *origin) error {
	// The owner's turn comes first, so that no other owner waits for it.
	compiled := func() {}
	if !r.rt.compiler.Has(compile.Source(o.source)) {
		compiling := r.pool.owner.share.Load().compiling
		if err := acquire(r.ctx, compiling); err != nil {
			return err
		}
		endTurn := sync.OnceFunc(func() { <-compiling })
		defer endTurn()
		// A module that is slow to initialise must not hold up the next compile.
		compiled = func() { r.rt.compiles.Add(1); endTurn() }
	}
	if err := acquire(r.ctx, r.pool.program.building); err != nil {
		return err
	}
	defer func() { <-r.pool.program.building }()
	if r.findCode() {
		return nil
	}
	err := r.buildOnce(o, compiled)
	if errors.Is(err, errStubs) {
		r.rt.compiler.Discard(compile.Source(o.source))
		err = r.buildOnce(o, func() { r.rt.compiles.Add(1) })
	}
	return err
}

func acquire(ctx context.Context, semaphore chan struct{}) error {
	select {
	case semaphore <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *run) buildOnce(o *origin, compiled func()) error {
	artifact, err := r.rt.compiler.Get(r.ctx, compile.Source(o.source))
	if err != nil {
		return compileError(err)
	}
	compiled()
	r.code = &code{artifact: artifact}
	if err = r.link(o.limits); err == nil {
		err = r.snapshot(o)
	}
	r.releaseSlot()

	r.rt.mu.Lock()
	defer r.rt.unlock()
	r.publish(err == nil)
	return err
}

// publish gives the run's code to its program, or throws it away. The caller holds mu.
func (r *run) publish(ok bool) {
	r.charge(-r.held)
	if ok {
		p := r.pool.program
		p.code, p.size = r.code, r.code.footprint()
		r.rt.used += p.size
		r.rt.loaded++
		r.rt.makeRoom(0)
		return
	}
	if r.instance != nil {
		r.rt.discard(r.instance)
	}
	r.rt.trash = append(r.rt.trash, r.code.close)
	r.code, r.instance = nil, nil
}

func (c *code) footprint() int64 {
	size := c.artifact.Size + linkerSize
	if c.base != nil {
		size += int64(c.image.Resident()) + c.base.footprint()
	}
	return size
}

func (r *run) link(limits Limits) (err error) {
	c, info := r.code, &r.code.artifact.Info
	if c.surface, err = inspect(c.artifact); err != nil {
		return err
	}
	if info.Memory != nil {
		c.minMemory, c.maxMemory = int(info.Memory.Min)*pageSize, int(info.Memory.Max)*pageSize
	}
	if c.minMemory > wholePages(limits.Memory) {
		return refusedAtStart(memoryLimit(limits))
	}
	c.instanceSize = baseInstanceSize + heapFactor*int64(info.InstanceBytes)
	if err := r.aside(limits.Time, func() error { return r.hold(c.footprint()) }); err != nil {
		return err
	}
	link := linkNative
	if c.convention == Extism {
		link = linkExtism
	}
	if c.linker, err = link(c.artifact); err != nil {
		return failure(ErrRefused, "it cannot be linked: %s", quote(err.Error()))
	}
	return nil
}
