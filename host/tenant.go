package host

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/promptcell/promptcell/host/internal/audit"
	"github.com/promptcell/promptcell/host/internal/catalog"
	"github.com/promptcell/promptcell/host/internal/lock"
	"github.com/promptcell/promptcell/sandbox"
)

// Tenant is one catalog of prompts with its own limits, quota and sandbox instances.
type Tenant struct {
	host         *Host
	name         string
	options      TenantOptions
	loader       *catalog.Loader
	calls, lists *allowance
	trail        *audit.Trail // nil without auditing
	// follower is nil unless the tenant is published.
	follower *follower

	// life ends when the tenant is removed.
	life context.Context
	end  context.CancelFunc
	// users counts the calls and loads under way, and the tenant itself until it is removed.
	users atomic.Int64

	catalog atomic.Pointer[catalog.Catalog]
	// firstLoad is set during the first load, and closed after it. Requests wait for it.
	firstLoad atomic.Pointer[chan struct{}]
	// loadBegun is set from the first load on; listed, once anyone has seen a catalog.
	loadBegun, listed atomic.Bool
	// loadLock is held from the start of a load until its catalog is in place.
	loadLock sync.Mutex
	gate     lock.Gate // belongs to the holder of loadLock

	subscriberLock sync.Mutex
	subscribers    map[*func()]struct{}
}

func newTenant(h *Host, name string, options TenantOptions) *Tenant {
	options = options.clone()
	options.Limits = options.Limits.Or(h.limits)
	options.Quota = options.Quota.withDefaults(name)
	quota := options.Quota
	t := &Tenant{host: h, name: name, options: options, trail: h.audit.Trail(name), subscribers: map[*func()]struct{}{}}
	t.loader = &catalog.Loader{
		Owner:      h.runtime.NewOwner(sandbox.Share{Calls: quota.Calls, Queue: quota.Queue, Compiles: quota.Compiles}),
		Engine:     bundledEngine(),
		Turns:      h.turns,
		Limits:     options.Limits,
		Prompts:    options.Prompts,
		Lookups:    options.Lookups,
		MaxPrompts: quota.Prompts,
		MaxBytes:   quota.StoredBytes,
		Trusted:    options.Trusted,
	}
	t.calls, t.lists = quota.allowances()
	t.life, t.end = context.WithCancel(context.Background())
	t.users.Store(1)
	t.catalog.Store(&catalog.Catalog{})
	return t
}

// Name returns the name that the tenant was added under.
func (t *Tenant) Name() string { return t.name }

// Done is closed when the tenant is removed or its host is closed.
func (t *Tenant) Done() <-chan struct{} { return t.life.Done() }

// Subscribe calls changed after each change of the catalog, until cancel is called.
// changed must not block, and must not load.
func (t *Tenant) Subscribe(changed func()) (cancel func()) {
	t.subscriberLock.Lock()
	defer t.subscriberLock.Unlock()
	t.subscribers[&changed] = struct{}{}
	return func() {
		t.subscriberLock.Lock()
		defer t.subscriberLock.Unlock()
		delete(t.subscribers, &changed)
	}
}

func (t *Tenant) notify() {
	t.subscriberLock.Lock()
	subscribers := slices.Collect(maps.Keys(t.subscribers))
	t.subscriberLock.Unlock()
	for _, changed := range subscribers {
		(*changed)()
	}
}

// inputLimit returns the most bytes of values that any of the tenant's prompts takes.
func (t *Tenant) inputLimit() int64 {
	most := t.options.Limits.Input
	for _, prompt := range t.options.Prompts {
		most = max(most, prompt.Limits.Input)
	}
	return most
}

// enter keeps the tenant's modules until leave. It fails once the tenant is removed.
func (t *Tenant) enter() error {
	for n := t.users.Load(); n > 0 && t.life.Err() == nil; n = t.users.Load() {
		if t.users.CompareAndSwap(n, n+1) {
			return nil
		}
	}
	return errClosed()
}

func (t *Tenant) leave() {
	if t.users.Add(-1) == 0 {
		t.catalog.Swap(&catalog.Catalog{}).Release()
		t.loader.Owner.Close()
	}
}

func (t *Tenant) close() {
	t.end()
	t.leave()
}

// bound returns a context that also ends with the tenant.
func (t *Tenant) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(t.life, cancel)
	return ctx, func() { stop(); cancel() }
}

func (t *Tenant) tags() []Tag { return t.options.Tags }
