package revision

import (
	"context"

	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/host/internal/upload"
	"github.com/promptcell/promptcell/host/store"
)

const (
	// overhead is charged for each object and each revision, as a disk does.
	overhead = 4 << 10
	// rollbackRoom lets a tenant whose history is full still go back.
	rollbackRoom = 64 * overhead
)

// Fit refuses a change that would take the history past quota bytes. If it may prune, it has
// the change remove the oldest revisions instead.
func (s Shelf) Fit(ctx context.Context, change *store.Change, quota int64, prune bool) error {
	usage, err := s.Store.Usage(ctx, s.Tenant)
	if err != nil {
		return err
	}
	kept := tally{objects: map[store.Digest]bool{}, bytes: overhead}
	for digest, data := range change.Objects {
		kept.add(digest, int64(len(data)))
	}
	total := kept.bytes + usage.Revisions*overhead
	for digest, size := range usage.Objects {
		total += kept.cost(digest, size)
	}
	if change.Revision.Restores > 0 {
		total -= rollbackRoom
	}
	switch {
	case total <= quota:
		return nil
	case kept.bytes > quota:
		return upload.Failure(model.ErrInputLimit, "the folder takes %s to store, and the tenant's quota for its whole history is %s",
			model.Size(kept.bytes), model.Size(quota))
	case !prune:
		return upload.Failure(upload.ErrRefused, "the tenant's history has reached its quota of %s; "+
			"use --prune to drop the oldest revisions, or have the quota raised", model.Size(quota))
	}
	// Pruning reads every manifest that stays, so it makes room for more than one push.
	if change.PruneThrough, err = s.keepNewest(ctx, change.Revision.Number, usage, &kept, quota-quota/4); err != nil {
		return err
	}
	for digest := range usage.Objects {
		if !kept.objects[digest] {
			change.PruneObjects = append(change.PruneObjects, digest)
		}
	}
	return nil
}

// keepNewest adds revisions to kept while they fit, and returns the first that does not, or 0.
func (s Shelf) keepNewest(ctx context.Context, before int64, usage store.Usage, kept *tally, room int64) (int64, error) {
	for {
		page, err := s.Store.Revisions(ctx, s.Tenant, before, upload.LongestPage)
		if err != nil || len(page) == 0 {
			return 0, err
		}
		for _, r := range page {
			parts, err := s.parts(ctx, r)
			if err != nil {
				return 0, err
			}
			if !kept.addWithin(room, parts, usage.Objects) {
				return r.Number, nil
			}
			before = r.Number
		}
	}
}

// A tally is a set of objects, and what they and their revisions are charged.
type tally struct {
	objects map[store.Digest]bool
	bytes   int64
}

func (t *tally) cost(digest store.Digest, size int64) int64 {
	if t.objects[digest] {
		return 0
	}
	return size + overhead
}

func (t *tally) add(digest store.Digest, size int64) {
	t.bytes += t.cost(digest, size)
	t.objects[digest] = true
}

// addWithin adds a revision with all its objects, unless that would pass room.
func (t *tally) addWithin(room int64, parts []store.Digest, sizes map[store.Digest]int64) bool {
	more := tally{objects: map[store.Digest]bool{}, bytes: overhead}
	for _, digest := range parts {
		if !t.objects[digest] {
			more.add(digest, sizes[digest])
		}
	}
	if t.bytes+more.bytes > room {
		return false
	}
	t.bytes += more.bytes
	for digest := range more.objects {
		t.objects[digest] = true
	}
	return true
}
