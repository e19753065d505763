package folder

import (
	"io/fs"
	"time"
)

// stamp is what can be known of a file's content without reading it.
type stamp struct {
	size int64
	mode fs.FileMode
	// modified and changed are in nanoseconds; 0 is unknown. Programs can set modified back,
	// as cp -p does, but not changed.
	modified, changed int64
	inode             uint64
}

// stampOf leaves out a folder's size and times, which follow its hidden entries too.
func stampOf(info fs.FileInfo) stamp {
	s := wholeStamp(info)
	if info.IsDir() {
		return stamp{mode: s.mode, inode: s.inode}
	}
	return s
}

func wholeStamp(info fs.FileInfo) stamp {
	s := stamp{mode: info.Mode(), size: info.Size()}
	s.inode, s.changed = identity(info)
	if !info.ModTime().IsZero() {
		s.modified = info.ModTime().UnixNano()
	}
	return s
}

// latest is the time that a write would move.
func (s stamp) latest() int64 {
	if s.changed != 0 {
		return s.changed
	}
	return s.modified
}

// isCoarse reports whether the file system seems to keep whole seconds.
func (s stamp) isCoarse() bool { return s.latest()%int64(time.Second) == 0 }

// settledAt reports whether a write after the given time must give another stamp. One within
// the same tick of the file system's clock need not.
func (s stamp) settledAt(t time.Time) bool {
	tick := 50 * time.Millisecond
	if s.isCoarse() {
		tick += 2 * time.Second
	}
	return s.latest() != 0 && t.Sub(time.Unix(0, s.latest())) > tick
}
