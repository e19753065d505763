package folder

import (
	"bytes"
	"cmp"
	"io/fs"
	"path"
	"strings"
	"time"
)

// Files returns the folder that holds these files, by valid slash-separated path. A skill at
// its root takes the given name. Unlike an fstest.MapFS, it is scanned in linear time.
// The bytes are shared, not copied: do not change them.
func Files(files map[string][]byte, name string) *Folder {
	m := memory{files: files, folders: map[string][]fs.FileInfo{}}
	for file, data := range files {
		info := memoryInfo{name: path.Base(file), size: int64(len(data))}
		for dir, known := path.Dir(file), false; !known; dir = path.Dir(dir) {
			known = m.folders[dir] != nil || dir == path.Dir(dir)
			m.folders[dir] = append(m.folders[dir], info)
			info = memoryInfo{name: path.Base(dir), mode: fs.ModeDir}
		}
	}
	start := origin{store: m, root: place{path: "."}, name: cmp.Or(name, "skill")}
	return &Folder{locate: func() (origin, error) { return start, nil }}
}

// Shows reports whether a scan would find a file at this path.
func Shows(file string) bool {
	for name := range strings.SplitSeq(file, "/") {
		if isHidden(name) || isReserved(name) || name == dependencies {
			return file == LockName
		}
	}
	return true
}

// memory is a store without links.
type memory struct {
	files   map[string][]byte
	folders map[string][]fs.FileInfo
}

func (m memory) readDir(dir place) ([]fs.FileInfo, error) { return m.folders[dir.path], nil }

func (m memory) open(file place) (fs.File, error) {
	return memoryFile{bytes.NewReader(m.files[file.path]), m.files[file.path], path.Base(file.path)}, nil
}

func (memory) follow(place) (place, fs.FileInfo, error) { return place{}, nil, errDangling }

type memoryFile struct {
	*bytes.Reader
	data []byte
	name string
}

func (f memoryFile) Stat() (fs.FileInfo, error) { return memoryInfo{name: f.name, size: f.Size()}, nil }
func (memoryFile) Close() error                 { return nil }

type memoryInfo struct {
	name string
	size int64
	mode fs.FileMode
}

func (i memoryInfo) Name() string      { return i.name }
func (i memoryInfo) Size() int64       { return i.size }
func (i memoryInfo) Mode() fs.FileMode { return i.mode }
func (i memoryInfo) IsDir() bool       { return i.mode.IsDir() }
func (memoryInfo) ModTime() time.Time  { return time.Time{} }
func (memoryInfo) Sys() any            { return nil }
