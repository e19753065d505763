package main

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"io/fs"
	"log/slog"
	"net/http"
	"strings"
	"sync"

	"github.com/promptcell/promptcell/host"
)

//go:embed tenants
var starterPrompts embed.FS

// platform stands for a real one's accounts and database.
type platform struct {
	prompts  *host.Host
	projects map[string][]string // by tenant

	lock  sync.RWMutex
	users map[string]host.Caller // by bearer token
}

func newPlatform(ctx context.Context, cacheDir string) (p *platform, err error) {
	p = &platform{
		projects: map[string][]string{"acme": {"anvil", "rocket-skates"}, "globex": {"hammock"}},
		users:    map[string]host.Caller{},
	}
	p.prompts, err = host.New(host.Options{
		CacheDir: cacheDir,
		Logger:   slog.Default(),
		Lookups:  map[string]host.Lookup{"projects": p.projectNames},
	})
	if err != nil {
		return nil, err
	}
	for name := range p.projects {
		if err := p.startWithPrompts(ctx, name); err != nil {
			return nil, errors.Join(err, p.prompts.Close())
		}
	}
	return p, nil
}

// projectNames is a lookup. Whatever a prompt sends, it gets its own tenant's projects.
func (p *platform) projectNames(_ context.Context, caller host.Caller, _ []byte) ([]byte, error) {
	return []byte(strings.Join(p.projects[caller.Tenant], "\n")), nil
}

func (p *platform) startWithPrompts(ctx context.Context, name string) error {
	tenant, _, err := p.signUp(name)
	if err != nil {
		return err
	}
	folder, err := fs.Sub(starterPrompts, "tenants/"+name)
	if err != nil {
		return err
	}
	report, err := tenant.Load(ctx, folder)
	return errors.Join(err, report.Err())
}

// signUp adds a tenant, and returns the tokens of its two users by name.
func (p *platform) signUp(name string) (*host.Tenant, map[string]string, error) {
	tenant, err := p.prompts.AddTenant(name, host.TenantOptions{
		Lookups: []string{"projects"},
		Quota:   host.Quota{Rate: 100, Prompts: 50},
	})
	if err != nil {
		return nil, nil, err
	}
	tokens := map[string]string{"admin": rand.Text(), "member": rand.Text()}
	p.lock.Lock()
	defer p.lock.Unlock()
	p.users[tokens["admin"]] = host.Caller{Tenant: name, User: "admin", Scopes: []string{"admin"}}
	p.users[tokens["member"]] = host.Caller{Tenant: name, User: "member"}
	return tenant, tokens, nil
}

func (p *platform) signOff(name string) {
	p.lock.Lock()
	defer p.lock.Unlock()
	for token, caller := range p.users {
		if caller.Tenant == name {
			delete(p.users, token)
		}
	}
	p.prompts.RemoveTenant(name)
}

// identify is the platform's own function from a request to its tenant and user.
func (p *platform) identify(r *http.Request) (host.Caller, error) {
	p.lock.RLock()
	defer p.lock.RUnlock()
	caller, known := p.users[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
	if !known {
		return caller, errors.New("unknown token")
	}
	return caller, nil
}
