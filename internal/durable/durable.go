// Package durable writes files that a reader sees whole or not at all, also after a loss of power.
package durable

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// Replace replaces a user's file, or creates it. It keeps the file's permissions, and writes
// through a symbolic link.
func Replace(path string, data []byte) error {
	target := path
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		target = resolved
	}
	old, err := os.Stat(target)
	if err == nil && !old.Mode().IsRegular() {
		return fmt.Errorf("cannot write %s: it is not a regular file", path)
	}
	dir := filepath.Dir(target)
	if err = write(target, dir, data, 0o666, old); err == nil {
		err = SyncDir(dir)
	}
	if err == nil {
		return nil
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

// WritePrivate writes a file that only its owner can read, by way of a draft in the folder
// drafts. Its name lasts only after SyncDir, which many writes can share.
func WritePrivate(path, drafts string, data []byte) error {
	return write(path, drafts, data, 0o600, nil)
}

// write gives a file its name only once its content is on the disk. It has the permissions
// of like or, if that is nil, what the umask leaves of mode.
func write(path, drafts string, data []byte, mode fs.FileMode, like fs.FileInfo) error {
	// The dot keeps a server that watches the folder from reading the half-written file.
	draft := filepath.Join(drafts, ".promptcell-"+rand.Text())
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if like != nil {
		err = file.Chmod(like.Mode().Perm())
	}
	if err == nil {
		_, err = file.Write(data)
	}
	if err = cmp.Or(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft)
	}
	return err
}

// MakeDir is os.MkdirAll for private folders that last.
func MakeDir(path string) error {
	parent := filepath.Dir(path)
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || parent == path {
		return err
	}
	if err := MakeDir(parent); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return SyncDir(parent)
}

// SyncDir puts a folder's names on the disk, wherever there is a call for that. Windows has
// none, as NTFS journals names, and neither have some network file systems.
func SyncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := folder.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}
