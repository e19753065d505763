package audit

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/promptcell/promptcell/host/internal/audit/archive"
	"github.com/promptcell/promptcell/host/internal/catalog"
)

// archivers is enough writers for a file system to sync many small files in one step.
const archivers = 32

// Trail records for one tenant. A nil Trail records nothing.
type Trail struct {
	*Recorder
	tenant string

	// recorded is the catalog that the log knows of.
	recorded atomic.Pointer[subjects]
	// mu is held while a catalog is recorded.
	mu sync.Mutex
	// unrecorded is a catalog whose record could not be written. Calls fail until it is.
	unrecorded atomic.Pointer[catalog.Catalog]
}

// subjects are a catalog's prompts by name.
type subjects map[string]*subject

// Trail returns a tenant's Trail.
func (r *Recorder) Trail(tenant string) *Trail {
	if r == nil {
		return nil
	}
	t := &Trail{Recorder: r, tenant: tenant}
	t.recorded.Store(&subjects{})
	return t
}

// Catalog archives a catalog that is about to be served, and records how it differs from
// the last. After a failure each call tries again, and fails if that does.
func (t *Trail) Catalog(ctx context.Context, next *catalog.Catalog) error {
	if t == nil {
		return nil
	}
	t.open.RLock()
	defer t.open.RUnlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.record(ctx, next)
}

func (t *Trail) catchUp(ctx context.Context) error {
	if t.unrecorded.Load() == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if next := t.unrecorded.Load(); next != nil {
		return t.record(ctx, next)
	}
	return nil
}

func (t *Trail) record(ctx context.Context, next *catalog.Catalog) error {
	now, err := t.keepAll(next)
	if err == nil {
		if change := compare(*t.recorded.Load(), now); len(change.Added)+len(change.Changed)+len(change.Removed) > 0 {
			members := encode(change)
			record := append(t.appendOpening(nil, "catalog", newID(), t.tenant), ',')
			err = t.write(ctx, append(record, members[1:len(members)-1]...))
		}
	}
	if err != nil {
		t.unrecorded.Store(next)
		return fmt.Errorf("recording the catalog: %w", err)
	}
	t.recorded.Store(&now)
	t.unrecorded.Store(nil)
	return nil
}

func (t *Trail) keepAll(c *catalog.Catalog) (subjects, error) {
	if t.closed {
		return nil, fs.ErrClosed
	}
	all := make(subjects, len(c.Prompts()))
	for _, p := range c.Prompts() {
		all[p.Name] = t.subjectOf(c.Entry(p.Name))
	}
	return all, t.archive.Fill(func(edition *archive.Edition) error {
		var group errgroup.Group
		group.SetLimit(archivers)
		for _, s := range all {
			if !s.isKept(edition) {
				group.Go(func() error { return s.keep(edition, t.engine) })
			}
		}
		return group.Wait()
	})
}

// subjectOf makes a new subject for an entry of another catalog than the recorded one.
func (t *Trail) subjectOf(entry *catalog.Entry) *subject {
	if s := (*t.recorded.Load())[entry.Prompt.Name]; s != nil && s.entry == entry {
		return s
	}
	return &subject{entry: entry}
}

// archived returns what a call's record says of its prompt, once the archive holds that.
func (t *Trail) archived(entry *catalog.Entry) ([]byte, error) {
	edition, err := t.edition()
	if err != nil {
		return nil, err
	}
	s := t.subjectOf(entry)
	if !s.isKept(edition) {
		if err := t.archive.Fill(func(edition *archive.Edition) error { return s.keep(edition, t.engine) }); err != nil {
			return nil, err
		}
	}
	return s.json(), nil
}

// A catalogChange holds the members of a "catalog" record.
type catalogChange struct {
	Prompts int       `json:"prompts"`
	Added   []version `json:"added,omitempty"`
	Changed []version `json:"changed,omitempty"`
	Removed []version `json:"removed,omitempty"`
}

type version struct {
	Name     string   `json:"name"`
	Path     string   `json:"path"`
	Version  string   `json:"version,omitempty"`
	Scopes   []string `json:"scopes,omitempty"`
	Digest   string   `json:"digest"`
	Previous string   `json:"previous,omitempty"`
	Manifest string   `json:"manifest,omitempty"`
}

func compare(before, after subjects) catalogChange {
	change := catalogChange{Prompts: len(after)}
	for _, name := range slices.Sorted(maps.Keys(after)) {
		v := after[name].version()
		if before[name] == nil {
			change.Added = append(change.Added, v)
		} else if old := before[name].entry.Prompt; old.Digest != v.Digest || !slices.Equal(old.Scopes, v.Scopes) {
			v.Previous = old.Digest
			change.Changed = append(change.Changed, v)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if after[name] == nil {
			change.Removed = append(change.Removed, before[name].version())
		}
	}
	return change
}
