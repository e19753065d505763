// Package server keeps a running host in step with its configuration: tenants, their folders
// and their tokens. It also has the logs, metrics and certificates of the serve command.
package server

import (
	"context"
	"fmt"
	"reflect"
	"sync"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/config"
	"github.com/promptcell/promptcell/host"
)

// Tenants are the configured tenants of a host.
type Tenants struct {
	host *host.Host
	log  *Log

	// mu makes requests wait while the configuration changes.
	mu      sync.RWMutex
	running map[string]*tenant
	callers map[tokenHash]host.Caller
	// withheld are those of callers that a broken edit has removed.
	withheld map[tokenHash]bool
	// guarded never goes back to false: deleting the last token must not open the server.
	guarded bool
}

type tenant struct {
	settings config.Tenant
	// failure is why the tenant's folder is not being watched yet.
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

// apply makes the host's tenants those given, and reports whether that changed anything. A tenant
// whose folder or options differ is replaced, which ends its streams; the others are left alone.
func (t *Tenants) apply(ctx context.Context, all []config.Tenant) (changed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	callers := callersOf(all)
	changed = !reflect.DeepEqual(callers, t.callers) || len(t.withheld) > 0
	t.callers, t.withheld, t.guarded = callers, nil, t.guarded || NeedTokens(all)

	wanted := make(map[string]config.Tenant, len(all))
	for _, settings := range all {
		settings.Tokens = nil
		wanted[settings.Name] = settings
	}
	for name, running := range t.running {
		if !reflect.DeepEqual(running.settings, wanted[name]) {
			t.host.RemoveTenant(name)
			delete(t.running, name)
			changed = true
		}
	}
	for _, settings := range all {
		if name := settings.Name; t.running[name] == nil {
			t.running[name] = &tenant{settings: wanted[name], failure: t.open(ctx, settings)}
			changed = true
		}
	}
	return changed
}

// open adds a tenant, unless an earlier try did, and watches its folder.
func (t *Tenants) open(ctx context.Context, settings config.Tenant) (err error) {
	served := t.host.Tenant(settings.Name)
	if served == nil {
		settings.Options.Published = settings.Dir == ""
		if served, err = t.host.AddTenant(settings.Name, settings.Options); err != nil {
			return err
		}
	}
	if settings.Dir == "" {
		return nil
	}
	return served.Watch(ctx, settings.Dir, t.log.loadsOf(settings))
}

// retry opens the tenants whose folders were missing, and tells of those that still are if asked.
func (t *Tenants) retry(ctx context.Context, tell bool) {
	for name, running := range t.running {
		if running.failure == nil {
			continue
		}
		if running.failure = t.open(ctx, running.settings); running.failure != nil && tell {
			t.log.Error("the tenant has no prompts until its folder can be read", "tenant", name, "error", running.failure)
		}
	}
}
