package sandbox

import (
	"errors"
	"time"

	"github.com/promptcell/promptcell/sandbox/internal/admit"
	"github.com/promptcell/promptcell/sandbox/internal/memory"
)

// startOfTime is 2000-01-01, the real-time clock's reading when a module initialises.
const startOfTime = 946_684_800

// errStubs means that the compiled code vanished from the cache before it was read.
var errStubs = errors.New("the compiled code vanished from the cache")

// snapshot initialises the first instance and makes its state the base.
func (r *run) snapshot(o *origin) error {
	err := r.aside(o.startTime(), func() error {
		if err := r.acquireSlot(); err != nil {
			return err
		}
		return r.initialise(o, max(o.limits.Memory, DefaultLimits().Memory))
	})
	if err != nil {
		return refusedAtStart(err)
	}
	return nil
}

// startTime is the time limit for initialisation. A short limit for calls
// does not apply to that of the host's own modules.
func (o *origin) startTime() time.Duration {
	if o.source.Trusted {
		return max(o.limits.Time, 10*time.Second)
	}
	return o.limits.Time
}

// initialiseAgain is initialise for a call. A guest can bring this about on every
// call, so the two together get only the longer of their time limits.
func (r *run) initialiseAgain(o *origin, limit int64) error {
	latest := r.started + min(max(r.allowed, o.startTime()), forever)
	err := r.aside(max(r.allowed, o.startTime()), func() error {
		r.deadline = latest
		return r.initialise(o, limit)
	})
	r.deadline = min(r.deadline, latest)
	return err
}

// initialise gives the run a new instance that has been through the module's
// initialisation, and snapshots it if it is the first.
func (r *run) initialise(o *origin, limit int64) error {
	blank := &memory.Image{}
	if err := r.holdInstance(blank); err != nil {
		return err
	}
	if err := r.instantiate(blank, limit); err != nil {
		return err
	}
	c, in := r.code, r.instance
	r.begin(&state{uptime: time.Second}, &Call{Export: "warm", Limits: o.limits, Now: time.Unix(startOfTime, 0)})
	r.initialising = true
	if err := r.runInitialisers(); err != nil {
		in.tainted = true
		return withLog(err, r.log)
	}
	if c.base == nil {
		c.reinitialise = in.tainted || c.startsItself
		if err := r.saveBase(); err != nil {
			return err
		}
	}
	in.tainted = false
	if err := in.main.Adopt(c.image); err != nil {
		in.tainted = true
		return noMemory(err)
	}
	return nil
}

func (r *run) runInitialisers() error {
	in := r.instance
	for _, segment := range r.code.artifact.Data {
		copy(in.main.Bytes()[segment.Offset:], segment.Bytes)
	}
	if compiled, err := in.guest.invoke(admit.ExportProbe); err != nil {
		return r.explain(err)
	} else if compiled == 0 {
		return errStubs
	}
	for _, export := range r.code.initialisers {
		if _, err := in.guest.invoke(export); err != nil {
			return r.explain(err)
		}
	}
	if r.code.convention == Native && r.code.exports["warm"] {
		return r.runExport()
	}
	return nil
}

func (r *run) saveBase() (err error) {
	contents := r.instance.main.Bytes()
	if err := r.hold(r.held + int64(len(contents))); err != nil {
		return err
	}
	if r.code.image, err = r.rt.memory.NewImage(contents); err != nil {
		return noMemory(err)
	}
	r.code.base, err = r.save(memory.Unchanged(len(contents)))
	return err
}
