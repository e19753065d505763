package catalog

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/promptcell/promptcell/host/internal/folder"
	"github.com/promptcell/promptcell/host/internal/model"
)

var errOverQuota = errors.New("the quota of stored bytes is used up")

// A quota bounds what one catalog keeps outside the sandbox's budget: the files, and as much
// again for what loading them gave, which a small file can make very large.
type quota struct {
	mostStored, mostDeclared int64

	lock             sync.Mutex
	files            map[fileKey]*folder.File
	stored, declared int64
}

// fileKey tells the versions of a file apart.
type fileKey struct {
	path   string
	digest [32]byte
	isText bool
}

func keyOf(f *folder.File) fileKey { return fileKey{f.Path, f.Digest, f.NotText == nil} }

func newQuota(bytes int64) *quota {
	const leastDeclared = 16 << 20
	return &quota{mostStored: bytes, mostDeclared: max(bytes, leastDeclared), files: map[fileKey]*folder.File{}}
}

// addFile counts a file once, and returns the copy of it to keep.
func (q *quota) addFile(file *folder.File) (*folder.File, error) {
	q.lock.Lock()
	defer q.lock.Unlock()
	key := keyOf(file)
	if q.files[key] == nil {
		q.files[key] = file
		q.stored += int64(len(file.Data))
	}
	if q.stored > q.mostStored {
		return nil, fmt.Errorf("%w: the prompts and their files take more than %s", errOverQuota, model.Size(q.mostStored))
	}
	return q.files[key], nil
}

// addUnit counts what a unit holds besides its files.
func (q *quota) addUnit(u *unit) error {
	q.lock.Lock()
	defer q.lock.Unlock()
	if q.declared += u.footprint(); q.declared > q.mostDeclared {
		return fmt.Errorf("%w: what the prompts declare, with their warnings and their lists of files, takes more than %s; "+
			"shorten descriptions, or narrow the templates' files", errOverQuota, model.Size(q.mostDeclared))
	}
	return nil
}

// keep counts an earlier version of a prompt's file with all that it holds, if that fits.
func (q *quota) keep(old *unit) bool {
	q.lock.Lock()
	defer q.lock.Unlock()
	stored, declared := q.stored, q.declared+old.footprint()
	added := map[fileKey]*folder.File{}
	for _, file := range slices.AppendSeq([]*folder.File{old.file}, maps.Values(old.reach.files)) {
		if key := keyOf(file); q.files[key] == nil && added[key] == nil {
			added[key] = file
			stored += int64(len(file.Data))
		}
	}
	if stored > q.mostStored || declared > q.mostDeclared {
		return false
	}
	maps.Copy(q.files, added)
	q.stored, q.declared = stored, declared
	return true
}

// About how many bytes of the heap each of these takes, besides its text.
const (
	valueSize   = 32
	objectSize  = 320
	entrySize   = 1024
	problemSize = 256
	matchSize   = 16
	reachSize   = 160
)

// declarationSize counts the text twice, since the engine may be given a copy.
func declarationSize(text string) int64 {
	size := measureJSON(text)
	return 2*int64(len(text)) + valueSize*size.values + objectSize*size.objects
}

func (u *unit) footprint() int64 {
	size := entrySize*len(u.entries) + reachSize*len(u.reach.files)
	for pattern, paths := range u.reach.globs {
		size += len(pattern) + matchSize*(1+len(paths))
	}
	for _, p := range u.problems {
		size += problemSize + len(p.Message) + len(p.Detail) + len(p.Location.Excerpt)
	}
	return int64(size) + u.declared
}
