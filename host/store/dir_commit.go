package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"github.com/promptcell/promptcell/internal/durable"
)

func (d dir) Commit(ctx context.Context, tenant string, change Change) error {
	t := d.tenant(tenant)
	if err := cmp.Or(durable.MakeDir(t.join(objectsDir)), durable.MakeDir(t.join(revisionsDir))); err != nil {
		return err
	}
	lock := flock.New(t.join("lock"))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()

	numbers, err := t.numbers()
	if err != nil {
		return err
	}
	next := int64(1)
	if len(numbers) > 0 {
		next = numbers[len(numbers)-1] + 1
	}
	if change.Revision.Number != next {
		return ErrConflict
	}
	if err := t.add(ctx, record{dirFormat, tenant, change.Revision}, change.Objects); err != nil {
		return err
	}
	// The revision stands whatever fails from here on: watchers also sweep, and what is not
	// pruned now still counts against the quota.
	_ = os.WriteFile(filepath.Join(string(d), changedFile), []byte(rand.Text()), 0o600)
	_ = t.prune(numbers, change)
	return nil
}

func (t tenantDir) add(ctx context.Context, r record, objects map[Digest][]byte) error {
	// This also clears away what a killed process left.
	defer os.RemoveAll(t.join(incomingDir))
	if err := os.MkdirAll(t.join(incomingDir), 0o700); err != nil {
		return err
	}
	// A file system joins the syncs that wait together.
	var writes errgroup.Group
	writes.SetLimit(16)
	for digest, data := range objects {
		writes.Go(func() error {
			if ctx.Err() != nil || t.holds(digest) {
				return ctx.Err()
			}
			return t.write(t.object(digest), data)
		})
	}
	if err := cmp.Or(writes.Wait(), durable.SyncDir(t.join(objectsDir))); err != nil {
		return err
	}
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if err := t.write(t.revision(r.Number), append(data, '\n')); err != nil {
		return err
	}
	return durable.SyncDir(t.join(revisionsDir))
}

// holds reads the object through, which lets a push repair a damaged one.
func (t tenantDir) holds(digest Digest) bool {
	file, err := os.Open(t.object(digest))
	if err != nil {
		return false
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return err == nil && Digest(hash.Sum(nil)) == digest
}

// prune removes records before objects, so that no record outlives its content.
func (t tenantDir) prune(numbers []int64, change Change) error {
	for _, number := range numbers {
		if number > change.PruneThrough {
			break
		}
		if err := os.Remove(t.revision(number)); err != nil {
			return err
		}
	}
	if len(change.PruneObjects) == 0 {
		return nil
	}
	if err := durable.SyncDir(t.join(revisionsDir)); err != nil {
		return err
	}
	for _, digest := range change.PruneObjects {
		_ = os.Remove(t.object(digest))
	}
	return nil
}

func (t tenantDir) write(path string, data []byte) error {
	return durable.WritePrivate(path, t.join(incomingDir), data)
}
