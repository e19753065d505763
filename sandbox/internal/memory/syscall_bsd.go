//go:build unix && !linux

package memory

import "golang.org/x/sys/unix"

const noReserve = 0

func keepPagesApart([]byte) error { return nil }

// drop gives pages back to the system. They then read as zeros, which madvise
// does not promise here.
func drop(pages []byte) error {
	_, err := mmap(-1, 0, pages, len(pages), readWrite, anonymous|unix.MAP_FIXED)
	return err
}
