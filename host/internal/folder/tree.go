package folder

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// mostVisits is how often links may lead into one folder. It keeps a scan linear where
	// links to folders of links would multiply.
	mostVisits = 16
	mostDepth  = 64
)

var errBadName = errors.New("its name is not UTF-8, or differs from another only in how accents are encoded; rename it")

// tree is what one scan knows of a store. A folder is read when it is first needed.
type tree struct {
	store    store
	root     *node
	observer *observer
	// only is the name of the sole source, which is in the tree whatever it is called.
	only   string
	visits map[place]int
	loaded []*node
}

// observer is told what a scan depends on, just before the scan looks at it.
type observer struct {
	folder func(place)
	link   func(place)
}

// node is a file or a folder under the name it is served by.
type node struct {
	tree   *tree
	parent *node
	name   string
	path   string
	place  place
	depth  int
	stamp  stamp
	isDir  bool
	isLink bool
	// viaLink is set on a link and on everything below it.
	viaLink bool
	// err is why the node cannot be used.
	err error

	isLoaded bool
	children []*node // by name

	content content
}

func newTree(start origin, watcher *observer) *tree {
	t := &tree{store: start.store, observer: watcher, visits: map[place]int{}}
	t.root = &node{tree: t, path: ".", place: start.root, isDir: true}
	if start.only != nil {
		t.only = start.only.Path
	}
	return t
}

// load returns a folder's children, reading them the first time.
func (n *node) load() []*node {
	if n.isLoaded || !n.isDir || n.err != nil {
		return n.children
	}
	t := n.tree
	n.isLoaded, t.loaded = true, append(t.loaded, n)
	if n.err = n.admit(); n.err != nil {
		return nil
	}
	if t.observer.folder != nil {
		t.observer.folder(n.place)
	}
	infos, err := t.store.readDir(n.place)
	if err != nil {
		n.err = withoutPath(err)
		return nil
	}
	for _, info := range infos {
		if name := info.Name(); n.shows(name) {
			n.children = append(n.children, n.newChild(name, info))
		}
	}
	slices.SortFunc(n.children, func(a, b *node) int {
		if order := strings.Compare(a.name, b.name); order != 0 {
			return order
		}
		return strings.Compare(a.place.path, b.place.path)
	})
	for i := 1; i < len(n.children); i++ {
		if n.children[i].name == n.children[i-1].name {
			n.children[i].err = errBadName
		}
	}
	return n.children
}

// admit decides whether a folder may be entered.
func (n *node) admit() error {
	if n.depth > mostDepth {
		return errTooDeep
	}
	if !n.viaLink {
		return nil
	}
	for above := n.parent; above != nil; above = above.parent {
		if above.place == n.place {
			return errCycle
		}
	}
	if n.tree.visits[n.place]++; n.tree.visits[n.place] > mostVisits {
		return errCrowded
	}
	return nil
}

func (n *node) shows(name string) bool {
	if n.parent == nil && (name == LockName || composed(name) == n.tree.only) {
		return true
	}
	return !isHidden(name) && !isReserved(name) && name != dependencies
}

func (n *node) newChild(name string, info fs.FileInfo) *node {
	t := n.tree
	child := &node{tree: t, parent: n, name: composed(name), place: n.place.join(name), depth: n.depth + 1}
	child.path = path.Join(n.path, child.name)
	child.isLink = info.Mode()&fs.ModeSymlink != 0
	child.viaLink = n.viaLink || child.isLink
	if child.isLink {
		if t.observer.link != nil {
			t.observer.link(child.place)
		}
		child.place, info, child.err = t.store.follow(child.place)
		if target := path.Base(child.place.path); child.err == nil && isReserved(target) && target != name {
			child.err = errHidden
		}
	}
	if info != nil {
		child.isDir, child.stamp = info.IsDir(), stampOf(info)
	}
	switch {
	case child.err != nil:
	case !utf8.ValidString(name):
		child.err = errBadName
	case !child.isDir && !info.Mode().IsRegular():
		child.err = errNotRegular
	}
	return child
}

// from returns the children from the first whose name is not before the given one.
func (n *node) from(name string) []*node {
	children := n.load()
	i, _ := slices.BinarySearchFunc(children, name, func(c *node, name string) int { return strings.Compare(c.name, name) })
	return children[i:]
}

// find returns the node at a clean path below n, or nil. Where the way is barred, it returns
// the node that bars it.
func (n *node) find(name string) *node {
	if name == "." {
		return n
	}
	for part := range strings.SplitSeq(name, "/") {
		rest := n.from(part)
		if n.err != nil {
			return n
		}
		if len(rest) == 0 || rest[0].name != part {
			return nil
		}
		n = rest[0]
	}
	return n
}

func (n *node) isFile() bool { return !n.isDir && n.err == nil }

// trouble words err for the reader of a problem or an error.
func (n *node) trouble() string {
	if n.isLink {
		return "the link is not followed: " + n.err.Error()
	}
	return "cannot be read: " + n.err.Error()
}
