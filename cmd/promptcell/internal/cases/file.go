// Package cases reads, runs and updates the test cases that are kept beside prompts.
// docs/testing.md describes their format.
package cases

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/project"
	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/internal/text"
)

// File is one case file.
type File struct {
	// Path is below the root, with "/" between names.
	Path  string
	Cases []*Case

	onDisk string
	data   []byte
	// text is data as UTF-8 with LF line ends.
	text string
}

// Case is one call and what it should give.
type Case struct {
	Name     string
	Location host.Location

	prompt    string // empty for the one that the file is named after
	now       time.Time
	seed      uint64
	arguments map[string]string
	files     map[string]string
	// complete is the argument to complete; it is empty for a render.
	complete, typed string

	// A nil expectation is not checked.
	messages           []message
	values             []string
	contains, excludes []string
	failure            *string

	node *node
}

// stemOf returns the NAME of NAME.test.toml, or "" if the file holds no cases.
func stemOf(name string) string {
	for _, suffix := range []string{".test.toml", ".cases.toml"} {
		if end := len(name) - len(suffix); end > 0 && strings.EqualFold(name[end:], suffix) {
			return name[:end]
		}
	}
	return ""
}

// IsFile reports whether a path is named as a case file is.
func IsFile(path string) bool { return stemOf(filepath.Base(path)) != "" }

// Root returns the folder that a path to be tested is in or is.
func Root(path string) string {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return filepath.Dir(path)
	}
	return path
}

// Find returns the case files for a folder, a case file or a prompt file, below its Root.
// The prompts that were loaded from it lead to the folders behind links.
func Find(path string, prompts []*host.Prompt) ([]string, error) {
	root, name := Root(path), filepath.Base(path)
	if root != path && IsFile(name) {
		return []string{name}, nil
	}
	if root != path {
		return slices.DeleteFunc(filesIn(root, "."), func(file string) bool { return !isNamed(name, stemOf(file)) && name != "SKILL.md" }), nil
	}
	resolved, err := project.Resolve(root)
	if err != nil {
		return nil, err
	}
	folders := map[string]bool{}
	project.Walk(resolved, func(folder string, entry fs.DirEntry) {
		if below, err := filepath.Rel(resolved, folder); err == nil && entry.IsDir() {
			folders[below] = true
		}
	})
	for _, prompt := range prompts {
		folders[filepath.Dir(filepath.FromSlash(prompt.Path))] = true
	}
	var files []string
	for folder := range folders {
		files = append(files, filesIn(root, folder)...)
	}
	slices.Sort(files)
	return files, nil
}

func filesIn(root, folder string) []string {
	entries, _ := os.ReadDir(filepath.Join(root, folder)) // loading reports a folder that cannot be read
	var files []string
	for _, entry := range entries {
		if !entry.IsDir() && IsFile(entry.Name()) && !project.IsPrivate(entry.Name()) {
			files = append(files, filepath.ToSlash(filepath.Join(folder, entry.Name())))
		}
	}
	return files
}

// isNamed reports whether a prompt's file is stem and a dialect's extension.
func isNamed(file, stem string) bool {
	extension, found := strings.CutPrefix(file, stem+".")
	return found && slices.Contains([]string{"wasm", "j2", "jinja", "md.j2", "md.jinja", "md", "prompt.md", "toml"}, strings.ToLower(extension))
}

// Read reads the case file at path, below root. It returns a file or a problem.
func Read(root, path string) (*File, *host.Problem) {
	f := &File{Path: path, onDisk: filepath.Join(root, filepath.FromSlash(path))}
	var err error
	if f.data, f.text, err = readText(os.DirFS(root), path); err == nil {
		err = f.parse()
	}
	if err == nil {
		return f, nil
	}
	problem := &host.Problem{Location: host.Location{File: path}, Message: err.Error()}
	if at, ok := errors.AsType[*fault](err); ok {
		problem.Location = f.locate(at.at)
	} else if undecodable, ok := errors.AsType[*text.Error](err); ok {
		problem.Location.Line, problem.Message = undecodable.Line, undecodable.Reason
	}
	return nil, problem
}

// readInside stays in a folder, so that a cloned case cannot have a private file recorded.
func readInside(folder, path string) (string, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return "", err
	}
	defer root.Close()
	if path = filepath.Clean(path); !filepath.IsLocal(path) {
		return "", errors.New("it must be in the case file's folder or below it")
	}
	_, content, err := readText(root.FS(), filepath.ToSlash(path))
	return content, err
}

func readText(folder fs.FS, path string) (data []byte, content string, err error) {
	const largest = 64 << 20
	info, err := fs.Stat(folder, path)
	if err == nil && (!info.Mode().IsRegular() || info.Size() > largest) {
		err = errors.New("it is not a regular file of at most 64 MiB")
	}
	if err == nil {
		data, err = fs.ReadFile(folder, path)
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	if err == nil {
		content, err = text.Decode(data)
	}
	return data, content, err
}

func (f *File) locate(at int) host.Location {
	return host.Location{File: f.Path, Line: 1 + strings.Count(f.text[:at], "\n"), Excerpt: f.text[lineStart(f.text, at):lineEnd(f.text, at)]}
}

func lineStart(text string, at int) int { return strings.LastIndexByte(text[:at], '\n') + 1 }

func lineEnd(text string, at int) int {
	line, _, _ := strings.Cut(text[at:], "\n")
	return at + len(line)
}
