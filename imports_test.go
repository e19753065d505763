package promptcell_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/promptcell/promptcell/internal/testenv"
)

const module = "github.com/promptcell/promptcell"

func within(path, dir string) bool { return path == dir || strings.HasPrefix(path, dir+"/") }

// imports returns, for each package of the module, what a field of go list names. Paths
// inside the module start with ".".
func imports(t *testing.T, field string) map[string][]string {
	all := map[string][]string{}
	for _, target := range [][]string{nil, {"GOOS=wasip1", "GOARCH=wasm"}} {
		list := exec.Command("go", "list", "-e", "-f", "{{.ImportPath}} {{join ."+field+` " "}}`, "./...")
		list.Env = append(os.Environ(), target...)
		for line := range strings.Lines(strings.ReplaceAll(testenv.Run(t, list), module, ".")) {
			paths := strings.Fields(line)
			all[paths[0]] = append(all[paths[0]], paths[1:]...)
		}
	}
	if len(all["./host"]) == 0 {
		t.Fatal("go list found nothing")
	}
	return all
}

func TestARequestFlowsOneWayThroughTheFolders(t *testing.T) {
	allowed := map[string][]string{
		"./sdk":      nil,
		"./sandbox":  nil,
		"./plugins":  {"./sdk"},
		"./host":     {"./sandbox", "./sdk", "./internal"},
		"./cmd":      {"./host", "./sdk", "./internal"},
		"./examples": {"./host", "./sdk"},
	}
	for importer, imported := range imports(t, "Imports") {
		for folder, others := range allowed {
			for _, path := range imported {
				isAllowed := slices.ContainsFunc(append(others, folder), func(dir string) bool { return within(path, dir) })
				isTestSupport := strings.HasSuffix(importer, "test") && within(path, "./internal")
				if within(importer, folder) && strings.HasPrefix(path, "./") && !isAllowed && !isTestSupport {
					t.Errorf("%s imports %s", importer, path)
				}
			}
		}
	}
}

func TestLibrariesStayWhereTheyBelong(t *testing.T) {
	for importer, imported := range imports(t, "Imports") {
		for _, path := range imported {
			first, _, _ := strings.Cut(path, "/")
			isLibrary := first != "." && strings.Contains(first, ".")
			isRuntime := within(path, "github.com/tetratelabs/wazero") || within(path, "github.com/extism/go-sdk")
			if (isLibrary && within(importer, "./sdk")) || (isRuntime && !within(importer, "./sandbox")) || path == "C" {
				t.Errorf("%s imports %s", importer, path)
			}
		}
	}
	for _, path := range imports(t, "Deps")["./host"] {
		for _, optional := range []string{"github.com/jackc", "github.com/coreos", "github.com/mitsuhiko", "github.com/prometheus"} {
			if within(path, optional) {
				t.Errorf("every embedder links %s", path)
			}
		}
	}
}
