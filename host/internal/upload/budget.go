package upload

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/promptcell/promptcell/host/internal/model"
)

const (
	// mostHeld bounds the folders that a host has on their way in, unless there is only one.
	mostHeld = 512 << 20
	// alwaysAllowed keeps large folders from shutting out ordinary ones.
	alwaysAllowed = 1 << 20
)

// Budget counts the bytes of the uploads in memory. Its zero value is ready.
type Budget struct {
	lock sync.Mutex
	held int64
}

// Open starts the account of one upload.
func (b *Budget) Open() (reserve func(bytes int64) error, release func()) {
	var own int64
	reserve = func(bytes int64) error {
		b.lock.Lock()
		defer b.lock.Unlock()
		if b.held+bytes > mostHeld && b.held > own && own+bytes > alwaysAllowed {
			return Failure(model.ErrOverloaded, "the server is busy with other uploads; try again shortly")
		}
		b.held, own = b.held+bytes, own+bytes
		return nil
	}
	return reserve, func() {
		b.lock.Lock()
		defer b.lock.Unlock()
		b.held, own = b.held-own, 0
	}
}

// Queue bounds the stored revisions that a host reads and checks at once. Their sizes are known
// beforehand, so they wait for room. A slow upload cannot hold them up.
type Queue struct{ room *semaphore.Weighted }

// NewQueue returns an empty queue.
func NewQueue() Queue { return Queue{semaphore.NewWeighted(mostHeld)} }

// Enter waits until there is room for a revision of that size, or ctx ends.
func (q Queue) Enter(ctx context.Context, bytes int64) (leave func(), err error) {
	if bytes <= alwaysAllowed {
		return func() {}, nil
	}
	bytes = min(bytes, mostHeld)
	if err := q.room.Acquire(ctx, bytes); err != nil {
		return nil, err
	}
	return func() { q.room.Release(bytes) }, nil
}
