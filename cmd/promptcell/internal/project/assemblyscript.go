package project

import (
	"bytes"
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// manifest is what matters of a package.json.
type manifest struct {
	Scripts         struct{ Build string }
	Dependencies    map[string]string
	DevDependencies map[string]string
}

// readManifest reports whether a folder's package.json names AssemblyScript. One that does so
// but is broken still counts: npm will say what is wrong with it.
func readManifest(dir string) (m *manifest, usesAssemblyScript bool) {
	data, _ := os.ReadFile(filepath.Join(dir, "package.json"))
	if json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &m) != nil || m == nil {
		return nil, bytes.Contains(data, []byte(`"assemblyscript"`))
	}
	return m, m.Dependencies["assemblyscript"] != "" || m.DevDependencies["assemblyscript"] != ""
}

// installedFor looks where Node does: in the folder and those above it.
func (m *manifest) installedFor(dir string) bool {
	for _, packages := range []map[string]string{m.Dependencies, m.DevDependencies} {
		for name := range packages {
			for at := dir; ; at = filepath.Dir(at) {
				if _, err := os.Stat(filepath.Join(at, "node_modules", name, "package.json")); err == nil {
					break
				}
				if at == filepath.Dir(at) {
					return false
				}
			}
		}
	}
	return true
}

type assemblyScript struct{}

func (assemblyScript) npm(ctx context.Context, label, dir string, args ...string) error {
	const install = "install Node.js 26 or later, which includes npm, from https://nodejs.org/"
	if err := (tool{name: "node", install: install}).check(); err != nil {
		return err
	}
	// The packages need no install scripts, so none is given the chance to run.
	env := []string{"npm_config_ignore_scripts=true", "npm_config_update_notifier=false"}
	_, err := tool{
		name:    "npm",
		install: install,
		fault:   regexp.MustCompile(`(?m)^ERROR (?P<message>.*)\n(?:[ \d].*\n)*? *(?:└─ )?in (?P<file>.+?)\((?P<line>\d+),\d+\)`),
	}.run(ctx, label, dir, env, args...)
	return err
}

func (a assemblyScript) prepare(ctx context.Context, dir string) (Sources, error) {
	sources := func() []string {
		var paths []string
		Walk(dir, func(path string, entry fs.DirEntry) {
			if filepath.Ext(path) == ".ts" || slices.Contains([]string{"package.json", "package-lock.json", "asconfig.json"}, entry.Name()) {
				paths = append(paths, path)
			}
		})
		return paths
	}
	m, _ := readManifest(dir)
	switch {
	case m != nil && m.Scripts.Build == "":
		return sources, &BuildError{Summary: `package.json has no "build" script; add one that runs asc with your entry file and flags`}
	case m != nil && m.installedFor(dir):
		return sources, nil
	}
	return sources, a.npm(ctx, "npm install", dir, "install", "--include=dev", "--no-audit", "--no-fund")
}

func (a assemblyScript) compile(ctx context.Context, dir, output string) error {
	return a.npm(ctx, "npm run build", dir, "run", "--silent", "build", "--", "--outFile", output)
}
