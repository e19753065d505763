// Package compile turns modules into native code in a capped child process, and
// keeps the results on disk.
//
// The host process never decodes or compiles a module's code. The child stores
// the native code under the name that wazero would give to the module's
// skeleton, and the host hands wazero only that skeleton. After a cache hit
// wazero reads a module's declarations but none of its function bodies.
package compile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/promptcell/promptcell/sandbox/internal/admit"
)

// The ways in which Get fails, apart from its context, Source.Bytes and the disk.
var (
	// ErrRefused means that the module is invalid or past a limit.
	ErrRefused = admit.ErrRefused
	// ErrTime means that compiling passed its time cap.
	ErrTime = errors.New("compile time limit")
	// ErrMemory means that compiling passed its memory cap.
	ErrMemory = errors.New("compile memory limit")
	// ErrNoCompiler means that no child process can do the compiling.
	ErrNoCompiler = errors.New("no compiler")

	errStorage = errors.New("cannot store compiled code")
	errClosed  = errors.New("the cache of compiled code is closed")
)

// Options configure a Cache. The zero value is safe.
type Options struct {
	// Dir holds the cache. The default is in the user's cache folder.
	Dir string
	// Program is an executable that calls Serve. The default is this one, if it
	// has called Serve.
	Program string
}

// Source is a module to compile.
type Source struct {
	// Digest identifies the bytes.
	Digest [32]byte
	// Bytes is called only when the module has to be compiled.
	Bytes func() ([]byte, error)
	// Trusted lets the module be compiled in this process, with no cap, when
	// there is no compiler.
	Trusted bool
}

// A Cache is safe for concurrent use, and processes may share its folder.
type Cache struct {
	program  string
	identity identity
	folder   *folder
	maxBytes int64
	room     atomic.Int64 // what may be added before the next pruning
	capsFor  func(moduleBytes int) caps
	slots    chan struct{}

	closed context.Context
	close  context.CancelCauseFunc

	mu      sync.Mutex
	flights map[[32]byte]*flight
	running sync.WaitGroup
}

// A flight is the one Get that is working on a digest.
type flight struct {
	done chan struct{}
	// verdict is a failure that the waiting calls would only repeat.
	verdict error
}

// New opens a cache. When the folder is unusable it takes a temporary one.
func New(options Options) (*Cache, error) {
	folder, err := openFolder(options.Dir)
	if err != nil {
		return nil, err
	}
	c := &Cache{
		program:  options.Program,
		identity: ownIdentity(),
		folder:   folder,
		maxBytes: defaultMaxBytes,
		capsFor:  defaultCaps,
		// With two or more, one slow module does not hold up the others.
		slots:   make(chan struct{}, min(max(runtime.GOMAXPROCS(0)/2, 2), 4)),
		flights: map[[32]byte]*flight{},
	}
	if c.program == "" && canBeChild.Load() {
		c.program = ownExecutable()
	}
	c.closed, c.close = context.WithCancelCause(context.Background())
	return c, nil
}

// FolderError says why a temporary folder is in use, or returns nil.
func (c *Cache) FolderError() error { return c.folder.problem() }

// Get returns the compiled module, which the caller closes.
func (c *Cache) Get(ctx context.Context, source Source) (*Artifact, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.closed, func() { cancel(errClosed) })()

	own, err := c.takeOff(ctx, source.Digest)
	if err != nil {
		return nil, err
	}
	defer c.land(source.Digest, own)
	artifact, err := c.loadOrBuild(ctx, source)
	if errors.Is(err, errStorage) {
		c.folder.abandon(err)
		artifact, err = c.loadOrBuild(ctx, source)
	}
	if errors.Is(err, ErrRefused) || errors.Is(err, ErrTime) || errors.Is(err, ErrMemory) {
		own.verdict = err
	}
	return artifact, err
}

// takeOff waits until no other call is working on the digest.
func (c *Cache) takeOff(ctx context.Context, digest [32]byte) (*flight, error) {
	for {
		c.mu.Lock()
		if c.closed.Err() != nil {
			c.mu.Unlock()
			return nil, errClosed
		}
		other := c.flights[digest]
		if other == nil {
			own := &flight{done: make(chan struct{})}
			c.flights[digest] = own
			c.running.Add(1)
			c.mu.Unlock()
			return own, nil
		}
		c.mu.Unlock()
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-other.done:
			if other.verdict != nil {
				return nil, other.verdict
			}
		}
	}
}

func (c *Cache) land(digest [32]byte, own *flight) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.flights, digest)
	close(own.done)
	c.running.Done()
}

func (c *Cache) loadOrBuild(ctx context.Context, source Source) (*Artifact, error) {
	dir, err := c.entryDir(source)
	if err != nil {
		return nil, err
	}
	if artifact, err := load(ctx, dir); err == nil {
		return artifact, nil
	}
	// Another process may prune or discard a new entry before it is loaded.
	const attempts = 2
	for range attempts {
		if err = c.buildEntry(ctx, source, dir); err != nil {
			return nil, err
		}
		var artifact *Artifact
		if artifact, err = load(ctx, dir); err == nil {
			c.makeRoomAfter(dir)
			return artifact, nil
		}
	}
	return nil, fmt.Errorf("%w: %w", errStorage, err)
}

// buildEntry compiles into a folder beside dir, then renames that to dir.
func (c *Cache) buildEntry(ctx context.Context, source Source, dir string) error {
	if c.program == "" && !source.Trusted {
		return fmt.Errorf("%w: modules are compiled in a child process; call host.Init at the top of main, or name a promptcell binary as the compiler", ErrNoCompiler)
	}
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	wasm, err := source.Bytes()
	if err != nil {
		return err
	}
	staging, err := os.MkdirTemp(filepath.Dir(dir), stagingPrefix)
	if err != nil {
		return fmt.Errorf("%w: %w", errStorage, err)
	}
	defer os.RemoveAll(staging)
	task := job{Build: c.identity.build, Key: filepath.Base(dir), Dir: staging, Size: len(wasm), Caps: c.capsFor(len(wasm))}
	if task.NativeDir, err = makeNativeDir(ctx, staging); err != nil {
		return fmt.Errorf("%w: %w", errStorage, err)
	}
	if err = c.run(ctx, task, wasm, source.Trusted); err == nil {
		publish(staging, dir)
	}
	return err
}

func (c *Cache) run(ctx context.Context, task job, wasm []byte, trusted bool) error {
	err := ErrNoCompiler
	if c.program != "" {
		err = runChild(ctx, c.program, task, wasm)
	}
	if errors.Is(err, ErrNoCompiler) && trusted {
		return task.run(ctx, wasm)
	}
	return err
}

func (c *Cache) entryDir(source Source) (string, error) {
	root, err := c.folder.path()
	return filepath.Join(root, c.identity.key(source.Digest)), err
}

// Has reports whether Get is likely to need no compiling.
func (c *Cache) Has(source Source) bool {
	dir, err := c.entryDir(source)
	if err == nil {
		_, err = os.Stat(filepath.Join(dir, manifestName))
	}
	return err == nil
}

// Discard deletes the source's entry. Its open artifacts keep working.
func (c *Cache) Discard(source Source) {
	if dir, err := c.entryDir(source); err == nil {
		remove(dir)
	}
}

// Close ends the running compiles and deletes any temporary folder.
func (c *Cache) Close() error {
	c.mu.Lock()
	c.close(errClosed)
	c.mu.Unlock()
	c.running.Wait()
	return c.folder.close()
}
