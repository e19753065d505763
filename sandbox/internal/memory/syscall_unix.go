//go:build unix

package memory

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	readWrite = unix.PROT_READ | unix.PROT_WRITE
	anonymous = unix.MAP_PRIVATE | unix.MAP_ANON | noReserve
)

// reserve returns zeroed address space that takes no memory until written.
func reserve(size int) ([]byte, error) {
	space, err := mmap(-1, 0, nil, size, readWrite, anonymous)
	if err != nil {
		return nil, err
	}
	if err := keepPagesApart(space); err != nil {
		release(space)
		return nil, err
	}
	return space, nil
}

// commit makes reserved space usable, which here it already is.
func commit([]byte) error { return nil }

func release(space []byte) {
	// This fails only for a range that mmap did not return.
	_ = unix.MunmapPtr(unsafe.Pointer(unsafe.SliceData(space)), uintptr(len(space)))
}

func mmap(fd, offset int, at []byte, size, protection, flags int) ([]byte, error) {
	p, err := unix.MmapPtr(fd, int64(offset), unsafe.Pointer(unsafe.SliceData(at)), uintptr(size), protection, flags)
	if err != nil {
		return nil, os.NewSyscallError("mmap", err)
	}
	return unsafe.Slice((*byte)(p), size), nil
}
