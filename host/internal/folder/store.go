package folder

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// store is a file system whose links are followed only on request.
type store interface {
	// readDir describes the entries of a folder, without following links.
	readDir(dir place) ([]fs.FileInfo, error)
	// open opens a regular file. It fails if a link has appeared on the way to it.
	open(file place) (fs.File, error)
	// follow returns where a link ends, or why that is off limits.
	follow(link place) (place, fs.FileInfo, error)
}

// place is where a file really is: a slash-separated path with no links in it, below the
// root or an allowed folder. In an fs.FS, base is empty.
type place struct{ base, path string }

func (p place) join(name string) place { return place{p.base, path.Join(p.path, name)} }

var (
	errLeaves     = errors.New("it leads out of the prompt folder; copy its target in, or allow the target's folder with --allow-links")
	errHidden     = errors.New("it leads to a hidden file, which is never served; copy the target in if it is meant to be")
	errDangling   = errors.New("its target is missing or cannot be reached; repair or remove it")
	errCycle      = errors.New("it leads back to a folder that contains it; remove it")
	errCrowded    = errors.New("too many links lead to the same folder; remove some")
	errTooDeep    = errors.New("folders are nested too deeply")
	errNotRegular = errors.New("it is not a regular file")
	errReplaced   = errors.New("it was replaced while being read")
)

// exposesHidden reports whether a link to a path below the root would reveal what the root
// keeps back. Names such as "..data" are how Kubernetes mounts a volume.
func exposesHidden(target string) bool {
	return target != "." && slices.ContainsFunc(strings.Split(target, "/"), func(name string) bool {
		return isHidden(name) && !strings.HasPrefix(name, "..")
	})
}

// exposesSecret is exposesHidden for an allowed folder. Dotfile managers keep prompts under
// folders such as ".claude", so only the folders that hold credentials stay shut.
func exposesSecret(target string, info fs.FileInfo) bool {
	if !info.IsDir() && isHidden(path.Base(target)) {
		return true
	}
	return slices.ContainsFunc(strings.Split(strings.ToLower(target), "/"), func(name string) bool {
		return slices.Contains([]string{".git", ".ssh", ".gnupg", ".aws", ".kube", ".docker"}, name)
	})
}

// withoutPath drops the host's paths from an error of the file system.
func withoutPath(err error) error {
	for {
		var pathErr *fs.PathError
		var linkErr *os.LinkError
		switch {
		case errors.As(err, &pathErr):
			err = pathErr.Err
		case errors.As(err, &linkErr):
			err = linkErr.Err
		default:
			return err
		}
	}
}

// describe turns entries into their descriptions, less those that have gone meanwhile.
func describe(entries []fs.DirEntry, err error) ([]fs.FileInfo, error) {
	if err != nil {
		return nil, err
	}
	infos := make([]fs.FileInfo, 0, len(entries))
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil {
			infos = append(infos, info)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return infos, nil
}
