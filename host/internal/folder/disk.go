package folder

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
)

// disk is the operating system's file system. Its paths have no links in them.
type disk struct {
	root    string
	allowed []string
}

func locateOnDisk(given string, allowLinks []string) (origin, error) {
	info, err := os.Stat(given)
	if err != nil {
		return origin{}, withoutPath(err)
	}
	root, err := filepath.EvalSymlinks(given)
	if err != nil {
		return origin{}, withoutPath(err)
	}
	start := origin{name: filepath.Base(given)}
	if !info.IsDir() {
		if !info.Mode().IsRegular() {
			return origin{}, errNotRegular
		}
		if start.only, err = soleSource(given, root); err != nil {
			return origin{}, err
		}
		root = filepath.Dir(root)
	}
	d := disk{root: root}
	for _, dir := range allowLinks {
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			d.allowed = append(d.allowed, resolved)
		}
	}
	start.store, start.root = d, place{root, "."}
	return start, nil
}

// soleSource describes a file that was given in place of a folder. If it is a link, the link's
// name counts where that is a prompt's.
func soleSource(given, resolved string) (*Source, error) {
	for _, file := range []string{given, resolved} {
		name := composed(filepath.Base(file))
		dialect, stem := classify(name)
		if dialect == "" || isPrivate(name) || isReserved(name) {
			continue
		}
		if stem == "" {
			stem = filepath.Base(filepath.Dir(file))
		}
		source := &Source{Path: composed(filepath.Base(resolved)), Dialect: dialect}
		source.Name = promptName(stem)
		return source, nil
	}
	return nil, errors.New("not a prompt file: give a folder, or a .j2, .jinja, .md, .toml or .wasm file " +
		"that is no README or the like and whose name starts with neither . nor _")
}

func (p place) onDisk() string { return filepath.Join(p.base, filepath.FromSlash(p.path)) }

func (d disk) readDir(dir place) ([]fs.FileInfo, error) {
	root, err := descend(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	file, err := root.Open(".")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return describe(file.ReadDir(-1))
}

func (d disk) open(file place) (fs.File, error) {
	root, err := descend(place{file.base, path.Dir(file.path)})
	if err != nil {
		return nil, err
	}
	defer root.Close()
	name := path.Base(file.path)
	seen, err := root.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !seen.Mode().IsRegular() {
		return nil, errNotRegular
	}
	// O_NONBLOCK is for a FIFO that has taken the file's place since.
	opened, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := opened.Stat(); err != nil || !info.Mode().IsRegular() || !os.SameFile(seen, info) {
		opened.Close()
		return nil, errReplaced
	}
	return opened, nil
}

// descend opens a folder one name at a time. An os.Root keeps links from leading out, but
// would follow one to a hidden folder within, so each step checks what it has opened.
func descend(dir place) (*os.Root, error) {
	root, err := os.OpenRoot(dir.base + folderOnly)
	if err != nil || dir.path == "." {
		return root, err
	}
	for name := range strings.SplitSeq(dir.path, "/") {
		next, err := enter(root, name)
		root.Close()
		if err != nil {
			return nil, err
		}
		root = next
	}
	return root, nil
}

// folderOnly ends a path that must fail, and not block, if it names a FIFO.
const folderOnly = string(filepath.Separator) + "."

func enter(parent *os.Root, name string) (*os.Root, error) {
	seen, err := parent.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !seen.IsDir() {
		return nil, errReplaced
	}
	child, err := parent.OpenRoot(name + folderOnly)
	if err != nil {
		return nil, err
	}
	if info, err := child.Stat("."); err != nil || !os.SameFile(seen, info) {
		child.Close()
		return nil, errReplaced
	}
	return child, nil
}

func (d disk) follow(link place) (place, fs.FileInfo, error) {
	// Stat goes first because the kernel gives up on a chain of links much sooner.
	info, err := os.Stat(link.onDisk())
	if err != nil {
		return place{}, nil, errDangling
	}
	resolved, err := filepath.EvalSymlinks(link.onDisk())
	if err != nil {
		return place{}, nil, errDangling
	}
	refusal := errLeaves
	if target, ok := below(d.root, resolved); ok {
		if !exposesHidden(target.path) {
			return target, info, nil
		}
		refusal = errHidden
	}
	for _, dir := range d.allowed {
		if target, ok := below(dir, resolved); ok {
			if !exposesSecret(target.path, info) {
				return target, info, nil
			}
			refusal = errHidden
		}
	}
	return place{}, info, refusal
}

func below(base, target string) (place, bool) {
	relative, err := filepath.Rel(base, target)
	return place{base, filepath.ToSlash(relative)}, err == nil && filepath.IsLocal(relative)
}
