package memory

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

const noReserve = unix.MAP_NORESERVE

// keepPagesApart stops the kernel from rearranging a mapping in the background. A huge
// page would make pages writable with no fault, and a merge could turn a written page
// into the zero page; the tracker would miss both.
func keepPagesApart(space []byte) error {
	for _, advice := range []int{unix.MADV_NOHUGEPAGE, unix.MADV_UNMERGEABLE} {
		// EINVAL means that the kernel lacks the feature.
		if err := unix.Madvise(space, advice); err != nil && !errors.Is(err, unix.EINVAL) {
			return os.NewSyscallError("madvise", err)
		}
	}
	return nil
}

// drop gives pages back to the system. They then read as what is mapped under them.
func drop(pages []byte) error {
	return os.NewSyscallError("madvise", unix.Madvise(pages, unix.MADV_DONTNEED))
}

// imageFile is a file in memory. Its zero value is no file.
type imageFile struct{ file *os.File }

func newImageFile(contents []byte) (imageFile, []byte, error) {
	fd, err := unix.MemfdCreate("promptcell", unix.MFD_CLOEXEC)
	if err != nil {
		return imageFile{}, nil, os.NewSyscallError("memfd_create", err)
	}
	f := imageFile{os.NewFile(uintptr(fd), "snapshot")}
	var data []byte
	if _, err = f.file.Write(contents); err == nil {
		data, err = mmap(fd, 0, nil, len(contents), unix.PROT_READ, unix.MAP_SHARED)
	}
	if err != nil {
		f.close()
		return imageFile{}, nil, err
	}
	return f, data, nil
}

// mapOver replaces space with a copy-on-write view of the file from offset on.
func (f imageFile) mapOver(space []byte, offset int) error {
	return replace(space, int(f.file.Fd()), offset, unix.MAP_PRIVATE|noReserve)
}

// mapZeros makes space as it was when it was reserved.
func mapZeros(space []byte) error { return replace(space, -1, 0, anonymous) }

func replace(space []byte, fd, offset, flags int) error {
	if _, err := mmap(fd, offset, space, len(space), readWrite, flags|unix.MAP_FIXED); err != nil {
		return err
	}
	return keepPagesApart(space)
}

func (f imageFile) close() {
	if f.file != nil {
		_ = f.file.Close() // nothing is lost with it
	}
}

// The PAGEMAP_SCAN request of Linux 6.7, from <linux/fs.h>.
const (
	pagemapScan = 0xc0606610

	pageIsFile    = 1 << 2
	pageIsPresent = 1 << 3
	pageIsSwapped = 1 << 4
	pageIsZero    = 1 << 5
)

type scanRequest struct {
	size, flags, start, end, walkEnd uint64
	regions                          *pageRegion
	capacity, maxPages               uint64
	inverted, allOf, anyOf, report   uint64
}

type pageRegion struct{ start, end, categories uint64 }

// tracker asks the kernel which pages a mapping has of its own.
type tracker struct{ pagemap int }

func openTracker() *tracker {
	fd, err := unix.Open("/proc/self/pagemap", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	return &tracker{pagemap: fd}
}

func (t *tracker) close() { _ = unix.Close(t.pagemap) }

// update brings m's written pages and sizes up to date, and reports whether it could.
//
// After keepPagesApart, a mapping gets a page of its own only through a page
// fault, and keeps it, in memory or in swap, until it is dropped. The count of
// faults covers every thread, never falls, and is read before the scan. So while
// it stands the last scan still holds, and asking is several times cheaper.
func (t *tracker) update(m *Memory) bool {
	faults := pageFaults()
	if faults != 0 && faults == m.faults {
		return true
	}
	m.faults = 0
	if !t.scan(m) {
		return false
	}
	m.faults = faults
	return true
}

// pageFaults counts those of all the process's threads, or returns 0.
func pageFaults() int64 {
	var usage unix.Rusage
	if unix.Getrusage(unix.RUSAGE_SELF, &usage) != nil {
		return 0
	}
	return usage.Minflt + usage.Majflt
}

func (t *tracker) scan(m *Memory) bool {
	m.written, m.private, m.shared = m.written[:0], 0, 0
	var regions [128]pageRegion
	base := uint64(uintptr(unsafe.Pointer(unsafe.SliceData(m.space))))
	request := scanRequest{
		size: uint64(unsafe.Sizeof(scanRequest{})), start: base, end: base + uint64(m.reach),
		regions: &regions[0], capacity: uint64(len(regions)),
		inverted: pageIsZero, allOf: pageIsZero, anyOf: pageIsPresent | pageIsSwapped, report: pageIsFile,
	}
	for request.start < request.end {
		n, _, errno := unix.RawSyscall(unix.SYS_IOCTL, uintptr(t.pagemap), pagemapScan, uintptr(unsafe.Pointer(&request)))
		if errno != 0 || request.walkEnd <= request.start {
			return false
		}
		for _, r := range regions[:n] {
			if r.categories&pageIsFile != 0 {
				m.shared += int(r.end - r.start)
				continue
			}
			m.private += int(r.end - r.start)
			m.written = extend(m.written, span{int(r.start - base), int(r.end - base)})
		}
		request.start = request.walkEnd
	}
	return true
}
