package sandbox

import (
	"context"
	"sync"
	"time"

	"github.com/tetratelabs/wazero/experimental"

	"github.com/promptcell/promptcell/sandbox/internal/admit"
	"github.com/promptcell/promptcell/sandbox/internal/memory"
)

// guest is an instantiated module, as its convention drives it.
type guest interface {
	// call runs an export and leaves its output in the step.
	call(export string, input []byte) (status uint32, err error)
	// complaint returns what the guest said of a call that failed, or nil.
	complaint(status uint32) []byte
	// invoke runs a function that has no parameters.
	invoke(export string) (uint32, error)
	// dropStacks frees the call stacks that earlier calls left.
	dropStacks()
	close()
}

// instance is a guest with its memories. It serves one run at a time.
type instance struct {
	entry // listed while idle
	pool  *pool
	code  *code
	ctx   context.Context // leads host functions here
	run   *run
	guest guest
	// wiping is held while [Owner.Wipe] writes to the memory.
	wiping sync.Mutex

	limit   int64 // the greatest Limits.Memory that it has room for
	main    *linear
	kernel  *linear  // Extism's; otherwise nil
	globals []uint64 // being saved or restored
	stack   int64    // the deepest call stack that it still holds
	tainted bool     // it has state that restoring would not undo
}

type instanceKey struct{}

// state is all that a step starts from. It is never changed.
type state struct {
	memory  memory.Delta
	globals []uint64
	uptime  time.Duration
	vars    variables
}

func (s *state) footprint() int64 {
	const bookkeeping = 256
	return heapFactor * int64(bookkeeping+s.memory.Footprint()+8*len(s.globals)+s.vars.size)
}

// takeInstance gives the run an instance whose memory can reach limit.
func (r *run) takeInstance(m *Module, limit int64) error {
	// Address space is cheap, so one instance can serve calls with lower limits.
	limit = max(limit, DefaultLimits().Memory)
	if r.takeIdle(limit) {
		r.instance.awaitWipe()
		return nil
	}
	if r.code.reinitialise {
		return r.initialiseAgain(m.origin, limit)
	}
	// Waiting for room is on the call's own time.
	if err := r.holdInstance(r.code.image); err != nil {
		return err
	}
	return r.aside(m.startTime(), func() error { return r.instantiate(r.code.image, limit) })
}

func (r *run) takeIdle(limit int64) bool {
	r.rt.mu.Lock()
	defer r.rt.unlock()
	in := r.pool.take()
	if in == nil {
		return false
	}
	size := in.size
	r.rt.forget(&in.entry)
	if in.limit < limit {
		r.rt.discard(in)
		return false
	}
	r.charge(size)
	r.instance, in.run = in, r
	return true
}

func (r *run) holdInstance(image *memory.Image) error {
	return r.hold(r.held + r.code.instanceSize + int64(r.rt.memory.Upfront(image)))
}

// instantiate follows holdInstance. It gives the run a new instance, whose memory is a copy of image.
func (r *run) instantiate(image *memory.Image, limit int64) error {
	in := &instance{pool: r.pool, code: r.code, run: r, limit: limit}
	in.item, in.ctx = in, context.WithValue(context.Background(), instanceKey{}, in)
	if err := in.open(image); err != nil {
		in.close()
		return err
	}
	r.rt.mu.Lock()
	defer r.rt.unlock()
	r.rt.instances++
	r.instance = in
	return nil
}

func (in *instance) open(image *memory.Image) (err error) {
	capacity := min(in.code.maxMemory, wholePages(in.limit))
	if in.main, err = in.newLinear(image, capacity, in.code.minMemory); err != nil {
		return err
	}
	unclaimed := []*linear{in.main}
	if in.code.convention == Extism {
		if in.kernel, err = in.newLinear(&memory.Image{}, min(kernelSize+wholePages(in.limit), maxKernelSize), kernelSize); err != nil {
			return err
		}
		unclaimed = []*linear{in.kernel, in.main} // in the order of instantiation
	}
	allocator := experimental.MemoryAllocatorFunc(func(_, _ uint64) experimental.LinearMemory {
		next := unclaimed[0]
		unclaimed = unclaimed[1:]
		return next
	})
	in.guest, err = in.code.linker.instantiate(experimental.WithMemoryAllocator(in.ctx, allocator), in)
	if err != nil {
		return failure(ErrRefused, "it cannot be instantiated: %s", quote(err.Error()))
	}
	return nil
}

// restore puts the run's instance into a state.
func (r *run) restore(to *state) error {
	in := r.instance
	if err := in.main.Restore(&to.memory); err != nil {
		in.tainted = true
		return noMemory(err)
	}
	in.globals = to.globals
	if _, err := in.guest.invoke(admit.ExportRestore); err != nil {
		return r.explain(err)
	}
	if in.main.outOfStep() {
		in.tainted = true
		return failure(ErrTrap, "its memory could not be restored")
	}
	return nil
}

// save returns the instance's present state, given that of its memory.
func (r *run) save(contents memory.Delta) (*state, error) {
	in := r.instance
	in.globals = make([]uint64, in.code.artifact.Info.Slots)
	if _, err := in.guest.invoke(admit.ExportSave); err != nil {
		return nil, r.explain(err)
	}
	return &state{memory: contents, globals: in.globals, uptime: r.system.Uptime, vars: r.vars.frozen()}, nil
}

// settle follows a run, and reports whether the instance can serve another.
func (in *instance) settle() bool {
	in.run = nil
	// Only growing tells wazero of a new size, and a full memory cannot grow.
	stuck := in.main.known == in.code.maxMemory && in.code.base != nil && in.main.known != in.code.base.memory.Size()
	if in.tainted || stuck {
		return false
	}
	if in.stack > keptStack {
		in.guest.dropStacks()
		in.stack = 0
	}
	return in.main.Settle() == nil && (in.kernel == nil || in.kernel.Settle() == nil)
}

// written returns the bytes that the guest had written to when it was last surveyed.
func (in *instance) written() int64 {
	size := in.main.Written()
	if in.kernel != nil {
		size += in.kernel.Written()
	}
	return int64(size)
}

// survey finds what the guest has written to since the last one.
func (r *run) survey() {
	in := r.instance
	before := in.written()
	in.main.Survey()
	if in.kernel != nil {
		in.kernel.Survey()
	}
	r.touched += in.written() - before
}

func (in *instance) overhead() int64 { return in.code.instanceSize + stackCost*in.stack }

// footprint is what the instance held when it was last surveyed.
func (in *instance) footprint() int64 {
	size := in.overhead() + int64(in.main.Resident())
	if in.kernel != nil {
		size += int64(in.kernel.Resident())
	}
	return size
}

// memorySize is what counts against Limits.Memory. The kernel's first
// megabyte is the host's choice and so is left out.
func (in *instance) memorySize() int64 {
	size := len(in.main.Bytes())
	if in.kernel != nil {
		size += len(in.kernel.Bytes()) - kernelSize
	}
	return int64(size)
}

func (in *instance) close() {
	in.awaitWipe()
	if in.guest != nil {
		in.guest.close()
	}
	for _, l := range []*linear{in.main, in.kernel} {
		if l != nil {
			l.Memory.Free()
		}
	}
}
