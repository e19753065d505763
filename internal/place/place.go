// Package place says where a path really is, to keep secrets out of served folders.
package place

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Resolve returns an absolute path without links, for a file that need not exist. It follows
// a link whose target is missing too, since creating the file would.
func Resolve(path string) string {
	const mostLinks = 40
	return resolve(path, mostLinks)
}

func resolve(path string, links int) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil && filepath.IsAbs(resolved) {
		return resolved
	}
	if working, wdErr := os.Getwd(); err == nil && wdErr == nil && filepath.VolumeName(resolved) == "" && !os.IsPathSeparator(resolved[0]) {
		return filepath.Join(resolve(working, links), resolved)
	}
	dir, name := filepath.Split(strings.TrimRight(filepath.FromSlash(path), string(filepath.Separator)))
	if !errors.Is(err, fs.ErrNotExist) || name == "" || name == "." {
		absolute, _ := filepath.Abs(path)
		return cmp.Or(absolute, path)
	}
	dir = resolve(cmp.Or(dir, "."), links)
	target, err := os.Readlink(filepath.Join(dir, name))
	if err != nil || links == 0 {
		return filepath.Join(dir, name)
	}
	if !filepath.IsAbs(target) {
		target = dir + string(filepath.Separator) + target
	}
	return resolve(target, links-1)
}

// Root returns the folder that serving a path opens up: the path itself or, for one prompt
// file, its folder.
func Root(served string) string {
	root := Resolve(served)
	if info, err := os.Stat(root); err == nil && !info.IsDir() {
		return filepath.Dir(root)
	}
	return root
}

// Inside reports whether a file, which need not exist, is or lies in the folder that serving
// a path opens up, either where it is named or where its links lead.
func Inside(file, served string) bool {
	root, resolved := Root(served), Resolve(file)
	named := filepath.Join(Resolve(filepath.Dir(file)), filepath.Base(file))
	return slices.ContainsFunc(slices.Concat(Above(named), Above(resolved), []string{resolved}), func(dir string) bool {
		return dir == root || SameFile(dir, root)
	})
}

// Above returns the folders that an absolute path lies in, innermost first.
func Above(path string) []string {
	var dirs []string
	for dir := filepath.Dir(path); dir != path; path, dir = dir, filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return dirs
}

// SameFile reports whether two paths exist and lead to the same file or folder.
func SameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}
