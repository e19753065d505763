package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/promptcell/promptcell/host/internal/folder"
	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/sandbox"
	"github.com/promptcell/promptcell/sdk/wire"
)

// Plan says what a catalog is built from.
type Plan struct {
	Sources []folder.Source // sorted by path
	Files   Files
	// Problems were found before loading; they join the catalog's.
	Problems []model.Problem
	// Previous lends the files that have not changed. It must not be released during Build.
	Previous *Catalog
	// KeepLastGood keeps Previous's version of a file that no longer loads or passes Vet,
	// and lets a file keep a name that it serves there.
	KeepLastGood bool
	// Vet, if set, may refuse a prompt.
	Vet func(*model.Prompt) error
}

// Build loads what changed and returns the new catalog, which the caller must release.
// A file's fault is one of the catalog's problems, not an error.
func (l *Loader) Build(ctx context.Context, plan Plan) (*Catalog, error) {
	if plan.Previous == nil {
		plan.Previous = &Catalog{}
	}
	if len(plan.Sources) > l.MaxPrompts {
		return nil, fmt.Errorf("there are %d prompt files; the quota is %d prompts", len(plan.Sources), l.MaxPrompts)
	}
	b := &build{Loader: l, plan: plan, start: l.startLimits(), quota: newQuota(l.MaxBytes)}
	units, err := b.loadAll(ctx)
	if err != nil {
		for _, u := range units {
			if u != nil {
				u.release()
			}
		}
		return nil, err
	}
	return b.assemble(units), nil
}

type build struct {
	*Loader
	plan  Plan
	start sandbox.Limits
	quota *quota
}

// loadAll gives plugins their own workers, since each may wait seconds for the compiler.
func (b *build) loadAll(ctx context.Context) ([]*unit, error) {
	units := make([]*unit, len(b.plan.Sources))
	plugins, texts := make(chan int, len(units)), make(chan int, len(units))
	for i, source := range b.plan.Sources {
		if source.Dialect == wire.DialectPlugin {
			plugins <- i
		} else {
			texts <- i
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, queue := range []chan int{texts, plugins} {
		close(queue)
		for range min(len(queue), runtime.GOMAXPROCS(0)) {
			group.Go(func() (err error) {
				for i := range queue {
					if units[i], err = b.loadOne(ctx, b.plan.Sources[i]); err != nil {
						return err
					}
					if err := b.quota.addUnit(units[i]); err != nil {
						return err
					}
				}
				return nil
			})
		}
	}
	return units, group.Wait()
}

// loadOne returns the file's unit, with one reference for the caller.
func (b *build) loadOne(ctx context.Context, source folder.Source) (*unit, error) {
	limit := b.Limits.Template
	if source.Dialect == wire.DialectPlugin {
		limit = b.Limits.Module
	}
	file, err := b.read(source.Path, limit)
	if err != nil {
		return brokenUnit(source, err), b.fatal(ctx, err)
	}
	source = withTrueDialect(source, file)
	if old := b.plan.Previous.latest[source.Path]; old != nil && old.isCurrent(b, source, file) && old.hold() {
		return old, nil
	}
	for delay := 10 * time.Millisecond; ; delay *= 2 {
		u, err := b.loadUnit(ctx, source, file)
		if !errors.Is(err, sandbox.ErrOverloaded) || delay > 5*time.Second {
			return u, b.fatal(ctx, err)
		}
		u.release()
		select {
		case <-time.After(delay):
		case <-ctx.Done():
		}
	}
}

// fatal picks out the errors that say nothing about one file.
func (b *build) fatal(ctx context.Context, err error) error {
	if _, noEngine := errors.AsType[*engineError](err); ctx.Err() == nil &&
		(noEngine || errors.Is(err, sandbox.ErrClosed) || errors.Is(err, errOverQuota)) {
		return err
	}
	return ctx.Err()
}

// read reads a file and counts it against the quota.
func (b *build) read(path string, limit int64) (*folder.File, error) {
	file, err := b.plan.Files.Read(path, limit)
	if err != nil {
		return nil, err
	}
	// Units made by different loads would otherwise each keep a copy of a file that they share.
	return b.quota.addFile(cmp.Or(b.plan.Previous.files[keyOf(file)], file))
}
