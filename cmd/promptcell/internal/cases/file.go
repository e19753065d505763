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

// Find returns the folder that path stands for and the case files for it, below that folder.
// path is a folder, a case file, or a prompt file with cases beside it.
func Find(path string) (root string, files []string, err error) {
	resolved, err := project.Resolve(path)
	if err != nil {
		return "", nil, err
	}
	root, name := filepath.Dir(path), filepath.Base(path)
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		project.Walk(resolved, func(file string, entry fs.DirEntry) {
			if below, err := filepath.Rel(resolved, file); err == nil && !entry.IsDir() && IsFile(file) {
				files = append(files, filepath.ToSlash(below))
			}
		})
		return path, files, nil
	}
	if IsFile(name) {
		return root, []string{name}, nil
	}
	entries, err := os.ReadDir(root)
	for _, entry := range entries {
		if stem := stemOf(entry.Name()); stem != "" && (isNamed(name, stem) || name == "SKILL.md") {
			files = append(files, entry.Name())
		}
	}
	return root, files, err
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
	if f.data, f.text, err = readText(root, path); err == nil {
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

// readText stays inside root, so that the cases of a cloned folder cannot read a private file.
func readText(root, path string) (data []byte, content string, err error) {
	const largest = 64 << 20
	folder, err := os.OpenRoot(root)
	if err != nil {
		return nil, "", err
	}
	defer folder.Close()
	info, err := folder.Stat(path)
	if err == nil && (!info.Mode().IsRegular() || info.Size() > largest) {
		err = errors.New("it is not a regular file of at most 64 MiB")
	}
	if err == nil {
		data, err = folder.ReadFile(path)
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
