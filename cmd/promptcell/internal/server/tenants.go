// Package server keeps a running host in step with its configuration: tenants, their folders
// and their tokens. It also has the logs, metrics and certificates of the serve command.
package server

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/config"
	"github.com/promptcell/promptcell/host"
)

// Tenants are the configured tenants of a host.
type Tenants struct {
	host *host.Host
	log  *Log

	// running belongs to the goroutine that applies configurations.
	running map[string]*tenant

	// mu makes requests wait while that goroutine changes the fields below.
	mu      sync.RWMutex
	callers map[tokenHash]host.Caller
	// withheld are those of callers that an edit has removed, although it is broken or not applied yet.
	withheld map[tokenHash]bool
	// guarded never goes back to false: deleting the last token must not open the server.
	guarded bool
}

type tenant struct {
	*host.Tenant // nil until the host has accepted it
	// settings have no tokens. applied are those that the host has.
	settings atomic.Pointer[config.Tenant]
	applied  *config.Tenant
	// watched is the folder that endWatch stops watching.
	watched  string
	endWatch context.CancelFunc
	// failure is why the settings do not hold yet.
	failure error
}

// NewTenants returns an empty set.
func NewTenants(h *host.Host, log *Log) *Tenants {
	return &Tenants{host: h, log: log, running: map[string]*tenant{}}
}

// Start serves the tenants, whose folders load in the background. It fails if one is missing.
func (t *Tenants) Start(ctx context.Context, all []config.Tenant) error {
	t.apply(ctx, all)
	for _, settings := range all {
		if err := t.running[settings.Name].failure; err != nil {
			if settings.Name == host.DefaultTenant {
				return err
			}
			return fmt.Errorf("tenant %q: %w", settings.Name, err)
		}
	}
	return nil
}

// apply makes the host's tenants those given, and reports whether that changed anything.
// A tenant that stays is changed in place, and keeps its calls and streams. That can take a
// while for a large one, so no request waits for it, and neither does a revocation.
func (t *Tenants) apply(ctx context.Context, all []config.Tenant) (changed bool) {
	callers := callersOf(all)
	changed = !reflect.DeepEqual(callers, t.callers) || len(t.withheld) > 0
	t.withholdUnless(func(hash tokenHash) bool { return callers[hash].Tenant == t.callers[hash].Tenant })

	unwanted := maps.Clone(t.running)
	var added []config.Tenant
	for _, settings := range all {
		delete(unwanted, settings.Name)
		if running := t.running[settings.Name]; running == nil {
			added = append(added, settings)
		} else if t.update(ctx, running, settings) {
			changed = true
		}
	}

	// A new token meets its tenant's new settings, and a new tenant is never seen empty.
	t.mu.Lock()
	for _, settings := range added {
		t.running[settings.Name] = &tenant{endWatch: func() {}}
		t.update(ctx, t.running[settings.Name], settings)
	}
	t.callers, t.withheld, t.guarded = callers, nil, t.guarded || NeedTokens(all)
	t.mu.Unlock()

	for name := range unwanted {
		t.host.RemoveTenant(name)
		delete(t.running, name)
	}
	return changed || len(added)+len(unwanted) > 0
}

func (t *Tenants) update(ctx context.Context, running *tenant, settings config.Tenant) (changed bool) {
	settings.Tokens, settings.Options.Published = nil, settings.Dir == ""
	if reflect.DeepEqual(running.settings.Load(), &settings) {
		return false
	}
	running.settings.Store(&settings)
	running.failure = t.open(ctx, running)
	return true
}

// open gives the host a tenant's settings, unless an earlier try did, and watches its folder.
func (t *Tenants) open(ctx context.Context, running *tenant) (err error) {
	settings := running.settings.Load()
	switch {
	case running.Tenant == nil:
		running.Tenant, err = t.host.AddTenant(settings.Name, settings.Options)
	case running.applied != settings:
		err = running.Configure(settings.Options)
	}
	if err != nil {
		return err
	}
	if running.applied = settings; running.watched == settings.Dir {
		return nil
	}
	// The new watch comes first, so that requests go on waiting if the old one has not loaded yet.
	defer running.endWatch()
	ctx, running.endWatch = context.WithCancel(ctx)
	if running.watched = ""; settings.Dir != "" {
		err = running.Watch(ctx, settings.Dir, t.log.loadsOf(running.settings.Load))
	}
	if err == nil {
		running.watched = settings.Dir
	}
	return err
}

// retry opens the tenants whose folders were missing, and tells of those that still are if asked.
func (t *Tenants) retry(ctx context.Context, tell bool) {
	for name, running := range t.running {
		if running.failure == nil {
			continue
		}
		if running.failure = t.open(ctx, running); running.failure != nil && tell {
			t.log.Error("the tenant's prompts stay as they are until its folder can be read", "tenant", name, "error", running.failure)
		}
	}
}
