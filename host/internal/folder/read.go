package folder

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/promptcell/promptcell/internal/text"
)

// ErrTooLarge matches the error for a file over the limit.
var ErrTooLarge = errors.New("the file is too large")

// File is a file's content. It is shared: do not change it.
type File struct {
	Path string
	// Data is UTF-8 with LF line ends, unless NotText is set; then it is the file's own bytes.
	Data []byte
	// Digest is the SHA-256 of Data.
	Digest [32]byte
	// NotText says why the file is not text. Where a line is at fault, it is a *text.Error.
	NotText error
}

// content is a node's file, read at most once so that all of one listing's readers agree.
type content struct {
	mu sync.Mutex
	reading
}

// reading is a file, and its stamp when it was read.
type reading struct {
	file  *File
	stamp stamp
	// settled means that any later change gives another stamp.
	settled bool
}

// Read returns a file of the listing, if it has at most limit bytes. A file that has not changed
// since the scan before is the same *File. A missing one matches fs.ErrNotExist.
func (l *Listing) Read(name string, limit int64) (*File, error) {
	n, err := l.fileAt(name)
	if err != nil {
		return nil, err
	}
	if n.stamp.size > limit {
		return nil, tooLarge(n.stamp.size, limit)
	}
	n.content.mu.Lock()
	defer n.content.mu.Unlock()
	if n.content.file == nil {
		if n.content.reading, err = n.refresh(l.earlier[n.path], limit); err != nil {
			return nil, err
		}
	}
	return n.content.file, nil
}

func (l *Listing) fileAt(name string) (*node, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch n := l.root.find(path.Clean(composed(name))); {
	case n == nil:
		return nil, fs.ErrNotExist
	case n.err != nil:
		return nil, errors.New(n.trouble())
	case n.isDir:
		return nil, errors.New("it is a folder")
	default:
		return n, nil
	}
}

// inherit takes over what the scan before had read, for the files that may still be there.
func (l *Listing) inherit(last *Listing) {
	last.mu.Lock()
	defer last.mu.Unlock()
	l.earlier = map[string]reading{}
	last.eachNode(func(n *node) {
		// A file that is being read just now is read again, which beats waiting for it.
		if n.content.mu.TryLock() {
			if n.content.file != nil && (l.only != "" || l.root.find(n.path) != nil) {
				l.earlier[n.path] = n.content.reading
			}
			n.content.mu.Unlock()
		}
	})
}

func (n *node) refresh(earlier reading, limit int64) (reading, error) {
	if earlier.settled && earlier.stamp == n.stamp {
		return earlier, nil
	}
	now, err := n.read(limit)
	// An editor's rename-on-save can fall between two steps of opening.
	for tries := 0; errors.Is(err, errReplaced) && tries < 3; tries++ {
		now, err = n.read(limit)
	}
	switch {
	case errors.Is(err, ErrTooLarge):
		return reading{}, err
	case err != nil:
		return reading{}, fmt.Errorf("cannot be read: %w", withoutPath(err))
	case earlier.file != nil && earlier.file.Digest == now.file.Digest:
		now.file = earlier.file
	}
	return now, nil
}

func (n *node) read(limit int64) (reading, error) {
	began := time.Now()
	file, err := n.tree.store.open(n.place)
	if err != nil {
		return reading{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return reading{}, err
	}
	if info.Size() > limit {
		return reading{}, tooLarge(info.Size(), limit)
	}
	if held, ok := file.(memoryFile); ok {
		return reading{file: newFile(n.path, held.data), stamp: stampOf(info)}, nil
	}
	var data bytes.Buffer
	data.Grow(int(max(info.Size(), 0)) + bytes.MinRead)
	// One byte past the limit shows a file that has grown, unless that sum overflows.
	size, err := data.ReadFrom(io.LimitReader(file, max(limit, limit+1)))
	if err != nil {
		return reading{}, err
	}
	if size > limit {
		return reading{}, tooLarge(size, limit)
	}
	read := reading{file: newFile(n.path, data.Bytes()), stamp: stampOf(info)}
	read.settled = read.stamp.settledAt(began)
	return read, nil
}

func newFile(name string, data []byte) *File {
	file := &File{Path: name, Data: data}
	if isMedia(name) {
		file.NotText = fmt.Errorf("a %s file is not text; attach it with image(), audio() or resource()", path.Ext(name))
	} else if decoded, err := text.Decode(data); err != nil {
		file.NotText = err
	} else if decoded != string(data) {
		file.Data = []byte(decoded)
	}
	file.Digest = sha256.Sum256(file.Data)
	return file
}

func tooLarge(size, limit int64) error {
	return fmt.Errorf("%w: it has %d bytes and the limit is %d", ErrTooLarge, size, limit)
}

// isMedia names formats whose bytes must stay as they are even where they look like text.
func isMedia(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".wasm", ".pdf", ".bin", ".zip", ".gz",
		".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".heic", ".bmp", ".ico", ".tif", ".tiff",
		".wav", ".mp3", ".ogg", ".oga", ".opus", ".flac", ".m4a", ".aac", ".aif", ".aiff", ".weba", ".webm", ".mp4":
		return true
	}
	return false
}
