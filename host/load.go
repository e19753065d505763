package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"sync"
	"sync/atomic"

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
	return t.load(ctx, folder.FS(fsys), nil)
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
	return t.load(ctx, folder.Files(files, ""), nil)
}

// LoadDir is Load for a folder on disk, or for one prompt file.
func (t *Tenant) LoadDir(ctx context.Context, path string) (Report, error) {
	links := t.settings.Load().AllowLinks
	dir, err := folder.Dir(path, links)
	if err != nil {
		return Report{}, err
	}
	defer t.holdRequests()()
	return t.load(ctx, dir, links)
}

// firstLoad is what requests wait for, so that a tenant never looks empty while it starts.
type firstLoad struct {
	// gate is set while they wait, and then closed.
	gate atomic.Pointer[chan struct{}]

	lock    sync.Mutex
	begun   bool
	holders int
}

// holdRequests makes requests wait until release, if the tenant's first load has not ended.
// A load that is given up leaves them waiting for another that is under way.
func (t *Tenant) holdRequests() (release func()) {
	f := &t.firstLoad
	f.lock.Lock()
	defer f.lock.Unlock()
	if !f.begun {
		f.begun = true
		f.gate.Store(new(make(chan struct{})))
	}
	f.holders++
	return sync.OnceFunc(func() {
		f.lock.Lock()
		defer f.lock.Unlock()
		if f.holders--; f.gate.Load() != nil && (f.holders == 0 || t.loaded.Load()) {
			close(*f.gate.Swap(nil))
		}
	})
}

// load serves a folder that was opened with those AllowLinks.
func (t *Tenant) load(ctx context.Context, from *folder.Folder, links []string) (Report, error) {
	if err := t.enter(); err != nil {
		return Report{}, err
	}
	defer t.leave()
	ctx, cancel := t.bound(ctx)
	defer cancel()
	t.loadLock.Lock()
	defer t.loadLock.Unlock()
	if t.settings.Load().Published {
		return Report{}, errors.New("a published tenant takes its prompts from Push, not from a load")
	}

	// A last good version may hold what it read through a link that is no longer allowed.
	linksWithdrawn := slices.ContainsFunc(t.links, func(dir string) bool { return !slices.Contains(links, dir) })
	next, err := t.build(ctx, from, !linksWithdrawn)
	if err != nil && t.life.Err() != nil {
		return Report{}, errClosed()
	} else if err != nil {
		return Report{}, err
	}
	t.links = links
	return reportOf(t.install(ctx, next)), nil
}

// build makes a catalog beside the one being served. The caller holds loadLock.
func (t *Tenant) build(ctx context.Context, from *folder.Folder, keepLastGood bool) (*catalog.Catalog, error) {
	s := t.settings.Load()
	if err := t.host.audit.CheckOutside(from.Path(), s.AllowLinks); err != nil {
		return nil, err
	}
	listing, err := from.Scan(ctx)
	if err != nil {
		return nil, err
	}
	plan := catalog.Plan{
		Sources: listing.Sources, Files: listing, Problems: listing.Problems,
		Previous: t.catalog.Load(), KeepLastGood: keepLastGood, Vet: s.checkTags,
	}
	if s != t.builtWith {
		s.loader.Adopt(plan.Previous)
		t.builtWith = s
	}
	if s.Locked {
		t.gate.Restrict(&plan)
	}
	return s.loader.Build(ctx, plan)
}

// install serves a catalog from now on, and returns it as it is served. The caller holds loadLock.
func (t *Tenant) install(ctx context.Context, next *catalog.Catalog) *catalog.Catalog {
	t.installLock.Lock()
	defer t.installLock.Unlock()
	if s := t.settings.Load(); s != t.builtWith { // Configure ran during the build
		next = s.revise(next, t.builtWith)
	}
	t.swap(ctx, next).Release()
	t.loaded.Store(true)
	return next
}

// swap records, serves and announces a catalog. The caller holds installLock.
func (t *Tenant) swap(ctx context.Context, next *catalog.Catalog) (previous *catalog.Catalog) {
	t.recordCatalog(ctx, next)
	if previous = t.catalog.Swap(next); next.SameAs(previous) {
		return previous
	}
	t.host.telemetry.catalogChanged(ctx, t.name, len(next.Prompts()))
	if t.firstLoad.gate.Load() == nil || t.listed.Load() {
		t.notify()
	}
	return previous
}

func reportOf(c *catalog.Catalog) Report { return Report{Prompts: c.Prompts(), Problems: c.Problems} }
