package sandbox

import (
	"bytes"
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/tetratelabs/wazero/sys"

	"github.com/promptcell/promptcell/sandbox/internal/wasi"
)

const (
	// maxTransfer is the most bytes that a guest's i32 can count.
	maxTransfer = 1<<31 - 2
	// workPerCheck is how many bytes host functions handle between checkpoints.
	workPerCheck = 256 * kib
)

// step is the host's side of one entry into a guest: its initialisation, a
// setup, or the call itself. Nothing in it outlives the step.
type step struct {
	request Call
	limits  Limits
	system  wasi.System
	pending []byte // what the native read copies
	output  []byte
	log     []byte
	logCut  bool
	vars    variables
	work    int
	stack   int64 // granted beyond the first step
	needed  int64 // the memory that it starts with, if that is over the limit

	errorBlock uint64 // from Extism's error_set
	errorText  []byte

	initialising bool
	outOfMemory  bool  // a failure from here on is the memory limit's
	failed       error // why a host function ended the step
}

// buffered returns the bytes that the host holds for the step.
func (s *step) buffered() int64 { return int64(cap(s.output) + cap(s.log) + s.vars.size) }

// call takes the run from start to end.
func (r *run) call(m *Module, call *Call) error {
	if err := r.enter(m, true); err != nil {
		return err
	}
	if r.code == nil {
		if err := r.aside(forever, func() error { return r.awaitCode(m.origin) }); err != nil {
			return err
		}
	}
	if err := r.acquireSlot(); err != nil {
		return err
	}
	if err := r.takeInstance(m, m.memoryNeeded(call)); err != nil {
		return err
	}
	from, err := r.stateOf(m)
	if err != nil {
		return err
	}
	return r.execute(from, call)
}

// memoryNeeded returns the greatest memory limit among a call and its setups.
func (m *Module) memoryNeeded(call *Call) int64 {
	if m.parent == nil {
		return max(call.Limits.Memory, m.limits.Memory)
	}
	return max(m.setup.Limits.Memory, m.parent.memoryNeeded(call))
}

// execute restores the instance and runs one export.
func (r *run) execute(from *state, call *Call) error {
	r.begin(from, call)
	size := int64(from.memory.Size())
	if size > r.limits.Memory {
		r.needed = size
		return memoryLimit(r.limits)
	}
	if size > smallCall {
		if err := r.hold(r.instance.overhead() + size); err != nil {
			return err
		}
	}
	if err := r.restore(from); err != nil {
		return err
	}
	return r.runExport()
}

func (r *run) begin(from *state, call *Call) {
	r.step = step{
		request: *call,
		limits:  call.Limits,
		system:  wasi.System{Host: r, Now: call.Now, Seed: call.Seed, Uptime: from.uptime},
		pending: call.Input,
		vars:    from.vars,
	}
}

func (r *run) runExport() error {
	status, err := r.instance.guest.call(r.request.Export, r.request.Input)
	if err != nil {
		return r.explain(err)
	}
	if words := r.instance.guest.complaint(status); status != 0 || words != nil {
		e := failure(ErrTrap, "%s returned %d", r.request.Export, int32(status))
		if status == 0 {
			e.Detail = r.request.Export + " reported an error"
		}
		if r.outOfMemory {
			e = memoryLimit(r.limits)
		}
		e.Guest = guestWords(words)
		return e
	}
	return nil
}

// explain turns the engine's account of a step that did not return into ours.
func (r *run) explain(err error) error {
	r.instance.tainted = true
	switch {
	case r.outOfMemory && (r.failed == nil || errors.Is(r.failed, ErrTrap)):
		return memoryLimit(r.limits)
	case r.failed != nil:
		return r.failed
	}
	// The rest is a stack trace with the guest's own function names.
	trap, _, _ := strings.Cut(err.Error(), "\n")
	if _, kind, found := strings.Cut(trap, "wasm error: "); found {
		trap = kind
	}
	if trap == "stack overflow" {
		return &Error{Kind: ErrStackLimit}
	}
	return &Error{Kind: ErrTrap, Detail: trap}
}

func memoryLimit(l Limits) *Error { return failure(ErrMemoryLimit, "%s", formatSize(l.Memory)) }

func (r *run) result(err error) Result {
	result := Result{Log: r.log, LogCut: r.logCut, Elapsed: r.rt.now() - r.started}
	if r.instance != nil {
		result.Memory = cmp.Or(r.needed, min(r.instance.memorySize(), r.limits.Memory))
	}
	if err == nil {
		result.Output = r.output
	}
	return result
}

// abortOn ends the step from inside a host function, unless err is nil.
func (r *run) abortOn(err error) {
	if err != nil {
		r.failed = err
		panic(sys.NewExitError(1)) // which wazero passes on without a stack trace
	}
}

// Memory implements [wasi.Host].
func (r *run) Memory() []byte { return r.instance.main.Bytes() }

// Work implements [wasi.Host]. The guest's fuel pays for calling a host
// function, but not for the bytes that the function handles.
func (r *run) Work(bytes int) {
	if r.work += bytes; r.work >= workPerCheck {
		r.work = 0
		r.abortOn(r.checkpoint())
	}
}

// Print implements [wasi.Host].
func (r *run) Print(text []byte) {
	// Go's runtime says this even when it asked for so much that the request
	// never reached the allocator.
	if bytes.HasPrefix(text, []byte("runtime: out of memory")) {
		r.outOfMemory = true
	}
	if room := max(r.limits.Log-int64(len(r.log)), 0); int64(len(text)) > room {
		text, r.logCut = text[:room], true
	}
	r.log = append(r.log, text...)
}

// Slept implements [wasi.Host].
func (r *run) Slept(total time.Duration) {
	if total >= min(r.limits.Time, forever) {
		r.abortOn(r.timeLimit())
	}
}

// Exit implements [wasi.Host].
func (r *run) Exit(code uint32) {
	r.abortOn(failure(ErrTrap, "exit status %d", code))
}
