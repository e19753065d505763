package private

import (
	"io/fs"
	"syscall"

	"golang.org/x/sys/unix"
)

// quickSize returns the size of a path that is sure to name the file. It does not ask for the
// file's times, since the kernel would then give the next write a finer one, and journal it.
func quickSize(path string, file fs.FileInfo) (size int64, sure bool) {
	const wanted = unix.STATX_INO | unix.STATX_SIZE
	var found unix.Statx_t
	known, ok := file.Sys().(*syscall.Stat_t)
	if !ok || unix.Statx(unix.AT_FDCWD, path, 0, wanted, &found) != nil || found.Mask&wanted != wanted {
		return 0, false
	}
	return int64(found.Size), found.Ino == known.Ino && unix.Mkdev(found.Dev_major, found.Dev_minor) == known.Dev
}
