// Package sandbox runs WebAssembly modules under limits: bytes in, bytes out.
//
// A module is checked, rewritten and compiled once, initialised once, and
// snapshotted. Every call starts from that snapshot, so nothing survives a
// call, and a result depends only on the module and the [Call]. The worst that
// a module can do is fail its own call.
//
// A [Runtime] has one memory budget and one set of CPU slots, which it shares
// between [Owner]s. All methods are safe for concurrent use.
package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/promptcell/promptcell/sandbox/internal/compile"
	"github.com/promptcell/promptcell/sandbox/internal/memory"
	"github.com/promptcell/promptcell/sandbox/internal/sched"
)

const defaultBudget = 384 * mib

// ServeCompiler lets a program be its own compiler process. Call it first in
// main: in a process that was started to compile a module it does so and
// exits, and in any other it returns at once.
func ServeCompiler() { compile.Serve() }

// Options configure a [Runtime].
type Options struct {
	// CacheDir keeps compiled code between runs. It defaults to a folder in the
	// user's cache.
	CacheDir string
	// Compiler names a program that calls [ServeCompiler]. It defaults to this
	// program if it made that call. With neither, only trusted modules load.
	Compiler string
	// MemoryBudget bounds compiled code, snapshots and instances together.
	// Zero means 384 MiB.
	MemoryBudget int64
}

// Runtime holds compiled modules and their instances.
type Runtime struct {
	compiler *compile.Cache
	memory   *memory.System
	slots    *sched.Scheduler
	poller   *sched.Poller
	epoch    time.Time // readings of the monotonic clock count from here
	budget   int64
	spare    sync.Pool      // of *run
	busy     sync.WaitGroup // counts runs
	compiles atomic.Int64

	// mu guards these fields, and the mutable ones of every Owner, Module,
	// pool and program. Release it with unlock.
	mu        sync.Mutex
	closed    bool
	programs  map[[32]byte]*program
	runs      map[*run]struct{}
	idle      lru // all that can be evicted
	deltas    lru // the deltas among them
	used      int64
	starved   []*run // waiting for memory
	seatless  int    // runs waiting for a seat
	instances int
	loaded    int // programs that have code
	evictions int64
	trash     []func() // slow work for unlock
}

// New returns a Runtime. Close it when done.
func New(options Options) (*Runtime, error) {
	if options.MemoryBudget < 0 {
		return nil, fmt.Errorf("the memory budget is negative: %d", options.MemoryBudget)
	}
	poller, err := sched.NewPoller()
	if err != nil {
		return nil, fmt.Errorf("starting the sandbox: %w", err)
	}
	compiler, err := compile.New(compile.Options{Dir: options.CacheDir, Program: options.Compiler})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting the sandbox: %w", err), poller.Close())
	}
	return &Runtime{
		compiler: compiler,
		memory:   memory.Open(),
		slots:    sched.New(runtime.GOMAXPROCS(0)),
		poller:   poller,
		epoch:    time.Now(),
		budget:   cmp.Or(options.MemoryBudget, defaultBudget),
		programs: map[[32]byte]*program{},
		runs:     map[*run]struct{}{},
	}, nil
}

// Close ends the calls in flight with [ErrClosed] and frees everything.
func (r *Runtime) Close() error {
	r.mu.Lock()
	if r.closed {
		r.unlock()
		return nil
	}
	r.closed = true
	for active := range r.runs {
		active.interrupt(&Error{Kind: ErrClosed})
	}
	r.unlock()
	r.busy.Wait()

	r.mu.Lock()
	for _, p := range r.programs {
		p.unload()
	}
	r.unlock()
	r.memory.Close()
	return errors.Join(r.compiler.Close(), r.poller.Close())
}

// CacheError says why compiled code is kept in a temporary folder instead of
// the cache folder, or returns nil.
func (r *Runtime) CacheError() error { return r.compiler.FolderError() }

// Stats describe a [Runtime] at one moment.
type Stats struct {
	// Memory is the part of the budget that is in use, in bytes.
	Memory int64
	// Instances counts those idle and those in use.
	Instances int
	// Running counts the calls that have a CPU slot, and Queued those that
	// wait for a slot, for memory or for their owner's share.
	Running, Queued int
	// Evictions counts what was dropped to keep to the budget.
	Evictions int64
	// Compiles counts the modules that were compiled, not found in the cache.
	Compiles int64
}

// Stats returns the current figures.
func (r *Runtime) Stats() Stats {
	running, queued := r.slots.Load()
	r.mu.Lock()
	defer r.unlock()
	return Stats{
		Memory: r.used, Instances: r.instances,
		Running: running, Queued: queued + r.seatless + len(r.starved),
		Evictions: r.evictions, Compiles: r.compiles.Load(),
	}
}

// unlock releases mu, and then frees what was discarded under it.
func (r *Runtime) unlock() {
	trash := r.trash
	r.trash = nil
	r.mu.Unlock()
	for _, free := range trash {
		free()
	}
}

func (r *Runtime) now() time.Duration { return time.Since(r.epoch) }
