package chain

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/promptcell/promptcell/host/internal/audit/private"
)

// TornSuffix names the file beside a log that gets the fragments which crashes leave.
const TornSuffix = ".torn"

// checkOpening keeps a mistyped path from damaging some other file.
func checkOpening(file *os.File) error {
	start := make([]byte, len(byteOrderMark)+len(Opening))
	n, err := file.ReadAt(start, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if !startsRecord(bytes.TrimPrefix(start[:n], []byte(byteOrderMark))) {
		return errors.New("it is not an audit log; name another file")
	}
	return nil
}

// lastLink finds the record that the next one follows, and the log's size once it ends with
// a whole line. It asks the file each time, since other processes write too.
func (f *File) lastLink(size int64) (link, int64, error) {
	if size > 0 {
		end, err := f.readBefore(size)
		if err != nil {
			return link{}, 0, err
		}
		if last, ok := parseLink(trimLineEnd(end)); ok && bytes.HasSuffix(end, []byte("\n")) {
			return last, size, nil
		}
		if size, err = f.mend(); err != nil {
			return link{}, 0, err
		}
	}
	last, err := f.searchBack(size)
	return last, size, err
}

// readBefore returns the bytes where a trailer that ends at offset would be.
func (f *File) readBefore(offset int64) ([]byte, error) {
	n, err := f.log.ReadAt(f.trailer[:min(offset, trailerSize)], max(0, offset-trailerSize))
	if errors.Is(err, io.EOF) { // truncated by a rotation just now
		err = nil
	}
	return f.trailer[:n], err
}

// mend makes the log end with a line end, and returns its size. A fragment is moved aside:
// its call was never answered, and every line of the log stays JSON.
func (f *File) mend() (int64, error) {
	info, err := f.log.Stat()
	if err != nil {
		return 0, err
	}
	size := info.Size()
	start, err := f.lineStart(size)
	if err != nil || start == size {
		return size, err
	}
	end, err := f.readBefore(size)
	if err != nil {
		return 0, err
	}
	if _, whole := parseLink(trimLineEnd(end)); whole {
		_, err := f.log.WriteString("\n")
		return size + 1, err
	}
	torn, err := private.Open(f.path+TornSuffix, os.O_APPEND, nil)
	if err != nil {
		return 0, err
	}
	_, err = io.Copy(torn, io.MultiReader(io.NewSectionReader(f.log, start, size-start), strings.NewReader("\n")))
	if err := errors.Join(err, torn.Close()); err != nil {
		return 0, err
	}
	return start, f.log.Cut(start)
}

// lineStart returns the offset just past the last line end before offset, or 0.
func (f *File) lineStart(offset int64) (int64, error) {
	block := make([]byte, 4<<10)
	for offset > 0 {
		from := max(0, offset-int64(len(block)))
		if _, err := f.log.ReadAt(block[:offset-from], from); err != nil {
			return 0, err
		}
		if at := bytes.LastIndexByte(block[:offset-from], '\n'); at >= 0 {
			return from + int64(at) + 1, nil
		}
		offset = from
	}
	return 0, nil
}

// searchBack passes over lines that are no records, which are for Verify to report.
func (f *File) searchBack(offset int64) (link, error) {
	for offset > 0 {
		end, err := f.readBefore(offset)
		if last, ok := parseLink(trimLineEnd(end)); ok || err != nil {
			return last, err
		}
		if offset, err = f.lineStart(offset - 1); err != nil {
			return link{}, err
		}
	}
	return f.loadHead()
}

// storeHead pads the trailer, so that one write replaces a longer one.
func (f *File) storeHead(trailer []byte) error {
	for i := copy(f.trailer[:], trailer); i < trailerSize; i++ {
		f.trailer[i] = ' '
	}
	_, err := f.head.WriteAt(f.trailer[:], 0)
	return err
}

// loadHead returns the zero link if there has been no record.
func (f *File) loadHead() (link, error) {
	n, err := f.head.ReadAt(f.trailer[:], 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return link{}, err
	}
	last, _ := parseLink(bytes.TrimSpace(f.trailer[:n]))
	return f.rotatedSuccessor(last), nil
}

// rotatedSuccessor returns the record after the head if a rotated file ends with it, and
// otherwise the head. A process that is killed between its two writes leaves the head one behind.
func (f *File) rotatedSuccessor(head link) link {
	dir, name := filepath.Split(f.path)
	stem, _, _ := strings.Cut(name, ".")
	beside, _ := os.ReadDir(dir) // what cannot be listed or read leaves the head as it is
	for _, entry := range beside {
		if head.seq > 0 && entry.Type().IsRegular() && strings.HasPrefix(entry.Name(), stem) {
			if last := lastLinkOf(filepath.Join(dir, entry.Name())); last.prev == head.hash {
				return last
			}
		}
	}
	return head
}

func lastLinkOf(path string) link {
	file, err := os.Open(path)
	if err != nil {
		return link{}
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	end, _ := io.ReadAll(io.NewSectionReader(file, max(0, size-trailerSize), trailerSize))
	last, _ := parseLink(trimLineEnd(end))
	return last
}
