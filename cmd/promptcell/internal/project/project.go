// Package project finds the source folders of plugins and builds them with their toolchains.
// Toolchains run with the user's rights, outside the sandbox.
package project

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Project is the source folder of one plugin.
type Project struct {
	// Dir is absolute, with links resolved, as toolchains report it.
	Dir       string
	toolchain toolchain
}

type toolchain interface {
	// prepare gets the project ready to compile, and lists what the result depends on.
	prepare(ctx context.Context, dir string) (Sources, error)
	compile(ctx context.Context, dir, output string) error
}

// Named returns what someone who asks to build a folder means: the folder itself, or else the
// projects below it. It takes any Go program for a plugin, where Find goes by what it imports.
func Named(dir string) (root string, projects []*Project, err error) {
	if root, err = Resolve(dir); err != nil {
		return "", nil, err
	}
	if p := open(root); p != nil {
		return root, []*Project{p}, nil
	}
	projects = Find(root)
	if isMain, _ := inspectGo(root); isMain && len(projects) == 0 {
		projects = []*Project{{root, goToolchain{}}}
	}
	return root, projects, nil
}

// Is reports whether a folder is itself a project.
func Is(dir string) bool { return open(dir) != nil }

func open(dir string) *Project {
	if _, isPlugin := inspectGo(dir); isPlugin {
		return &Project{dir, goToolchain{}}
	}
	if _, uses := readManifest(dir); uses {
		return &Project{dir, assemblyScript{}}
	}
	return nil
}

// Resolve returns a path as [Project.Dir] spells it.
func Resolve(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(path); os.IsNotExist(err) {
		return "", fmt.Errorf("%s does not exist", path)
	}
	return filepath.EvalSymlinks(absolute)
}

// Find returns the projects in a resolved folder and below it, in order of their paths.
func Find(root string) []*Project {
	var projects []*Project
	Walk(root, func(path string, entry fs.DirEntry) {
		if !entry.IsDir() || isGoIgnored(root, path) {
			return
		}
		if p := open(path); p != nil {
			projects = append(projects, p)
		}
	})
	return projects
}

func isGoIgnored(root, path string) bool {
	below := filepath.ToSlash(strings.TrimPrefix(path, root)) + "/"
	return strings.Contains(below, "/testdata/") || strings.Contains(below, "/vendor/")
}

// IsPrivate reports whether a name is one that is never a prompt and holds none.
func IsPrivate(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") || name == "node_modules"
}

// Walk visits root and what is below it, less private names. It follows no links, and passes
// over folders that it cannot read, which loading reports.
func Walk(root string, visit func(path string, entry fs.DirEntry)) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case path == root || !IsPrivate(entry.Name()):
			visit(path, entry)
		case entry.IsDir():
			return fs.SkipDir
		}
		return nil
	})
}

// Output is the name of the file that a build makes, unless it is given another.
func (p *Project) Output() string { return FileStem(p.Dir) + ".wasm" }

// Build compiles the plugin. It writes only dependencies to the project's folder. The sources
// are those that it read, and are returned even with an error, which may be a [*BuildError].
func (p *Project) Build(ctx context.Context) ([]byte, Snapshot, error) {
	sources, err := p.toolchain.prepare(ctx, p.Dir)
	before := sources.snapshot()
	if err != nil {
		return nil, before, err
	}
	scratch, err := os.MkdirTemp("", "promptcell-build-")
	if err != nil {
		return nil, before, err
	}
	defer os.RemoveAll(scratch)
	output := filepath.Join(scratch, "plugin.wasm")
	if err := p.toolchain.compile(ctx, p.Dir, output); err != nil {
		return nil, before, err
	}
	wasm, err := os.ReadFile(output)
	if os.IsNotExist(err) {
		err = &BuildError{Summary: "the build wrote no module; its last command must be the compiler"}
	}
	return wasm, before, err
}
