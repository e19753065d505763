package sandbox

import (
	"context"
	"errors"
	"math"
	"sync/atomic"
	"time"

	"github.com/promptcell/promptcell/sandbox/internal/sched"
)

const (
	// forever is later than any deadline, and safe to add to a time.
	forever = math.MaxInt64 / 4
	// longestWithoutPoll is the time slice of Go's own scheduler.
	longestWithoutPoll = 10 * time.Millisecond
)

// run is a call or a load on its way through the runtime: it gets a seat among
// its owner's calls, code, a CPU slot and an instance, and gives them back.
type run struct {
	rt   *Runtime
	ctx  context.Context
	pool *pool
	task sched.Task
	stop atomic.Pointer[Error] // set by another goroutine

	// Times are readings of Runtime.now.
	started  time.Duration
	deadline time.Duration
	allowed  time.Duration
	ranFrom  time.Duration // since when it has used its slot uncharged
	pollAt   time.Duration // when it next lets other goroutines run
	hasSlot  bool

	code     *code
	state    *state // the module's, if it was at hand on entry
	instance *instance
	grown    int64 // of memory and call stack
	touched  int64 // of memory, as far as surveys have found
	step

	// Runtime.mu guards these.
	entered, seated, starved bool
	held                     int64
	unpaid                   int64 // see owe
}

func (r *Runtime) newRun(ctx context.Context, p *pool, limit time.Duration) *run {
	active, _ := r.spare.Get().(*run)
	if active == nil {
		active = &run{task: sched.Task{Wake: make(chan struct{}, 1)}}
	}
	active.rt, active.ctx, active.pool, active.task.Group = r, ctx, p, &p.owner.group
	active.started = r.now()
	active.allow(active.started, limit)
	return active
}

func (r *run) allow(now, limit time.Duration) {
	r.allowed, r.deadline = limit, now+min(limit, forever)
}

// aside does work that the call did not ask for, under a time limit of its own.
func (r *run) aside(limit time.Duration, work func() error) error {
	began, deadline, allowed := r.rt.now(), r.deadline, r.allowed
	r.allow(began, limit)
	err := work()
	took := r.rt.now() - began
	r.started, r.deadline, r.allowed = r.started+took, deadline+took, allowed
	return err
}

// enter registers the run and, for a call, waits for a seat.
func (r *run) enter(m *Module, needsSeat bool) error {
	if err := r.interrupted(r.started); err != nil {
		return err
	}
	queued, err := r.register(m, needsSeat)
	for queued && err == nil {
		if err = r.wait("a turn"); err == nil {
			r.rt.mu.Lock()
			queued = !r.seated
			r.rt.unlock()
		}
	}
	return err
}

func (r *run) register(m *Module, needsSeat bool) (queued bool, err error) {
	r.rt.mu.Lock()
	defer r.rt.unlock()
	if m.isClosed() {
		return false, &Error{Kind: ErrClosed}
	}
	r.join()
	r.state = m.keptState()
	if !needsSeat {
		return false, nil
	}
	err = r.pool.owner.seat(r)
	return !r.seated, err
}

// join makes the run known to the runtime. The caller holds mu.
func (r *run) join() {
	r.entered = true
	r.rt.runs[r] = struct{}{}
	r.rt.busy.Add(1)
	r.pool.pin()
	r.code = r.pool.program.code
}

// finish gives back all that the run has. The run must not be used again.
func (r *run) finish() {
	rt := r.rt
	if r.entered {
		reusable := r.instance != nil && r.instance.settle()
		r.leave(reusable)
		r.releaseSlot()
		rt.busy.Done()
	}
	*r = run{task: sched.Task{Wake: r.task.Wake}}
	rt.spare.Put(r)
}

func (r *run) leave(reusable bool) {
	rt := r.rt
	rt.mu.Lock()
	defer rt.unlock()
	delete(rt.runs, r)
	r.releaseMemory()
	if reusable {
		r.pool.put(r.instance)
	} else if r.instance != nil {
		rt.discard(r.instance)
	}
	r.pool.owner.unseat(r)
	r.pool.unpin()
	rt.makeRoom(0)
}

// interrupt ends the run from another goroutine. The caller holds mu.
func (r *run) interrupt(reason *Error) {
	r.stop.CompareAndSwap(nil, reason)
	r.wake()
}

func (r *run) wake() { sched.Signal(r.task.Wake) }

// interrupted returns the reason why the run must end now, if there is one.
func (r *run) interrupted(now time.Duration) error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	if reason := r.stop.Load(); reason != nil {
		return reason
	}
	if now >= r.deadline {
		return r.timeLimit()
	}
	return nil
}

func (r *run) timeLimit() *Error { return failure(ErrTimeLimit, "%v", r.allowed) }

// wait blocks until the run is woken, which may be for nothing, or must end.
// If it has a name for what it lacks, running out of time is an overload:
// the module is not to blame.
func (r *run) wait(lacking string) error {
	timer := time.NewTimer(r.deadline - r.rt.now())
	defer timer.Stop()
	select {
	case <-r.task.Wake:
	case <-r.ctx.Done():
	case <-timer.C:
	}
	err := r.interrupted(r.rt.now())
	if lacking != "" && errors.Is(err, ErrTimeLimit) {
		return failure(ErrOverloaded, "the call's time ran out while it waited for %s", lacking)
	}
	return err
}

func (r *run) acquireSlot() error {
	return r.awaitSlot(r.rt.slots.Acquire(&r.task))
}

func (r *run) awaitSlot(granted bool) error {
	r.hasSlot = true // or a place in the queue, which releaseSlot also gives up
	for ; !granted; granted = r.rt.slots.Granted(&r.task) {
		lacking := ""
		if r.instance == nil {
			lacking = "a CPU"
		}
		if err := r.wait(lacking); err != nil {
			r.ranFrom = r.rt.now()
			return err
		}
	}
	r.ranFrom = r.rt.now()
	return nil
}

func (r *run) releaseSlot() {
	if r.hasSlot {
		r.hasSlot = false
		r.rt.slots.Release(&r.task, r.rt.now()-r.ranFrom)
	}
}

// checkpoint is reached every fraction of a millisecond while a guest runs.
func (r *run) checkpoint() error {
	now := r.rt.now()
	if err := r.interrupted(now); err != nil || now-r.ranFrom < sched.Quantum {
		return err
	}
	if err := r.holdResident(0); err != nil {
		return err
	}
	if now >= r.pollAt {
		// Where other goroutines are busy too, they get half of the time, not all.
		r.rt.poller.Yield()
		after := r.rt.now()
		r.pollAt = after + min(after-now, longestWithoutPoll)
	}
	granted := r.rt.slots.Yield(&r.task, max(now-r.ranFrom, 0))
	if !granted && r.task.Group == &r.pool.owner.starting {
		// A refusal lasts, so it must not depend on how busy the others are.
		return r.aside(forever, func() error { return r.awaitSlot(false) })
	}
	return r.awaitSlot(granted)
}
