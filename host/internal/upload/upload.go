// Package upload holds a pushed folder on its way to the store: which files go, their limits,
// and their form in the HTTP API.
package upload

import (
	"fmt"
	"io/fs"
	"path"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/sdk/wire"
)

// Folder is a prompt folder in memory. Its paths never become names on a disk.
type Folder struct {
	// Files are by slash-separated path.
	Files map[string][]byte
	// Skill names the prompt of a SKILL.md at the root, which has no folder to be named after.
	Skill string
}

// Size returns the bytes of all files.
func (f Folder) Size() (size int64) {
	for _, data := range f.Files {
		size += int64(len(data))
	}
	return size
}

// Limits bound one upload.
type Limits struct {
	// Files counts folders too.
	Files int   `json:"files"`
	Bytes int64 `json:"bytes"`
}

const (
	longestPath = 1024
	deepestPath = 64
)

// A gatherer fills a Folder. It vets each file before anyone reads its content.
type gatherer struct {
	Folder
	limits  Limits
	bytes   int64
	folders map[string]bool
}

func newGatherer(limits Limits) *gatherer {
	return &gatherer{Files: map[string][]byte{}, limits: limits, folders: map[string]bool{}}
}

// admit makes room for a file whose path has passed cleanPath.
func (g *gatherer) admit(name string, size int64) error {
	if _, taken := g.Files[name]; taken || g.folders[name] {
		return twice(name)
	}
	for dir := path.Dir(name); dir != "." && !g.folders[dir]; dir = path.Dir(dir) {
		if _, taken := g.Files[dir]; taken {
			return twice(dir)
		}
		g.folders[dir] = true
	}
	if len(g.Files)+len(g.folders) >= g.limits.Files {
		return g.tooMany()
	}
	if size > g.limits.Bytes-g.bytes {
		return g.tooLarge(name)
	}
	g.bytes += size
	return nil
}

// cleanPath refuses a path that would leave the root on any system.
func cleanPath(given string) (string, error) {
	name := norm.NFC.String(strings.TrimPrefix(given, "./"))
	switch {
	case len(name) > longestPath || strings.Count(name, "/") > deepestPath:
		return "", invalid("the path %s has more than %d bytes or %d folders", wire.Quote(given), longestPath, deepestPath)
	case !fs.ValidPath(name) || name == "." || strings.HasPrefix(name[1:], ":"):
		return "", invalid("the path %s must be UTF-8 and relative to the pushed folder, with no .. in it", wire.Quote(given))
	case strings.ContainsFunc(name, func(r rune) bool { return r == '\\' || unicode.IsControl(r) }):
		return "", invalid("the path %s has a backslash or a control character; rename the file", wire.Quote(given))
	}
	return name, nil
}

func twice(name string) error { return invalid("the path %s is given twice", wire.Quote(name)) }

func (g *gatherer) tooMany() error {
	return Failure(model.ErrInputLimit, "a push may have at most %d files and folders; move out what no prompt needs", g.limits.Files)
}

func (g *gatherer) tooLarge(name string) error {
	return Failure(model.ErrInputLimit, "with %s the files pass the tenant's quota of %s; move out what no prompt needs",
		wire.Quote(name), model.Size(g.limits.Bytes))
}

func invalid(format string, arguments ...any) *model.Error {
	return Failure(model.ErrInvalidArgument, format, arguments...)
}

// Failure returns an error of a kind, whose text is safe to send to the publisher.
func Failure(kind error, format string, arguments ...any) *model.Error {
	return &model.Error{Kind: kind, Message: fmt.Sprintf(format, arguments...)}
}
