// Package workspace serves a folder as its author sees it: its prompt files, and each plugin
// built from the sources as they are now. Builds stay in memory, so the folder is not changed
// and a build cannot set off another.
package workspace

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/project"
	"github.com/promptcell/promptcell/host"
)

// Options configure a workspace.
type Options struct {
	Tenant host.TenantOptions
	// NoBuild serves the folder's modules as they are, and runs no toolchain.
	NoBuild bool
	// Changed, if not nil, gets each new state. Calls do not overlap.
	Changed func(*State)
}

// Workspace is safe for concurrent use, but for Load and Watch, of which only one may run.
type Workspace struct {
	path string
	// root is the folder that the state's paths are below.
	root    string
	options Options
	// files serves the folder, and builds the plugins that were built from it.
	files, builds *host.Tenant
	// plugins belongs to the goroutine that builds.
	plugins []*plugin

	lock  sync.Mutex
	parts parts
	state atomic.Pointer[State]
}

// Open adds the workspace's tenants to h. path is a folder or one prompt file.
func Open(h *host.Host, path string, options Options) (w *Workspace, err error) {
	w = &Workspace{path: path, options: options}
	if w.root, err = project.Resolve(path); err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		w.root, w.options.NoBuild = filepath.Dir(path), true
	}
	// A run of test cases is no flood.
	options.Tenant.Quota.Rate, options.Tenant.Quota.Burst = 1e9, 0
	if w.files, err = h.AddTenant(host.DefaultTenant, options.Tenant); err != nil {
		return nil, err
	}
	if w.builds, err = h.AddTenant("builds", options.Tenant); err != nil {
		return nil, err
	}
	w.state.Store(&State{Loading: true})
	return w, nil
}

// State returns what is served now.
func (w *Workspace) State() *State { return w.state.Load() }

// Load builds and loads everything once.
func (w *Workspace) Load(ctx context.Context) error {
	report, err := w.files.LoadDir(ctx, w.path)
	if err != nil {
		return err
	}
	w.findPlugins()
	w.update(func(p *parts) { p.files, p.loaded = report, true })
	return w.rebuild(ctx)
}

// Watch builds and loads whatever changes, until ctx ends; then it returns nil.
// Options.Changed is not called after it has returned.
func (w *Workspace) Watch(ctx context.Context) error {
	defer w.update(func(*parts) { w.options.Changed = nil })
	w.findPlugins()
	touched := make(chan struct{}, 1)
	err := w.files.Watch(ctx, w.path, func(report host.Report, err error) {
		w.update(func(p *parts) {
			if err != nil {
				report = host.Report{Prompts: p.files.Prompts, Problems: []host.Problem{{Message: err.Error()}}}
			}
			p.files, p.loaded = report, true
		})
		select {
		case touched <- struct{}{}:
		default:
		}
	})
	// Sources may lie outside the watched folder, so they are also looked at on a timer.
	ticker := time.NewTicker(300 * time.Millisecond)
	defer ticker.Stop()
	for err == nil && ctx.Err() == nil {
		err = w.rebuild(ctx)
		select {
		case <-touched:
			w.findPlugins()
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (w *Workspace) update(change func(*parts)) {
	w.lock.Lock()
	defer w.lock.Unlock()
	change(&w.parts)
	state := w.parts.merge()
	w.state.Store(state)
	if w.options.Changed != nil {
		w.options.Changed(state)
	}
}

// Render is [host.Tenant.Render].
func (w *Workspace) Render(ctx context.Context, request host.Request) (*host.Result, error) {
	tenant, caller, err := w.route(request.Name)
	if err != nil {
		return nil, err
	}
	request.Caller = caller
	return tenant.Render(ctx, request)
}

// Complete is [host.Tenant.Complete].
func (w *Workspace) Complete(ctx context.Context, request host.CompletionRequest) (*host.Completion, error) {
	tenant, caller, err := w.route(request.Name)
	if err != nil {
		return nil, err
	}
	request.Caller = caller
	return tenant.Complete(ctx, request)
}

// route finds a prompt's tenant. An author holds whatever scopes the prompt asks for.
func (w *Workspace) route(name string) (*host.Tenant, host.Caller, error) {
	state := w.State()
	prompt, err := state.Find(name)
	if err != nil {
		return nil, host.Caller{}, err
	}
	caller := host.Caller{Scopes: prompt.Scopes}
	if state.built[name] != nil {
		return w.builds, caller, nil
	}
	return w.files, caller, nil
}
