package host

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/promptcell/promptcell/host/internal/catalog"
	"github.com/promptcell/promptcell/host/internal/upload"
	"github.com/promptcell/promptcell/host/store"
	"github.com/promptcell/promptcell/internal/text"
)

// A feed is a host's side of its store. It is idle until a tenant is published.
type feed struct {
	store   store.Store
	start   sync.Once
	running sync.WaitGroup
	uploads upload.Budget
	fetches upload.Queue
}

// watchStore tells tenants of new revisions, over one watch for them all.
func (h *Host) watchStore() {
	const firstDelay, longestDelay = 50 * time.Millisecond, 500 * time.Millisecond
	log, delay, failing := h.telemetry.log, firstDelay, false
	for h.life.Err() == nil {
		err := h.feed.store.Watch(h.life, func(tenant string, latest Revision) {
			if t := h.Tenant(tenant); t != nil && t.settings.Load().Published {
				t.follower.report(latest)
			}
		}, func() {
			if failing {
				log.Info("the store is back")
				delay, failing = firstDelay, false
			}
		})
		if !failing && h.life.Err() == nil {
			log.Warn("the store cannot be reached; what is loaded is still served", "cause", err)
			failing = true
		}
		select {
		case <-time.After(delay):
			delay = min(2*delay, longestDelay)
		case <-h.life.Done():
		}
	}
}

// A follower keeps a published tenant at the store's latest revision.
type follower struct {
	// turn is held by the push that is under way.
	turn  chan struct{}
	wake  chan struct{}
	begun atomic.Bool
	// served is nil until a revision is served, or the store is known to have none.
	served atomic.Pointer[Revision]
	// fault is why served is nil.
	fault atomic.Pointer[Error]

	lock     sync.Mutex
	reported Revision
	// onReport, and the settings that served was checked under, belong to the holder of loadLock.
	onReport    func()
	checkedWith *settings
}

// follow has the tenant load its latest revision, and keep it current until it is removed.
func (t *Tenant) follow() {
	if t.follower.begun.Swap(true) {
		t.follower.nudge()
		return
	}
	feed, release := &t.host.feed, t.holdRequests()
	feed.start.Do(func() {
		feed.fetches = upload.NewQueue()
		feed.running.Go(t.host.watchStore)
	})
	feed.running.Go(func() {
		for failures := 0; t.life.Err() == nil; {
			var retry <-chan time.Time
			if err := t.catchUp(t.life); err != nil && t.life.Err() == nil {
				retry = time.After(t.fallBehind(err, failures))
				failures++
			} else {
				failures = 0
			}
			release()
			select {
			case <-t.follower.wake:
				failures = 0
			case <-retry:
			case <-t.Done():
			}
		}
		release()
	})
}

// catchUp serves the latest revision whole, or leaves the catalog as it is.
func (t *Tenant) catchUp(ctx context.Context) error {
	if err := t.enter(); err != nil {
		return err
	}
	defer t.leave()
	t.loadLock.Lock()
	defer t.loadLock.Unlock()
	s := t.settings.Load()
	if !s.Published {
		return nil
	}
	latest, err := t.latest(ctx)
	if err != nil {
		return err
	}
	switch served := t.follower.served.Load(); {
	case latest.Number == 0 && served == nil:
		t.follower.served.Store(&latest)
		return nil
	case latest.Number == 0 && served.Number == 0:
		t.install(ctx, &catalog.Catalog{}) // in place of a folder's, if it had one
		return nil
	case latest.Number == 0, served != nil && isSame(*served, latest) && t.follower.checkedWith == s:
		return nil
	}
	files, release, err := t.fetch(ctx, latest)
	if err != nil {
		return err
	}
	defer release()
	next, problems, err := t.check(ctx, files)
	if faults := (Report{Problems: problems}).Err(); faults != nil {
		return &Error{Kind: ErrRefused, Message: "the revision has errors on this server", Cause: faults}
	} else if err != nil {
		return err
	}
	t.serve(ctx, latest, next)
	return nil
}

// serve installs a revision's catalog. The caller holds loadLock.
func (t *Tenant) serve(ctx context.Context, r Revision, next *catalog.Catalog) {
	// The revision is stored, so it is served and audited even if its publisher has hung up.
	ctx = context.WithoutCancel(ctx)
	// Clients that install notifies may ask at once, and must not get the fault.
	t.follower.fault.Store(nil)
	t.install(ctx, next)
	t.follower.checkedWith = t.builtWith
	if before := t.follower.served.Swap(&r); before == nil || !isSame(*before, r) {
		t.host.telemetry.log.InfoContext(ctx, "serving revision", "tenant", t.name, "revision", r.Number)
	}
}

// fallBehind records why the latest revision is not served, and returns when to try again.
func (t *Tenant) fallBehind(err error, failures int) time.Duration {
	longest := 3 * time.Second
	fault := upload.Failure(ErrOverloaded, "overloaded: the published prompts cannot be loaded yet; try again shortly")
	if errors.Is(err, ErrRefused) {
		longest = 5 * time.Minute
		fault = upload.Failure(ErrInternal, "the published revision does not load on this server; push a new one, or see the server's log")
	}
	t.follower.fault.Store(fault)
	if failures == 0 {
		t.host.telemetry.log.Error("the latest revision cannot be loaded", "tenant", t.name, "error", err, "cause", causeOf(err))
	}
	delay := min(longest/32<<min(failures, 5), longest)
	return delay/2 + rand.N(delay/2)
}

func causeOf(err error) error {
	if failure, ok := errors.AsType[*Error](err); ok {
		return cmp.Or(failure.Cause, failure.Kind)
	}
	return err
}

// unavailable keeps a tenant whose prompts could not be loaded from looking like one with none.
func (t *Tenant) unavailable() error {
	if !t.settings.Load().Published || t.follower.served.Load() != nil {
		return nil
	}
	if fault := t.follower.fault.Load(); fault != nil {
		failure := *fault
		return &failure
	}
	return nil
}

// awaitsStore makes a replica unready. One tenant's broken revision does not, or it would
// take all replicas from all tenants.
func (t *Tenant) awaitsStore() bool { return errors.Is(t.unavailable(), ErrOverloaded) }

func (f *follower) report(latest Revision) {
	f.lock.Lock()
	defer f.lock.Unlock()
	if isSame(f.reported, latest) {
		return
	}
	if f.reported = latest; f.onReport != nil {
		f.onReport()
	}
	f.nudge()
}

func (f *follower) nudge() {
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

// cancelOnReport returns a context that ends when the store reports a revision of that number.
func (f *follower) cancelOnReport(ctx context.Context, number int64) (_ context.Context, forget func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	set := func(onReport func()) {
		f.lock.Lock()
		defer f.lock.Unlock()
		f.onReport = onReport
	}
	set(func() {
		if f.reported.Number >= number {
			cancel(errOvertaken(number))
		}
	})
	return ctx, func() { set(nil); cancel(nil) }
}

// isSame looks beyond the number, which a store that was restored from a backup gives out again.
func isSame(a, b Revision) bool { return a.Number == b.Number && a.Digest == b.Digest }

// checkPublished vets a tenant that is to take its prompts from the store.
func (h *Host) checkPublished(name string, options TenantOptions) error {
	if !options.Published {
		return nil
	}
	if h.feed.store == nil {
		return errors.New("a published tenant needs Options.Store")
	}
	if len(name) > 256 || text.Line(name) != name {
		return errors.New("a published tenant's name must be one printable line of at most 256 bytes")
	}
	return nil
}
