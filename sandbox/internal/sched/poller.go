package sched

import (
	"errors"
	"os"
	"runtime"
	"sync"
)

// Poller lets a busy goroutine give Go's network poller a turn.
//
// Go polls the network only when a processor has nothing to run, or every 10
// to 20 ms. A goroutine that calls [runtime.Gosched] is still something to
// run, so with a spinning guest on each processor every network read would
// wait that long. Waiting on a pipe leaves the processor with nothing but the
// poller, which wakes the waiter along with everything else that is ready.
type Poller struct {
	mu   sync.Mutex
	r, w *os.File
}

// NewPoller returns a Poller, which holds two descriptors.
func NewPoller() (*Poller, error) {
	r, w, err := os.Pipe()
	return &Poller{r: r, w: w}, err
}

// Yield lets other goroutines run, those waiting for the network included.
func (p *Poller) Yield() {
	if !p.mu.TryLock() {
		runtime.Gosched()
		return
	}
	defer p.mu.Unlock()
	// Either step fails only after Close, and then both do.
	go func() { _, _ = p.w.Write([]byte{0}) }()
	_, _ = p.r.Read(make([]byte, 1))
}

// Close releases the descriptors.
func (p *Poller) Close() error { return errors.Join(p.w.Close(), p.r.Close()) }
