package host

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/promptcell/promptcell/host/internal/catalog"
)

// List returns the prompts that the caller may see, sorted by name. Do not change them.
func (t *Tenant) List(ctx context.Context, caller Caller) ([]*Prompt, error) {
	if err := t.awaitFirstLoad(ctx); err != nil {
		return nil, err
	}
	t.listed.Store(true)
	return t.catalog.Load().VisibleTo(caller), nil
}

// Render validates the arguments and renders a prompt, in a clean sandbox.
// Its error is an [*Error], or ctx's.
func (t *Tenant) Render(ctx context.Context, request Request) (*Result, error) {
	request.Caller.Tenant = t.name
	ctx, watch := t.host.telemetry.start(ctx, "prompts/get", t.name)
	record := t.trail.Begin(request)
	defer record.Release()
	entry, err := t.admit(ctx, request.Name, request.Caller)
	var result *Result
	if err == nil {
		world, lookups := t.newWorld(entry, request.Caller)
		result, err = entry.Render(ctx, request.Arguments, record.Renders(entry, world))
		err = lookups.blame(err)
		t.dismiss(entry)
	}
	result, err = t.endRecord(ctx, &record, result, err)
	watch.end(ctx, entry, err)
	return result, err
}

// Complete suggests values for one argument of a prompt. Its error is an [*Error], or ctx's.
func (t *Tenant) Complete(ctx context.Context, request CompletionRequest) (*Completion, error) {
	request.Caller.Tenant = t.name
	ctx, watch := t.host.telemetry.start(ctx, "completion/complete", t.name)
	entry, err := t.admit(ctx, request.Name, request.Caller)
	var completion *Completion
	if err == nil {
		world, lookups := t.newWorld(entry, request.Caller)
		completion, err = entry.Complete(ctx, request, world)
		err = lookups.blame(err)
		t.dismiss(entry)
	}
	watch.end(ctx, entry, err)
	return completion, err
}

// reject accounts for a prompts/get that was too malformed to reach Render. It returns
// cause, or the failure to record it.
func (t *Tenant) reject(ctx context.Context, request Request, cause error) error {
	ctx, watch := t.host.telemetry.start(ctx, "prompts/get", t.name)
	record := t.trail.Begin(request)
	defer record.Release()
	entry, _ := t.catalog.Load().Find(request.Name, request.Caller)
	record.Names(entry)
	_, cause = t.endRecord(ctx, &record, nil, cause)
	watch.end(ctx, nil, cause)
	return cause
}

// admit lets a call in, and holds the current version of its prompt until dismiss.
func (t *Tenant) admit(ctx context.Context, name string, caller Caller) (*catalog.Entry, error) {
	if err := t.settings.Load().calls.await(ctx); err != nil {
		return nil, err
	}
	if err := t.awaitFirstLoad(ctx); err != nil {
		return nil, err
	}
	if err := t.enter(); err != nil {
		return nil, err
	}
	for {
		entry, err := t.catalog.Load().Find(name, caller)
		if err != nil {
			t.leave()
			return nil, err
		}
		// Hold fails only if a reload has just replaced the catalog.
		if entry.Hold() {
			return entry, nil
		}
	}
}

func (t *Tenant) dismiss(entry *catalog.Entry) {
	entry.Release()
	t.leave()
}

func (t *Tenant) awaitFirstLoad(ctx context.Context) error {
	if gate := t.firstLoad.gate.Load(); gate != nil {
		select {
		case <-*gate:
		case <-t.Done():
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if t.life.Err() != nil {
		return errClosed()
	}
	return t.unavailable()
}

// newWorld draws the call's time and seed. The lookups are nil for a prompt that has none.
func (t *Tenant) newWorld(entry *catalog.Entry, caller Caller) (catalog.World, *callLookups) {
	world := catalog.World{Now: time.Now().UTC()}
	_, _ = rand.Read(world.Seed[:]) // documented never to fail
	s := t.settings.Load()
	if s.Now != nil {
		world.Now = s.Now().UTC()
	}
	if s.Seed != nil {
		world.Seed = s.Seed()
	}
	if len(entry.Prompt.Lookups) == 0 {
		return world, nil
	}
	lookups := &callLookups{host: t.host, caller: caller}
	world.Lookup = lookups.ask
	return world, lookups
}

// callLookups runs the platform's lookups for one call.
type callLookups struct {
	host   *Host
	caller Caller
	// failure is atomic because a lookup that ignores its context outlives the call.
	failure atomic.Pointer[lookupFailure]
}

// A lookupFailure shows a module the lookup's name and keeps the platform's words from it.
type lookupFailure struct {
	name  string
	cause error
}

func (f *lookupFailure) Error() string { return fmt.Sprintf("the lookup %q failed", f.name) }

func (l *callLookups) ask(ctx context.Context, name string, input []byte) (answer []byte, err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("panic: %v", panicked)
		}
		if err != nil {
			failure := &lookupFailure{name, err}
			l.failure.Store(failure)
			answer, err = nil, failure
		}
	}()
	return l.host.lookups[name](ctx, l.caller, input)
}

// blame reports a prompt that gave up after a failed lookup as the host's failure.
func (l *callLookups) blame(err error) error {
	if l == nil || err == nil {
		return err
	}
	failure := l.failure.Load()
	failed, ok := errors.AsType[*Error](err)
	if ok && failure != nil && (errors.Is(err, ErrInvalidArgument) || errors.Is(err, ErrTemplate)) {
		failed.Kind, failed.Argument, failed.Message, failed.Cause = ErrInternal, "", failure.Error(), failure.cause
	}
	return err
}
