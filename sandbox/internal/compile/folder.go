package compile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
)

// A folder is where entries are kept: the chosen place for as long as that is
// private and writable, and a temporary one from then on. Whoever can write
// there can run code in this process.
type folder struct {
	mu        sync.Mutex
	chosen    string
	unusable  error // why chosen was given up
	temporary string
	closed    bool
}

func openFolder(dir string) (*folder, error) {
	f := &folder{}
	f.chosen, f.unusable = choose(dir)
	_, err := f.path()
	return f, err
}

func choose(dir string) (string, error) {
	if dir == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		dir = filepath.Join(base, "promptcell")
	}
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return "", err
	}
	// Pruning deletes what it finds, so it gets a folder of its own.
	dir = filepath.Join(dir, "compiled")
	if err := prepare(dir); err != nil {
		return "", err
	}
	probe, err := os.MkdirTemp(dir, stagingPrefix)
	if err != nil {
		return "", err
	}
	return dir, os.Remove(probe)
}

func prepare(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return errors.Join(ensurePrivate(dir), checkAncestors(dir))
}

// path checks the folder each time, because caches get deleted while in use.
func (f *folder) path() (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return "", errClosed
	}
	if f.unusable == nil {
		if f.unusable = prepare(f.chosen); f.unusable == nil {
			return f.chosen, nil
		}
	}
	if f.temporary == "" || ensurePrivate(f.temporary) != nil {
		dir, err := os.MkdirTemp("", "promptcell-")
		if err != nil {
			return "", fmt.Errorf("%w: %w; nor in a temporary folder: %w", errStorage, f.unusable, err)
		}
		f.temporary = dir
	}
	return f.temporary, nil
}

// abandon gives up the chosen place.
func (f *folder) abandon(cause error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.unusable == nil {
		f.unusable = cause
	}
}

func (f *folder) problem() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.unusable
}

func (f *folder) close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
	return os.RemoveAll(f.temporary)
}
