package folder

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/internal/text"
	"github.com/promptcell/promptcell/sdk/wire"
)

// Listing is a folder at one moment. Its methods are safe for concurrent use.
type Listing struct {
	// Sources are sorted by path.
	Sources  []Source
	Problems []model.Problem

	// mu guards the tree, which grows after the scan when there is a sole source, and globs.
	mu sync.Mutex
	*tree
	globs map[glob][]string
	// matching is the work that globs have taken.
	matching int
	// earlier holds what the scan before this one had read, by path.
	earlier map[string]reading
}

// Source is a file that its name makes a prompt.
type Source struct {
	// Path is below the root, with "/" between names. Name is derived from it.
	Path, Name string
	Dialect    wire.Dialect
}

func newListing(start origin, watcher *observer) *Listing {
	return &Listing{tree: newTree(start, watcher), globs: map[glob][]string{}}
}

// Paths returns every file that could be a prompt or be read by one, and the lock, sorted.
// With a sole source, these are that file and what Glob has matched so far.
func (l *Listing) Paths() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	var paths []string
	if l.only != "" {
		paths = append(slices.Concat(slices.Collect(maps.Values(l.globs))...), l.only)
	} else {
		l.eachNode(func(n *node) {
			if n.isFile() {
				paths = append(paths, n.path)
			}
		})
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// eachNode visits what has been loaded, in an order that repeats.
func (l *Listing) eachNode(visit func(*node)) {
	for _, dir := range l.loaded {
		for _, child := range dir.children {
			visit(child)
		}
	}
}

// collect walks the whole tree for its sources and problems.
func (l *Listing) collect(ctx context.Context, rootName string) error {
	l.walk(ctx, l.root, rootName, anyPrompt)
	slices.SortFunc(l.Sources, func(a, b Source) int { return strings.Compare(a.Path, b.Path) })
	slices.SortStableFunc(l.Problems, func(a, b model.Problem) int { return strings.Compare(a.Location.File, b.Location.File) })
	return ctx.Err()
}

// holding is what a folder may hold.
type holding int

const (
	anyPrompt holding = iota
	// skillsOnly is below a skill, whose files are its companions. Collections nest skills.
	skillsOnly
	noPrompt
)

// walk visits a folder. Its name is the one that a skill in it takes.
func (l *Listing) walk(ctx context.Context, dir *node, name string, holds holding) {
	if ctx.Err() != nil {
		return
	}
	if skill := skillIn(dir); holds != noPrompt && skill != nil {
		l.addSkill(skill, name)
		holds = skillsOnly
	}
	for _, child := range dir.load() {
		within := holds
		if isPrivate(child.name) {
			within = noPrompt
		}
		visible := within == anyPrompt
		dialect, stem := classify(child.name)
		child.load()
		switch {
		case child.err != nil:
			lost := visible && (child.isDir || dialect != "") && !errors.Is(child.err, errCycle)
			if lost || !errors.Is(child.err, errNotRegular) {
				l.report(child.path, !lost, child.trouble())
			}
		case child.isDir:
			l.walk(ctx, child, child.path, within)
		case visible && dialect != "":
			l.Sources = append(l.Sources, Source{Path: child.path, Name: promptName(path.Join(dir.path, stem)), Dialect: dialect})
		case visible && mayBeMeantAsPrompt(child.name):
			l.report(child.path, true, "passed over as a project's document; if it is a prompt, rename it, as in write-"+text.Line(child.name))
		case visible && strings.EqualFold(path.Ext(child.name), ".jinja2"):
			l.report(child.path, true, "passed over; if it is a template, end its name in .j2")
		}
	}
}

func skillIn(dir *node) *node {
	for _, child := range dir.load() {
		if dialect, _ := classify(child.name); dialect == wire.DialectSkill && child.isFile() {
			return child
		}
	}
	return nil
}

func (l *Listing) addSkill(skill *node, folder string) {
	l.Sources = append(l.Sources, Source{Path: skill.path, Name: promptName(folder), Dialect: wire.DialectSkill})
	var companions []string
	for _, other := range skill.parent.children {
		if other != skill && other.name != LockName && !isTestCases(other.name) && skillIn(other) == nil {
			companions = append(companions, other.name)
		}
	}
	if len(companions) == 0 {
		return
	}
	named := text.Line(strings.Join(companions[:min(3, len(companions))], ", "))
	if more := len(companions) - 3; more > 0 {
		named += fmt.Sprintf(" and %d more", more)
	}
	l.report(skill.path, true, "the skill's companion files are not served ("+named+"); put what the model needs in this file")
}

func (l *Listing) report(file string, warning bool, message string) {
	l.Problems = append(l.Problems, model.Problem{Location: model.Location{File: file}, Warning: warning, Message: message})
}
