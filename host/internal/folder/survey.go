package folder

import (
	"context"
	"hash/maphash"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// survey is a look at a folder that reads no file.
type survey struct {
	// sum differs when something that a load could see differs.
	sum uint64
	// anchors are the root and the links. What they lead to can change with no event in a
	// watched folder.
	anchors []anchor
	// probes are the files and folders on disk. Asking after each is much cheaper than a new
	// survey. There are none if one of them could change and keep its stamp.
	probes []probe
	// inUse is what foldersInUse gave for this look.
	inUse    []string
	readable bool
	took     time.Duration
}

type probe struct {
	path  string
	stamp stamp
}

func probeAt(path string) probe {
	info, err := os.Lstat(path)
	if err != nil {
		return probe{path: path}
	}
	return probe{path, wholeStamp(info)}
}

type anchor struct {
	path   string
	target target
}

// target is what a path leads to; the zero value is nothing.
type target struct {
	stamp stamp
	// resolved tells folders apart where the system has no inode numbers.
	resolved string
}

func targetOf(path string) target {
	info, err := os.Stat(path)
	if err != nil {
		return target{}
	}
	t := target{stamp: stampOf(info)}
	if t.stamp.inode == 0 {
		t.resolved, _ = filepath.EvalSymlinks(path)
	}
	return t
}

// survey looks at the folder, calling watch, if not nil, for each folder before it is read.
func (f *Folder) survey(ctx context.Context, seed maphash.Seed, watch func(place)) survey {
	began := time.Now()
	s := survey{inUse: f.foldersInUse()}
	watcher := &observer{}
	if f.path != "" {
		watcher.folder = func(dir place) {
			if watch != nil {
				watch(dir)
			}
			s.probes = append(s.probes, probeAt(dir.onDisk()))
		}
		s.anchors = []anchor{{f.path, targetOf(f.path)}}
		watcher.link = func(link place) { s.anchors = append(s.anchors, anchor{link.onDisk(), targetOf(link.onDisk())}) }
	}
	if l, err := f.list(ctx, watcher); err == nil {
		for _, dir := range s.inUse {
			if n := l.root.find(dir); n != nil {
				n.load()
			}
		}
		s.sum, s.readable = l.sum(seed, began), true
		l.eachNode(func(n *node) {
			if f.path != "" && n.isFile() {
				s.probes = append(s.probes, probe{n.place.onDisk(), n.stamp})
			}
		})
	}
	if !s.readable || slices.ContainsFunc(s.probes, func(p probe) bool { return !p.stamp.settledAt(began) }) {
		s.probes = nil
	}
	s.took = time.Since(began)
	return s
}

// foldersInUse returns the subfolders that the patterns of a sole source have reached.
func (f *Folder) foldersInUse() []string {
	last := f.last.Load()
	if last == nil || last.only == "" {
		return nil
	}
	last.mu.Lock()
	defer last.mu.Unlock()
	var dirs []string
	for _, dir := range last.loaded[1:] {
		dirs = append(dirs, dir.path)
	}
	slices.Sort(dirs)
	return dirs
}

func (l *Listing) sum(seed maphash.Seed, now time.Time) uint64 {
	type entry struct {
		path   string
		place  place
		stamp  stamp
		usable bool
		// With whole seconds, a second write can hide behind the stamp of the first: the
		// folder counts as changed once more when that can no longer happen.
		unsure bool
	}
	sum := uint64(1)
	l.eachNode(func(n *node) {
		sum += maphash.Comparable(seed, entry{n.path, n.place, n.stamp, n.err == nil, n.stamp.isCoarse() && !n.stamp.settledAt(now)})
	})
	return sum
}

// holds reports whether a new survey would surely find the same.
func (s survey) holds() bool {
	return len(s.probes) > 0 && !s.moved() && !slices.ContainsFunc(s.probes, func(p probe) bool { return probeAt(p.path) != p })
}

// moved reports whether an anchor leads somewhere else now.
func (s survey) moved() bool {
	for _, a := range s.anchors {
		if targetOf(a.path) != a.target {
			return true
		}
	}
	return false
}
