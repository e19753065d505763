package folder

import (
	"io/fs"
	"path"
	"path/filepath"
	"strings"
)

// virtual is an fs.FS. Where its root lies is unknown, so every absolute link leaves it.
type virtual struct{ fsys fs.FS }

// mostHops is how many links one link may pass through, as on Linux.
const mostHops = 40

func (v virtual) readDir(dir place) ([]fs.FileInfo, error) {
	return describe(fs.ReadDir(v.fsys, dir.path))
}

func (v virtual) open(file place) (fs.File, error) {
	if _, hasLinks := v.fsys.(fs.ReadLinkFS); hasLinks {
		switch target, info, err := v.follow(file); {
		case err != nil || target != file:
			return nil, errReplaced
		case !info.Mode().IsRegular():
			return nil, errNotRegular
		}
	}
	return v.fsys.Open(file.path)
}

func (v virtual) follow(link place) (place, fs.FileInfo, error) {
	links, ok := v.fsys.(fs.ReadLinkFS)
	if !ok {
		return place{}, nil, errDangling
	}
	target, err := resolve(links, link.path)
	if err != nil {
		return place{}, nil, err
	}
	info, err := links.Lstat(target)
	if err != nil {
		return place{}, nil, errDangling
	}
	if exposesHidden(target) {
		return place{}, info, errHidden
	}
	return place{path: target}, info, nil
}

// resolve returns the path without links that name stands for.
func resolve(fsys fs.ReadLinkFS, name string) (string, error) {
	resolved, hops := ".", 0
	for rest := name; rest != ""; {
		var first string
		first, rest, _ = strings.Cut(rest, "/")
		next := path.Join(resolved, first)
		if !fs.ValidPath(next) {
			return "", errLeaves
		}
		info, err := fsys.Lstat(next)
		if err != nil {
			return "", errDangling
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			resolved = next
			continue
		}
		target, err := fsys.ReadLink(next)
		if hops++; err != nil || hops > mostHops {
			return "", errDangling
		}
		if target = filepath.ToSlash(target); path.IsAbs(target) || filepath.VolumeName(target) != "" {
			return "", errLeaves
		}
		rest = target + "/" + rest
	}
	return resolved, nil
}
