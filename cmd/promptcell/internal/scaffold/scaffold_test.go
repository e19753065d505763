package scaffold

import (
	"go/build"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/project"
	"github.com/promptcell/promptcell/internal/testenv"
)

func TestUpdateSDKLeavesExactlyThisVersion(t *testing.T) {
	dir := t.TempDir()
	if _, err := Write(dir, Go); err != nil {
		t.Fatal(err)
	}
	sdk := filepath.Join(dir, project.SDKFolder, "sdk")
	testenv.Write(t, filepath.Join(sdk, "removed.go"), nil)
	testenv.Write(t, filepath.Join(sdk, "prompt.go"), nil)
	if err := UpdateSDK(dir); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(sdk, "removed.go")); err == nil {
		t.Error("a file of the older SDK is still there")
	}
	if string(testenv.Read(t, filepath.Join(sdk, "prompt.go"))) != string(testenv.Read(t, testenv.Path("sdk/prompt.go"))) {
		t.Error("prompt.go is not that of the checkout")
	}
}

func TestCopiedSDKNeedsNothingElse(t *testing.T) {
	dir := t.TempDir()
	if _, err := Write(dir, Go); err != nil {
		t.Fatal(err)
	}
	context := build.Default
	context.GOOS, context.GOARCH = "wasip1", "wasm"
	folders, _ := filepath.Glob(filepath.Join(dir, project.SDKFolder, "sdk", "*", "."))
	for _, folder := range append(folders, filepath.Join(dir, project.SDKFolder, "sdk")) {
		if strings.HasSuffix(folder, ".go") {
			continue
		}
		p, err := context.ImportDir(folder, 0)
		if err != nil || len(p.TestGoFiles)+len(p.XTestGoFiles) > 0 {
			t.Fatalf("%s: %v, with the tests %v %v", folder, err, p.TestGoFiles, p.XTestGoFiles)
		}
		for _, path := range p.Imports {
			if strings.Contains(path, ".") && !strings.HasPrefix(path, project.SDKModule+"/sdk") {
				t.Errorf("%s imports %s, which a new project does not have", folder, path)
			}
		}
	}
}

func TestModulesAskForTheGoVersionOfThisOne(t *testing.T) {
	contents, err := filesOf(Go, "explain")
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(testenv.Read(t, testenv.Path("go.mod"))), "\ngo ")
	version, _, _ := strings.Cut(rest, "\n")
	for _, name := range []string{"go.mod", project.SDKFolder + "/go.mod"} {
		if !strings.Contains(string(contents[name]), "\ngo "+version+"\n") {
			t.Errorf("%s does not ask for Go %s", name, version)
		}
	}
}

func TestAssemblyScriptHelpersAreThoseOfTheExample(t *testing.T) {
	contents, err := filesOf(AssemblyScript, "explain")
	if err != nil {
		t.Fatal(err)
	}
	if string(contents["src/extism.ts"]) != string(testenv.Read(t, testenv.Path("examples/plugins/commit-message/src/extism.ts"))) {
		t.Error("files/assemblyscript/src/extism.ts.in differs from the example's extism.ts")
	}
}

func TestPackageNames(t *testing.T) {
	for stem, want := range map[string]string{"my_prompt": "my-prompt-plugin", "v1": "v1-plugin", "旅行": "prompt-plugin"} {
		if got := packageName(stem); got != want {
			t.Errorf("%s: got %s, want %s", stem, got, want)
		}
	}
}
