package examples_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/promptcell/promptcell/internal/testenv"
)

// TestReferencePages writes each block marked file=NAME, and runs each console block.
func TestReferencePages(t *testing.T) {
	bin := t.TempDir()
	build := exec.CommandContext(t.Context(), "go", "build", "-o", bin, "./cmd/promptcell")
	build.Dir = testenv.Path(".")
	testenv.Run(t, build)
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("PROMPTCELL_CACHE", testenv.CacheDir(t))
	for _, page := range []string{"templates.md", "dialects.md", "go-plugins.md"} {
		t.Run(page, func(t *testing.T) { followPage(t, string(testenv.Read(t, testenv.Path("docs/"+page)))) })
	}
}

func followPage(t *testing.T, page string) {
	dir, opening, commands := t.TempDir(), regexp.MustCompile("(?m)^(`{3,})(.*)\n"), 0
	for at := opening.FindStringSubmatchIndex(page); at != nil; at = opening.FindStringSubmatchIndex(page) {
		fence, info := page[at[2]:at[3]], page[at[4]:at[5]]
		var block string
		block, page, _ = strings.Cut(page[at[1]:], "\n"+fence+"\n")
		if _, name, isFile := strings.Cut(info, " file="); isFile {
			testenv.Write(t, filepath.Join(dir, name), []byte(block+"\n"))
			continue
		}
		for _, step := range strings.Split("\n"+block, "\n$ ")[1:] {
			command, want, _ := strings.Cut(step, "\n")
			if got := run(t, dir, command); want != "" && got != want {
				t.Errorf("%s printed\n%s\nand the page says\n%s", command, got, want)
			}
			commands++
		}
	}
	if commands == 0 {
		t.Error("the page has no commands")
	}
}

func run(t *testing.T, dir, line string) string {
	words := regexp.MustCompile(`"[^"]*"|\S+`).FindAllString(line, -1)
	for i := range words {
		words[i] = strings.Trim(words[i], `"`)
	}
	var problems bytes.Buffer
	command := exec.CommandContext(t.Context(), words[0], words[1:]...)
	command.Dir, command.Stderr = dir, &problems
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", line, err, output, &problems)
	}
	return strings.TrimSuffix(string(output), "\n")
}
