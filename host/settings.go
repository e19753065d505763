package host

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/promptcell/promptcell/host/internal/catalog"
	"github.com/promptcell/promptcell/sandbox"
)

// settings are a tenant's options with their defaults, and what is made of them. They never change.
type settings struct {
	TenantOptions
	loader       *catalog.Loader
	calls, lists *allowance
	// current ends when other settings take their place.
	current context.Context
	retire  context.CancelFunc
}

func (t *Tenant) newSettings(options TenantOptions) *settings {
	s := &settings{TenantOptions: options.clone()}
	s.Limits, s.Quota = s.Limits.Or(t.host.limits), s.Quota.withDefaults(t.name)
	s.calls, s.lists = s.Quota.allowances()
	s.current, s.retire = context.WithCancel(context.Background())
	s.loader = &catalog.Loader{
		Owner:      t.owner,
		Engine:     bundledEngine(),
		Turns:      t.host.turns,
		Limits:     s.Limits,
		Prompts:    s.Prompts,
		Lookups:    s.Lookups,
		MaxPrompts: s.Quota.Prompts,
		MaxBytes:   s.Quota.StoredBytes,
		Trusted:    s.Trusted,
	}
	return s
}

func (q Quota) share() sandbox.Share {
	return sandbox.Share{Calls: q.Calls, Queue: q.Queue, Compiles: q.Compiles}
}

// Configure replaces the tenant's options without ending a call, a push or a stream.
//
// When it returns, new calls have the new limits, rates, scopes, values and lookups. What decides
// whether a file loads, such as Tags and the bounds on files, holds from the next load: a watched
// folder or a published revision gets one at once. If the tenant is Locked, a prompt that the
// change may have taken out of its lock is withdrawn until that load.
func (t *Tenant) Configure(options TenantOptions) error {
	if err := t.host.checkTenant(t.name, options); err != nil {
		return err
	}
	if err := t.enter(); err != nil {
		return err
	}
	defer t.leave()
	t.installLock.Lock()
	defer t.installLock.Unlock()

	old, s := t.settings.Load(), t.newSettings(options)
	if s.Quota.Rate == old.Quota.Rate && s.Quota.Burst == old.Quota.Burst {
		s.calls, s.lists = old.calls, old.lists
	}
	if s.Published && !old.Published && t.loaded.Load() {
		t.follower.served.Store(&Revision{}) // it has prompts to serve until the store answers
	}
	t.owner.SetShare(s.Quota.share())
	t.settings.Store(s)
	t.swap(t.life, s.revise(t.catalog.Load(), old)) // the new catalog has the old one's references
	if s.Published {
		t.host.lock.RLock()
		defer t.host.lock.RUnlock()
		if t.host.tenants != nil {
			t.follow()
		}
		t.replaceWatch(nil)
	}
	old.retire()
	return nil
}

// revise applies the settings to a catalog that was made under others.
func (s *settings) revise(c *catalog.Catalog, madeUnder *settings) *catalog.Catalog {
	return s.loader.Revise(c, func(before, after *Prompt) bool {
		lostScope := slices.ContainsFunc(before.Scopes, func(scope string) bool { return !slices.Contains(after.Scopes, scope) })
		return !s.Locked || madeUnder.Locked && before.ContentDigest == after.ContentDigest && !lostScope
	})
}

func (h *Host) checkTenant(name string, options TenantOptions) error {
	if err := cmp.Or(options.check(h), h.checkPublished(name, options)); err != nil {
		return fmt.Errorf("tenant %q: %w", name, err)
	}
	return nil
}
