package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/promptcell/promptcell/sandbox/internal/sched"
)

const maxLookupName = 4 * kib

// errLookupPanicked is all that a guest learns of a panic, whose value may be private.
var errLookupPanicked = errors.New("the lookup failed")

// lookup answers a guest's request. An error is for the guest to see; what
// must end the call aborts it. Both arguments are the guest's own memory.
func (r *run) lookup(name, input []byte) ([]byte, error) {
	if len(name) > maxLookupName {
		return nil, fmt.Errorf("the name of a lookup has at most %d bytes", maxLookupName)
	}
	r.checkOutput(uint64(len(input)))
	answer, handled, err := r.lookupLocally(string(name), input)
	if !handled {
		answer, err = r.lookupAside(string(name), input)
	}
	if int64(len(answer)) > min(r.limits.Memory, maxTransfer) {
		r.abortOn(memoryLimit(r.limits))
	}
	r.abortOn(r.checkpoint())
	return answer, err
}

func (r *run) lookupLocally(name string, input []byte) (answer []byte, handled bool, err error) {
	if r.request.Local == nil {
		return nil, false, nil
	}
	defer func() {
		if recover() != nil {
			answer, handled, err = nil, true, errLookupPanicked
		}
	}()
	answer, handled, err = r.request.Local(name, input)
	return answer, handled || err != nil, err
}

// lookupAside runs Call.Lookup while other calls have the CPU slot.
func (r *run) lookupAside(name string, input []byte) ([]byte, error) {
	lookup, owner := r.request.Lookup, r.pool.owner
	if lookup == nil {
		return nil, fmt.Errorf("there is no lookup %s", quote(name))
	}
	r.abortOn(r.holdResident(int64(len(input))))
	// Functions that ignore their context outlive their calls and the budget's
	// account of them. Neither they nor their inputs may pile up.
	weight := 1 + int64(len(input))/mib
	if before := owner.lookups.Add(weight) - weight; before >= 2*int64(owner.share.Load().Calls) {
		owner.lookups.Add(-weight)
		r.abortOn(failure(ErrOverloaded, "too many earlier lookups have not returned"))
	}
	ctx, cancel := context.WithDeadline(r.ctx, r.rt.epoch.Add(r.deadline))
	defer cancel()
	input = bytes.Clone(input)
	r.releaseSlot()
	answer, err := await(r, func() (answer []byte, err error) {
		defer owner.lookups.Add(-weight)
		defer func() {
			if recover() != nil {
				answer, err = nil, errLookupPanicked
			}
		}()
		return lookup(ctx, name, input)
	})
	r.abortOn(r.interrupted(r.rt.now()))
	if int64(len(answer)) > r.limits.Input {
		r.abortOn(failure(ErrInputLimit, "the answer to a lookup is larger than %s", formatSize(r.limits.Input)))
	}
	r.abortOn(r.acquireSlot())
	return answer, err
}

// await runs work on another goroutine, and abandons it if the run must end first.
func await[T any](r *run, work func() (T, error)) (T, error) {
	var (
		value T
		err   error
	)
	done, wake := make(chan struct{}), r.task.Wake
	go func() {
		value, err = work()
		close(done)
		sched.Signal(wake) // perhaps a later run's by now, which is harmless
	}()
	for {
		if interrupted := r.wait(""); interrupted != nil {
			var none T
			return none, interrupted
		}
		select {
		case <-done:
			return value, err
		default:
		}
	}
}
