package upload

import (
	"sync"

	"github.com/promptcell/promptcell/host/internal/model"
)

const (
	// mostHeld bounds the uploads that a host has in memory, unless there is only one.
	mostHeld = 512 << 20
	// alwaysAllowed keeps large uploads from shutting out ordinary ones.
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
