// Package folder finds, reads and watches the files of a prompt folder. It decides what is
// a prompt by name alone and never parses one.
package folder

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"sync/atomic"
	"time"
)

// Folder is a place that prompts come from. It holds no descriptors and needs no closing.
type Folder struct {
	// locate finds the root anew for each scan, since a link to it can be swapped.
	locate func() (origin, error)
	// path is the absolute path that was given; it is empty for an fs.FS.
	path string
	last atomic.Pointer[Listing]
	// recheck, if not zero, stands in for recheckEvery.
	recheck time.Duration
}

// origin is where one scan starts.
type origin struct {
	store store
	root  place
	// name is the root's own name, which a skill at the root takes.
	name string
	// only is the sole source, when a file was given in place of a folder.
	only *Source
}

// Dir returns the folder at path. If path is a prompt file, that is the only source and its
// folder is the root. Links that leave the root are followed only into allowLinks.
func Dir(path string, allowLinks []string) (*Folder, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	allowed := make([]string, len(allowLinks))
	for i, dir := range allowLinks {
		if allowed[i], err = filepath.Abs(dir); err != nil {
			return nil, err
		}
		if info, err := os.Stat(dir); err != nil {
			return nil, fmt.Errorf("cannot allow links into %s: %w", dir, withoutPath(err))
		} else if !info.IsDir() {
			return nil, fmt.Errorf("cannot allow links into %s: it is not a folder", dir)
		}
	}
	f := onDisk(absolute, allowed)
	if _, err := f.locate(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

func onDisk(path string, allowed []string) *Folder {
	return &Folder{path: path, locate: func() (origin, error) { return locateOnDisk(path, allowed) }}
}

// FS returns the folder that is fsys. Links that lead out of it are not followed.
func FS(fsys fs.FS) *Folder {
	// An os.DirFS follows any link when it opens a file, and so cannot be read without a
	// race. It is a path under another type, and a path can.
	if value := reflect.ValueOf(fsys); value.Kind() == reflect.String && value.Type() == reflect.TypeOf(os.DirFS("")) {
		if path, err := filepath.Abs(value.String()); err == nil && value.Len() > 0 {
			return onDisk(path, nil)
		}
	}
	start := origin{store: virtual{fsys}, root: place{path: "."}, name: "skill"}
	return &Folder{locate: func() (origin, error) { return start, nil }}
}

// Scan lists the folder as it is now. It fails only if the root cannot be read or ctx ends.
func (f *Folder) Scan(ctx context.Context) (*Listing, error) {
	l, err := f.list(ctx, &observer{})
	if err != nil {
		return nil, err
	}
	if last := f.last.Load(); last != nil {
		l.inherit(last)
	}
	f.last.Store(l)
	return l, nil
}

func (f *Folder) list(ctx context.Context, watcher *observer) (*Listing, error) {
	start, err := f.locate()
	if err != nil {
		return nil, fmt.Errorf("cannot read the prompt folder: %w", err)
	}
	l := newListing(start, watcher)
	if l.root.load(); l.root.err != nil {
		return nil, fmt.Errorf("cannot read the prompt folder: %w", l.root.err)
	}
	if start.only != nil {
		l.Sources = append(l.Sources, *start.only)
		return l, nil
	}
	return l, l.collect(ctx, start.name)
}
