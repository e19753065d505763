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
	host     *Host
	name     string
	settings atomic.Pointer[settings]
	owner    *sandbox.Owner
	trail    *audit.Trail // nil without auditing
	follower follower

	// life ends when the tenant is removed.
	life context.Context
	end  context.CancelFunc
	// users counts the calls and loads under way, and the tenant itself until it is removed.
	users atomic.Int64

	catalog atomic.Pointer[catalog.Catalog]
	// installLock is held while the catalog or the settings are replaced.
	installLock sync.Mutex
	firstLoad   firstLoad
	// loaded is set once a load has given a catalog; listed, once anyone has seen one.
	loaded, listed atomic.Bool
	endWatch       atomic.Pointer[context.CancelFunc]

	// loadLock is held from the start of a load until its catalog is in place. The fields
	// below it belong to its holder.
	loadLock sync.Mutex
	gate     lock.Gate
	// builtWith are the settings of the latest build, and links the AllowLinks of the latest load.
	builtWith *settings
	links     []string

	subscriberLock sync.Mutex
	subscribers    map[*func()]struct{}
}

func newTenant(h *Host, name string, options TenantOptions) *Tenant {
	t := &Tenant{
		host: h, name: name, owner: h.runtime.NewOwner(options.Quota.share()), trail: h.audit.Trail(name),
		follower:    follower{turn: make(chan struct{}, 1), wake: make(chan struct{}, 1)},
		subscribers: map[*func()]struct{}{},
	}
	t.builtWith = t.newSettings(options)
	t.settings.Store(t.builtWith)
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
// changed must not block, and must not load or configure.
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
	s := t.settings.Load()
	most := s.Limits.Input
	for _, prompt := range s.Prompts {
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
		t.owner.Close()
	}
}

func (t *Tenant) close() {
	t.end()
	t.leave()
}

// bound returns a context that also ends with the tenant.
func (t *Tenant) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	return until(ctx, t.life)
}

// until returns a context that ends with either, and has the values of the first.
func until(ctx, other context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(other, cancel)
	return ctx, func() { stop(); cancel() }
}

func (t *Tenant) tags() []Tag { return t.settings.Load().Tags }
