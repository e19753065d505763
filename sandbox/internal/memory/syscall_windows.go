package memory

import (
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// reserve returns address space that takes no memory until committed.
func reserve(size int) ([]byte, error) {
	at, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE, windows.PAGE_READWRITE)
	if err != nil {
		return nil, os.NewSyscallError("VirtualAlloc", err)
	}
	return unsafe.Slice((*byte)(unsafe.Add(nil, at)), size), nil
}

// commit makes reserved space usable.
func commit(pages []byte) error {
	_, err := windows.VirtualAlloc(address(pages), uintptr(len(pages)), windows.MEM_COMMIT, windows.PAGE_READWRITE)
	return os.NewSyscallError("VirtualAlloc", err)
}

// drop gives pages back to the system. Committed again, they read as zeros.
func drop(pages []byte) error {
	return os.NewSyscallError("VirtualFree", windows.VirtualFree(address(pages), uintptr(len(pages)), windows.MEM_DECOMMIT))
}

func release(space []byte) {
	// This fails only for a range that VirtualAlloc did not return.
	_ = windows.VirtualFree(address(space), 0, windows.MEM_RELEASE)
}

func address(b []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(b))) }
