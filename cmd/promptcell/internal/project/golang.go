package project

import (
	"bytes"
	"context"
	"encoding/json"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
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
		install: "install Go 1.27 or later from https://go.dev/dl/",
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
	listing, _ := g.run(ctx, dir, "list", "-e", "-deps", "-json=Dir,ImportPath,EmbedFiles,EmbedPatterns,Module", ".")
	packages := editablePackages(listing)
	return func() []string {
		paths := append(filesIn(dir, isGoSource), filepath.Join(dir, "go.mod"))
		for _, p := range packages {
			paths = append(paths, p.Module.GoMod, filepath.Join(p.Module.Dir, "go.sum"))
			paths = append(append(paths, filesIn(p.Dir, isGoSource)...), p.embedded()...)
		}
		return paths
	}, nil
}

// editablePackages leaves out the standard library and downloaded modules, and keeps the packages
// of the plugin's own module that are imported before they are written.
func editablePackages(listing []byte) []goPackage {
	var editable, missing []goPackage
	for decoder := json.NewDecoder(bytes.NewReader(listing)); decoder.More(); {
		var p goPackage
		if decoder.Decode(&p) != nil {
			break
		}
		if p.Dir == "" {
			missing = append(missing, p)
		} else if p.Module != nil && (p.Module.Main || p.Module.Replace != nil) {
			editable = append(editable, p)
		}
	}
	if len(editable) == 0 {
		return nil
	}
	module := editable[len(editable)-1].Module // the plugin's package is listed last
	for _, p := range missing {
		if below, found := strings.CutPrefix(p.ImportPath, module.Path+"/"); found {
			editable = append(editable, goPackage{Dir: filepath.Join(module.Dir, below), Module: module})
		}
	}
	return editable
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

// embedded returns the files that the package's go:embed patterns match now.
func (p *goPackage) embedded() []string {
	var files []string
	for _, pattern := range p.EmbedPatterns {
		matches, _ := fs.Glob(os.DirFS(p.Dir), strings.TrimPrefix(pattern, "all:"))
		for _, match := range matches {
			Walk(filepath.Join(p.Dir, match), func(path string, entry fs.DirEntry) {
				if !entry.IsDir() {
					files = append(files, path)
				}
			})
		}
	}
	for _, name := range p.EmbedFiles { // with all:, these include names that Walk passes over
		files = append(files, filepath.Join(p.Dir, name))
	}
	return files
}
