package chain

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/promptcell/promptcell/host/internal/audit/private"
)

// HeadSuffix names the file beside a log that writers lock. It holds the end of the last
// record, which carries the chain over a rotation.
const HeadSuffix = ".head"

const (
	// syncDelay leaves the other half of a second to the disk.
	syncDelay = 500 * time.Millisecond
	// lockPatience bounds the wait for a process that was stopped while it held the lock.
	lockPatience = 5 * time.Second
	// headCheckEvery is how often a writer makes sure that its lock is still the shared one.
	headCheckEvery = 10 * time.Millisecond
)

// File is a log that is open for appending. It is safe for concurrent use.
type File struct {
	path string

	mu          sync.Mutex
	log, head   *private.File // nil after a failure to open them again
	headChecked time.Time
	trailer     [trailerSize]byte
	syncer      *time.Timer // nil while all is synced
	// syncErr lasts until the file is replaced: a later sync could succeed with the data lost.
	syncErr error
	closed  bool
}

// Open opens or creates a log, and mends a last line that a crash has torn.
func Open(path string) (*File, error) {
	f := &File{path: path}
	if err := f.Append(nil); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Append writes an object, given without its closing brace, as the next record. It uses the
// room behind the object. Once it returns, the record survives the end of this process;
// within a second, that of the machine too. Nil writes nothing.
func (f *File) Append(object []byte) error {
	if len(object) > MaxLine-trailerSize {
		return fmt.Errorf("the record takes %d bytes; the limit is %d", len(object), MaxLine)
	}
	sum := sha256.New()
	sum.Write(object)

	f.mu.Lock()
	defer f.mu.Unlock()
	size, err := f.lock()
	if err != nil {
		return err
	}
	defer unlock(f.head.File)
	last, size, err := f.lastLink(size)
	if err != nil || object == nil {
		return err
	}
	return f.write(object, sum, last, size)
}

func (f *File) write(object []byte, sum hash.Hash, last link, size int64) error {
	if f.syncErr != nil {
		return f.syncErr
	}
	line := last.seal(object, sum, size == 0)
	_, err := f.log.Write(line)
	if err == nil {
		err = f.storeHead(line[len(object) : len(line)-1])
	}
	if err != nil {
		// The call fails, so its record must not stay. If it does, it is a torn line.
		_ = f.log.Cut(size)
		return err
	}
	if f.syncer == nil {
		f.syncer = time.AfterFunc(syncDelay, f.sync)
	}
	return nil
}

// lock locks out other processes, and returns the size of the file that the path now names.
func (f *File) lock() (size int64, err error) {
	for range 100 {
		if f.closed {
			return 0, fs.ErrClosed
		}
		if f.log == nil {
			if err := f.open(); err != nil {
				return 0, err
			}
		}
		if err := awaitLock(f.head.File); err != nil {
			return 0, fmt.Errorf("locking %s: %w", f.head.Name(), err)
		}
		if size, current := f.log.Current(); current && f.headIsCurrent() {
			return size, nil
		}
		unlock(f.head.File)
		if err := f.release(); err != nil {
			return 0, err
		}
	}
	return 0, fmt.Errorf("%s is replaced as fast as it can be opened", f.path)
}

func (f *File) headIsCurrent() bool {
	if time.Since(f.headChecked) < headCheckEvery {
		return true
	}
	f.headChecked = time.Now()
	_, current := f.head.Current()
	return current
}

func awaitLock(file *os.File) error {
	var waited time.Duration
	for delay := 20 * time.Microsecond; waited < lockPatience; delay = min(2*delay, 2*time.Millisecond) {
		if locked, err := tryLock(file); locked || err != nil {
			return err
		}
		time.Sleep(delay)
		waited += delay
	}
	return fmt.Errorf("another process has held it for %s", lockPatience)
}

func (f *File) open() error {
	log, err := private.Open(f.path, os.O_APPEND, checkOpening)
	if err != nil {
		return err
	}
	head, err := private.Open(f.path+HeadSuffix, 0, nil)
	if err != nil {
		return errors.Join(err, log.Close())
	}
	f.log, f.head, f.syncErr = log, head, nil
	return nil
}

func (f *File) sync() {
	f.mu.Lock()
	log, head := f.log, f.head
	f.syncer = nil
	f.mu.Unlock()
	if log == nil {
		return
	}
	err := errors.Join(log.Sync(), head.Sync())
	f.mu.Lock()
	defer f.mu.Unlock()
	if err != nil && f.log == log {
		f.syncErr = fmt.Errorf("records did not reach the disk; rotate the log or restart: %w", err)
	}
}

func (f *File) release() error {
	if f.log == nil {
		return nil
	}
	err := errors.Join(f.log.Sync(), f.head.Sync(), f.log.Close(), f.head.Close())
	f.log, f.head = nil, nil
	return err
}

// Close syncs and closes the log.
func (f *File) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.syncer != nil {
		f.syncer.Stop()
	}
	f.closed = true
	return errors.Join(f.syncErr, f.release())
}
