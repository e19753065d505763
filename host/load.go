package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/promptcell/promptcell/host/internal/catalog"
	"github.com/promptcell/promptcell/host/internal/folder"
)

// Report is the outcome of a load.
type Report struct {
	// Prompts is the whole catalog that is now served, sorted by name.
	Prompts []*Prompt
	// Problems lists every fault of the folder, sorted by file and line.
	Problems []Problem
}

// Err returns the problems that are not warnings as one error, or nil.
func (r Report) Err() error {
	var errs []error
	for _, problem := range r.Problems {
		if !problem.Warning {
			errs = append(errs, errors.New(problem.String()))
		}
	}
	return errors.Join(errs...)
}

// Load replaces the catalog with the prompts in fsys. Only files that changed since the
// last load are loaded again. A file that does not load is a problem in the report, not an
// error: the rest are served, and so is its last good version. After an error the catalog
// is as it was. Requests that arrive during a tenant's first load wait for it.
func (t *Tenant) Load(ctx context.Context, fsys fs.FS) (Report, error) {
	defer t.holdRequests()()
	return t.load(ctx, folder.FS(fsys))
}

// LoadFiles is Load for files in memory, by slash-separated path.
func (t *Tenant) LoadFiles(ctx context.Context, files map[string][]byte) (Report, error) {
	for name := range files {
		if !fs.ValidPath(name) || name == "." {
			return Report{}, fmt.Errorf("%q is not a path like git/commit.md: %w", name, fs.ErrInvalid)
		}
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if _, isFile := files[dir]; isFile {
				return Report{}, fmt.Errorf("%q is both a file and a folder: %w", dir, fs.ErrInvalid)
			}
		}
	}
	defer t.holdRequests()()
	return t.load(ctx, folder.Files(files, ""))
}

// LoadDir is Load for a folder on disk, or for one prompt file.
func (t *Tenant) LoadDir(ctx context.Context, path string) (Report, error) {
	dir, err := folder.Dir(path, t.options.AllowLinks)
	if err != nil {
		return Report{}, err
	}
	defer t.holdRequests()()
	return t.load(ctx, dir)
}

// mostWatchers is how many folders the system watches for a host. Further ones are polled,
// since all of a user's programs share a small number of watchers.
const mostWatchers = 16

// Watch does LoadDir in the background, now and after each burst of changes, until ctx ends
// or the tenant is removed. It returns at once; loaded, if not nil, gets each outcome.
func (t *Tenant) Watch(ctx context.Context, path string, loaded func(Report, error)) error {
	dir, err := folder.Dir(path, t.options.AllowLinks)
	if err != nil {
		return err
	}
	ctx, cancel := t.bound(ctx)
	release := t.holdRequests()
	tell := func(report Report, err error) {
		if loaded != nil && ctx.Err() == nil && t.life.Err() == nil { // ctx ends a moment after the tenant
			loaded(report, err)
		}
		release()
	}
	go func() {
		defer cancel()
		defer release()
		watch := dir.Watch
		defer t.host.watchers.Add(-1)
		if t.host.watchers.Add(1) > mostWatchers {
			watch = dir.Poll
		}
		if err := watch(ctx, func() { tell(t.load(ctx, dir)) }); err != nil {
			tell(Report{}, err)
		}
	}()
	return nil
}

// holdRequests makes requests wait until release, if this is the tenant's first load.
// Only one goroutine may call release, any number of times.
func (t *Tenant) holdRequests() (release func()) {
	if t.loadBegun.Swap(true) {
		return func() {}
	}
	gate := make(chan struct{})
	t.firstLoad.Store(&gate)
	return func() {
		if t.firstLoad.CompareAndSwap(&gate, nil) {
			close(gate)
		}
	}
}

func (t *Tenant) load(ctx context.Context, from *folder.Folder) (Report, error) {
	if t.follower != nil {
		return Report{}, errors.New("a published tenant takes its prompts from Push, not from a load")
	}
	if err := t.enter(); err != nil {
		return Report{}, err
	}
	defer t.leave()
	ctx, cancel := t.bound(ctx)
	defer cancel()
	t.loadLock.Lock()
	defer t.loadLock.Unlock()

	next, err := t.build(ctx, from, true)
	if err != nil && t.life.Err() != nil {
		return Report{}, errClosed()
	} else if err != nil {
		return Report{}, err
	}
	t.install(ctx, next)
	return reportOf(next), nil
}

// build makes a catalog beside the one being served. The caller holds loadLock.
func (t *Tenant) build(ctx context.Context, from *folder.Folder, keepLastGood bool) (*catalog.Catalog, error) {
	if err := t.host.audit.CheckOutside(from.Path(), t.options.AllowLinks); err != nil {
		return nil, err
	}
	listing, err := from.Scan(ctx)
	if err != nil {
		return nil, err
	}
	plan := catalog.Plan{
		Sources: listing.Sources, Files: listing, Problems: listing.Problems,
		Previous: t.catalog.Load(), KeepLastGood: keepLastGood, Vet: t.options.checkTags,
	}
	if t.options.Locked {
		t.gate.Restrict(&plan)
	}
	return t.loader.Build(ctx, plan)
}

// install serves a catalog from now on. The caller holds loadLock.
func (t *Tenant) install(ctx context.Context, next *catalog.Catalog) {
	t.recordCatalog(ctx, next)
	previous := t.catalog.Swap(next)
	defer previous.Release()
	if next.SameAs(previous) {
		return
	}
	t.host.telemetry.catalogChanged(ctx, t.name, len(next.Prompts()))
	if t.firstLoad.Load() == nil || t.listed.Load() {
		t.notify()
	}
}

func reportOf(c *catalog.Catalog) Report { return Report{Prompts: c.Prompts(), Problems: c.Problems} }
