// Package scaffold writes the first files of a plugin or template.
package scaffold

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/project"
)

// Language is a kind of project.
type Language string

// The languages.
const (
	Go             Language = "go"
	Template       Language = "template"
	AssemblyScript Language = "assemblyscript"
)

// Languages lists them for help and completion.
func Languages() []string { return []string{string(Go), string(Template), string(AssemblyScript)} }

// Every file here ends in .in, so that no tool takes it for part of this module.
//
//go:embed all:files
var originals embed.FS

// files holds contents by slash-separated path.
type files map[string][]byte

// Write makes a project at an absolute path, which may exist if it holds nothing but hidden
// files such as .git. It overwrites nothing, and returns the names that it made there.
func Write(dir string, language Language) ([]string, error) {
	contents, err := filesOf(language, dir)
	if err != nil {
		return nil, err
	}
	existing, err := os.ReadDir(dir)
	if info, statErr := os.Stat(dir); statErr == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file; name a new folder", dir)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range existing {
		if !strings.HasPrefix(entry.Name(), ".") {
			return nil, fmt.Errorf("%s is not empty; name a new folder, such as %s", dir, filepath.Join(dir, "my-prompt"))
		}
		delete(contents, entry.Name())
	}
	if err := contents.write(dir); err != nil {
		for _, name := range contents.topNames() {
			_ = os.RemoveAll(filepath.Join(dir, name))
		}
		return nil, err
	}
	return contents.topNames(), nil
}

func filesOf(language Language, dir string) (files, error) {
	stem := project.FileStem(dir)
	fill := strings.NewReplacer("@NAME@", project.PromptName(dir), "@STEM@", stem, "@PACKAGE@", packageName(stem))
	contents := files{}
	for _, folder := range []string{"files/common", path.Join("files", string(language))} {
		err := eachFile(originals, folder, func(name string, data []byte) {
			name = strings.TrimSuffix(strings.TrimPrefix(name, folder+"/"), ".in")
			contents[fill.Replace(name)] = []byte(fill.Replace(string(data)))
		})
		if err != nil {
			return nil, err
		}
	}
	if language == Go {
		return contents, contents.addSDK(project.SDKFolder)
	}
	return contents, nil
}

// packageName is valid for Go and npm. The suffix keeps it from being a reserved one, as v1 and con are.
func packageName(stem string) string {
	return cmp.Or(strings.Join(regexp.MustCompile(`[a-z0-9]+`).FindAllString(stem, -1), "-"), "prompt") + "-plugin"
}

func eachFile(fsys fs.FS, root string, visit func(name string, data []byte)) error {
	return fs.WalkDir(fsys, root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(fsys, name)
		visit(name, data)
		return err
	})
}

func (f files) write(dir string) error {
	for name, data := range f {
		file := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(file, data, 0o666); err != nil {
			return err
		}
	}
	return nil
}

func (f files) topNames() []string {
	names := map[string]bool{}
	for name := range f {
		if folder, _, nested := strings.Cut(name, "/"); nested {
			name = folder + "/"
		}
		names[name] = true
	}
	return slices.Sorted(maps.Keys(names))
}
