package compile

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	// defaultMaxBytes holds about fifteen Go plugins.
	defaultMaxBytes = 384 << 20

	stagingPrefix = "staging-"
	// abandonedAfter is longer than any compile may take.
	abandonedAfter = time.Hour
)

type storedEntry struct {
	dir  string
	used time.Time
	size int64
}

// makeRoomAfter follows a new entry. Pruning reads every entry, so it leaves room for
// many small ones to come.
func (c *Cache) makeRoomAfter(added string) {
	if c.room.Add(-diskUse(added)) < 0 {
		room := c.maxBytes / 64
		c.room.Store(room)
		prune(filepath.Dir(added), c.maxBytes-room)
	}
}

// prune deletes the entries that were used longest ago until the rest fit in
// maxBytes. It spares those that any process has open.
func prune(root string, maxBytes int64) {
	entries := survey(root)
	var total int64
	for _, entry := range entries {
		total += entry.size
	}
	slices.SortFunc(entries, func(a, b storedEntry) int { return a.used.Compare(b.used) })
	for _, entry := range entries {
		if total > maxBytes && !inUse(entry.dir) {
			remove(entry.dir)
			total -= entry.size
		}
	}
}

// survey lists the entries, and deletes what a killed process left behind.
func survey(root string) (entries []storedEntry) {
	children, _ := os.ReadDir(root)
	for _, child := range children {
		dir := filepath.Join(root, child.Name())
		info, err := child.Info()
		switch {
		case err != nil:
		case !strings.HasPrefix(child.Name(), stagingPrefix):
			entries = append(entries, storedEntry{dir, info.ModTime(), diskUse(dir)})
		case time.Since(info.ModTime()) > abandonedAfter:
			_ = os.RemoveAll(dir)
		}
	}
	return entries
}

// diskUse counts a block more for each file and folder, so that tiny entries
// are bounded in number too.
func diskUse(dir string) (size int64) {
	const block = 4096
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			size += info.Size() + block
		}
		return nil
	})
	return size
}

func inUse(dir string) bool {
	lock := flock.New(filepath.Join(dir, lockName))
	defer lock.Close()
	locked, err := lock.TryLock()
	return !locked && err == nil
}

// remove takes an entry away in one step where it can, so that a new entry of
// the same name is not caught in the deletion.
func remove(dir string) {
	aside := filepath.Join(filepath.Dir(dir), stagingPrefix+rand.Text())
	if os.Rename(dir, aside) == nil {
		dir = aside
	}
	_ = os.RemoveAll(dir)
}
