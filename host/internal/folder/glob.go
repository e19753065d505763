package folder

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Patterns come from strangers, and matching tries every combination of alternatives.
const (
	longestPattern   = 1024
	mostAlternatives = 256
	// mostMatching bounds names times alternatives over all of a listing's patterns.
	mostMatching = 20_000_000
)

// glob is a pattern below a folder, whose name is not part of the pattern.
type glob struct{ dir, pattern string }

// Glob returns the sorted paths of the files that match a pattern, which is relative to the
// folder of the file from, or to the root if it starts with "/". The result is shared: do not
// change it.
func (l *Listing) Glob(from, pattern string) ([]string, error) {
	g, err := parseGlob(from, composed(pattern))
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	matches, known := l.globs[g]
	if !known {
		if dir := l.root.find(g.dir); dir != nil {
			matches = g.match(dir, &l.matching)
		}
		if l.matching > mostMatching {
			return nil, errors.New("the folder's patterns take too long to match; start them with a subfolder's name, not with * or **")
		}
		l.globs[g] = matches
	}
	return matches, nil
}

func parseGlob(from, pattern string) (glob, error) {
	switch {
	case len(pattern) > longestPattern || alternatives(pattern) > mostAlternatives:
		return glob{}, errors.New("the pattern is too long or has too many alternatives; split it into several")
	case pattern == "" || !doublestar.ValidatePattern(pattern):
		return glob{}, errors.New("the pattern is malformed; close each [ and {, and write / between names")
	}
	dir := path.Dir(from)
	if strings.HasPrefix(pattern, "/") {
		dir = "."
	}
	base, rest := doublestar.SplitPattern(path.Clean(strings.TrimLeft(pattern, "/")))
	if rest == ".." {
		base, rest = path.Join(base, rest), "."
	}
	if dir = path.Join(dir, base); dir == ".." || strings.HasPrefix(dir, "../") {
		return glob{}, errors.New("the pattern leads out of the prompt folder; move the files into it")
	}
	return glob{dir, rest}, nil
}

// alternatives bounds from above the number of patterns that the braces stand for.
func alternatives(pattern string) int {
	product := 1
	for _, group := range strings.Split(pattern, "{")[1:] {
		if product *= 1 + strings.Count(group, ","); product > mostAlternatives {
			break
		}
	}
	return product
}

// match adds to work as it goes, and stops early when that is past the bound.
func (g glob) match(dir *node, work *int) []string {
	cost := alternatives(g.pattern)
	depth := strings.Count(g.pattern, "/")
	if strings.Contains(g.pattern, "**") {
		depth = mostDepth
	}
	// Names are sorted, so the pattern's literal start narrows the search.
	prefix := g.pattern[:strings.IndexAny(g.pattern+"/", `*?[{\/`)]
	var matches []string
	var visit func(n *node, name string, depth int)
	visit = func(n *node, name string, depth int) {
		if *work += cost; *work > mostMatching {
			return
		}
		if n.isFile() && !isHidden(n.name) && !isReserved(n.name) && doublestar.MatchUnvalidated(g.pattern, name) {
			matches = append(matches, n.path)
		}
		if depth > 0 {
			for _, child := range n.load() {
				visit(child, name+"/"+child.name, depth-1)
			}
		}
	}
	for _, child := range dir.from(prefix) {
		if !strings.HasPrefix(child.name, prefix) || *work > mostMatching {
			break
		}
		visit(child, child.name, depth)
	}
	slices.Sort(matches)
	return slices.Clip(matches)
}
