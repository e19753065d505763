package project

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/promptcell/promptcell/internal/testenv"
)

const pluginSource = "package main\nimport _ \"" + SDKModule + "/sdk\"\n"

func folderOf(t *testing.T, files map[string]string) string {
	t.Helper()
	dir, err := Resolve(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range files {
		testenv.Write(t, filepath.Join(dir, name), []byte(content))
	}
	return dir
}

func TestNames(t *testing.T) {
	for folder, want := range map[string]string{
		"code_review":           "code_review code_review",
		"My Prompt (2)":         "My-Prompt-2 my-prompt-2",
		"_draft":                "draft draft",
		".v1.2.test":            "v1.2.test v1-2-test",
		"README":                "README readme",
		"cafe\u0301":            "café café",
		`"$*`:                   "prompt prompt",
		strings.Repeat("é", 99): strings.Repeat("é", 60) + " " + strings.Repeat("é", 60),
	} {
		if got := PromptName(folder) + " " + FileStem(folder); got != want {
			t.Errorf("%s: got %s, want %s", folder, got, want)
		}
	}
}

func TestFindTakesOnlyPlugins(t *testing.T) {
	dir := folderOf(t, map[string]string{
		"a/main.go":                pluginSource + "func {",
		"b/deep/main.go":           "package main\nimport pdk `github.com/extism/go-pdk`",
		"c/package.json":           "\ufeff" + `{"devDependencies": {"assemblyscript": "1"}}`,
		"d/package.json":           `{"devDependencies": {"assemblyscript": "1",}}`,
		"e/_promptcell/go.mod":     "",
		"c/node_modules/x/main.go": pluginSource,
		"a/testdata/main.go":       pluginSource,
		"_parked/main.go":          pluginSource,
		"library/lib.go":           strings.Replace(pluginSource, "main", "library", 1),
		"server/main.go":           pluginSource + "import _ \"" + SDKModule + "/host\"",
		"skill/scripts/main.go":    "package main",
		"site/package.json":        `{"keywords": ["assemblyscript"]}`,
	})
	var found []string
	for _, p := range Find(dir) {
		found = append(found, filepath.ToSlash(strings.TrimPrefix(p.Dir, dir)))
	}
	if want := []string{"/a", "/b/deep", "/c", "/d", "/e"}; !slices.Equal(found, want) {
		t.Errorf("found %v, want %v", found, want)
	}
}

func TestGoSourcesReachOutsideTheFolder(t *testing.T) {
	dir := folderOf(t, map[string]string{
		"go.mod":          "module example.com/m\ngo 1.27",
		"plugin/main.go":  "package main\nimport (_ \"example.com/m/lib\"; _ \"example.com/m/later\"; _ \"embed\")\n//go:embed *.txt\nvar text string",
		"plugin/word.txt": "word",
		"lib/lib.go":      "package lib",
	})
	sources, err := goToolchain{}.prepare(t.Context(), filepath.Join(dir, "plugin"))
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]bool{
		"plugin/main.go": true, "plugin/word.txt": true, "plugin/new.txt": true, "lib/lib.go": true, "lib/new.go": true, "later/later.go": true, "go.mod": true,
		"lib/lib_test.go": false, "lib/notes.md": false, "lib/.lib.go": false, "other/other.go": false,
		"plugin/main_test.go": false, "plugin/plugin.wasm": false,
	} {
		before := sources.snapshot()
		testenv.Write(t, filepath.Join(dir, name), []byte("changed"))
		if before.Stale() != want {
			t.Errorf("after a change of %s, stale is %v", name, !want)
		}
	}
}

func TestMissingToolchainSaysWhatToInstall(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for want, files := range map[string]map[string]string{
		"install Go 1.27":   {"main.go": pluginSource},
		"install Node.js":   {"package.json": `{"scripts": {"build": "asc"}, "devDependencies": {"assemblyscript": "1"}}`},
		`no "build" script`: {"package.json": `{"devDependencies": {"assemblyscript": "1"}}`},
	} {
		_, sources, err := Find(folderOf(t, files))[0].Build(t.Context())
		if err == nil || !strings.Contains(err.Error(), want) || sources.Stale() {
			t.Errorf("got %v, want %q and no reason to try again", err, want)
		}
	}
}

func TestAssemblyScriptErrorsHaveTheirLines(t *testing.T) {
	if os.Getenv("CI") != "true" {
		t.Skip("skipped: it downloads npm packages, so it runs with CI=true only")
	}
	dir := folderOf(t, map[string]string{
		"package.json":  `{"scripts": {"build": "asc src/plugin.ts"}, "devDependencies": {"assemblyscript": "0.28.20"}}`,
		"src/plugin.ts": "export function render(): i32 {\n  return absent;\n}\n",
	})
	_, sources, err := Find(dir)[0].Build(t.Context())
	failed, ok := errors.AsType[*BuildError](err)
	if !ok || len(failed.Faults) != 1 {
		t.Fatalf("got %#v", err)
	}
	if fault := failed.Faults[0]; fault.Location.File != filepath.Join(dir, "src", "plugin.ts") || fault.Location.Line != 2 ||
		fault.Location.Excerpt != "  return absent;" || !strings.Contains(fault.Message, "Cannot find name 'absent'") {
		t.Errorf("got %+v", fault)
	}
	if sources.Stale() {
		t.Error("installing the packages would set off another build")
	}
}
