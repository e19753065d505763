package project

import (
	"bytes"
	"context"
	"encoding/json"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	// SDKModule is the module that a Go plugin requires.
	SDKModule = "github.com/promptcell/promptcell"
	// SDKFolder holds a project's own copy of that module. The go command's ./... and prompt
	// folders both pass over a name that starts with an underscore.
	SDKFolder = "_promptcell"
)

// HasSDK reports whether a folder has its own copy of the SDK.
func HasSDK(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, SDKFolder, "go.mod"))
	return err == nil
}

// inspectGo reads no further than imports, so that a plugin with a syntax error is still one.
func inspectGo(dir string) (isMain, isPlugin bool) {
	isServer := false
	for _, path := range filesIn(dir, isGoSource) {
		file, _ := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if file == nil || file.Name.Name != "main" {
			continue
		}
		isMain = true
		for _, imported := range file.Imports {
			switch strings.Trim(imported.Path.Value, "\"`") {
			case SDKModule + "/sdk", "github.com/extism/go-pdk":
				isPlugin = true
			case SDKModule + "/host":
				isServer = true
			}
		}
	}
	return isMain || HasSDK(dir), isPlugin && !isServer || HasSDK(dir)
}

func isGoSource(name string) bool {
	return strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go")
}

func filesIn(dir string, wanted func(name string) bool) []string {
	entries, _ := os.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() && name[0] != '.' && wanted(name) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

type goToolchain struct{}

func (goToolchain) run(ctx context.Context, dir string, args ...string) ([]byte, error) {
	env := []string{"GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0"}
	if HasSDK(dir) {
		// Such a project stands alone, even in a folder below someone's go.work.
		env = append(env, "GOWORK=off")
	}
	return tool{
		name:    "go",
		install: "install Go 1.26 or later from https://go.dev/dl/",
		fault:   regexp.MustCompile(`(?m)^(?P<file>\S.*?(?:\.go|go\.mod)):(?P<line>\d+)(?::\d+)?: (?P<message>.*(?:\n\t.*)*)`),
	}.run(ctx, "go "+args[0], dir, env, args...)
}

func (g goToolchain) compile(ctx context.Context, dir, output string) error {
	// Paths, the state of version control and the build ID would differ between checkouts.
	// A panic's stack needs no symbol table.
	_, err := g.run(ctx, dir, "build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-ldflags=-s -w -buildid=", "-o", output, ".")
	return err
}

// prepare asks the go command, since packages may lie outside dir. If that fails, so will
// the build, with a better message.
func (g goToolchain) prepare(ctx context.Context, dir string) (Sources, error) {
	listing, _ := g.run(ctx, dir, "list", "-e", "-deps", "-json=Dir,ImportPath,Standard,EmbedFiles,EmbedPatterns,Module", ".")
	folders, files := []string{dir}, []string{filepath.Join(dir, "go.mod"), filepath.Join(dir, "go.sum")}
	var module struct{ Path, Dir string }
	var missing []string
	for decoder := json.NewDecoder(bytes.NewReader(listing)); decoder.More(); {
		var p goPackage
		if decoder.Decode(&p) != nil {
			break
		}
		switch {
		case p.Dir == "":
			missing = append(missing, p.ImportPath)
		case p.Module != nil && (p.Module.Main || p.Module.Replace != nil):
			folders, files = append(folders, p.Dir), append(files, p.otherFiles()...)
			module.Path, module.Dir = p.Module.Path, p.Module.Dir // the plugin's own package comes last
		}
	}
	for _, path := range missing {
		if below, found := strings.CutPrefix(path, module.Path+"/"); found {
			folders = append(folders, filepath.Join(module.Dir, below))
		}
	}
	slices.Sort(files)
	files = slices.Compact(files)
	return func() []string {
		paths := slices.Clone(files)
		for _, folder := range folders {
			paths = append(paths, filesIn(folder, isGoSource)...)
		}
		return paths
	}, nil
}

type goPackage struct {
	Dir, ImportPath           string
	EmbedFiles, EmbedPatterns []string
	Module                    *struct {
		Path, Dir, GoMod string
		Main             bool
		Replace          *struct{}
	}
}

// otherFiles includes the folders of embedded files, whose time changes when one is added.
func (p *goPackage) otherFiles() []string {
	files := []string{p.Module.GoMod, filepath.Join(p.Module.Dir, "go.sum")}
	for _, name := range slices.Concat(p.EmbedFiles, p.EmbedPatterns) {
		file := filepath.Join(p.Dir, strings.TrimPrefix(name, "all:"))
		files = append(files, file, filepath.Dir(file))
	}
	return files
}
