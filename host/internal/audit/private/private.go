// Package private makes files that only their owner can read, and that survive a crash.
package private

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/promptcell/promptcell/internal/durable"
)

// File is an open file that knows whether its path still names it.
type File struct {
	*os.File
	path     string
	identity fs.FileInfo
}

// Open opens a regular file to read and write, creating it and its folders if need be.
// accept, if not nil, may refuse the file before its permissions are changed.
func Open(path string, flags int, accept func(*os.File) error) (*File, error) {
	if err := durable.MakeDir(filepath.Dir(path)); err != nil {
		return nil, err
	}
	file, err := openIn(filepath.Dir(path), filepath.Base(path), flags|os.O_RDWR|os.O_CREATE)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	f := &File{File: file, path: path}
	if err := f.adopt(accept); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), file.Close())
	}
	if err := durable.SyncDir(filepath.Dir(path)); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return f, nil
}

// openIn goes through an os.Root because Windows lets others rename only files opened so.
func openIn(dir, name string, flags int) (*os.File, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.OpenFile(name, flags, 0o600)
}

func (f *File) adopt(accept func(*os.File) error) (err error) {
	if f.identity, err = f.Stat(); err != nil {
		return err
	}
	if !f.identity.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	if accept != nil {
		if err := accept(f.File); err != nil {
			return err
		}
	}
	if isShared(f.identity) {
		return f.Chmod(0o600)
	}
	return nil
}

// isShared is false on Windows, where the folder's access list decides.
func isShared(info fs.FileInfo) bool {
	return info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows"
}

// Dir makes a folder, or takes away what access others have to it.
func Dir(path string) error {
	if err := durable.MakeDir(path); err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil || !isShared(info) {
		return err
	}
	return os.Chmod(path, 0o700)
}

// Current reports whether the path still names this file, and then its size.
func (f *File) Current() (size int64, current bool) {
	if size, sure := quickSize(f.path, f.identity); sure {
		return size, true
	}
	info, err := os.Stat(f.path)
	if err != nil || !os.SameFile(info, f.identity) {
		return 0, false
	}
	return info.Size(), true
}

// Cut shortens the file, if it is longer than size.
func (f *File) Cut(size int64) error {
	if info, err := f.Stat(); err != nil || info.Size() <= size {
		return err
	}
	if runtime.GOOS == "windows" { // where a handle that appends cannot truncate
		return os.Truncate(f.path, size)
	}
	return f.Truncate(size)
}

// Read returns a regular file of at most limit bytes.
func Read(path string, limit int64) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > limit:
		return nil, fmt.Errorf("%s has %d bytes; the limit is %d", path, info.Size(), limit)
	}
	return os.ReadFile(path)
}
