package main

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/promptcell/promptcell/internal/testenv"
)

// TestGuides installs the program outside the checkout and follows each section of each guide in
// an empty folder, with Go's downloads off. A block marked file=NAME is saved. In a console block,
// each "$" line is run and must print the lines below it, where "…" stands for anything.
func TestGuides(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: it installs the program and runs it as other processes")
	}
	t.Parallel()
	bin := t.TempDir()
	install := exec.CommandContext(t.Context(), "go", "install", "-buildvcs=false", ".")
	install.Env = append(os.Environ(), "GOBIN="+bin)
	testenv.Run(t, install)

	for _, guide := range []string{"template", "go", "other-languages"} {
		sections := strings.Split(string(testenv.Read(t, testenv.Path("docs/guides/"+guide+".md"))), "\n## ")
		for _, section := range sections[1:] {
			title, _, _ := strings.Cut(section, "\n")
			t.Run(guide+"/"+title, func(t *testing.T) {
				if title == "AssemblyScript" && os.Getenv("CI") != "true" {
					t.Skip("skipped: it downloads npm packages, so it runs with CI=true only")
				}
				if title == "C" {
					testenv.Program(t, "wasm-ld")
				}
				(&reader{T: t, bin: bin, dir: t.TempDir()}).follow(section)
			})
		}
	}
}

// A reader follows a guide.
type reader struct {
	*testing.T
	bin, dir string
}

func (r *reader) follow(section string) {
	blocks := regexp.MustCompile("(?ms)^```(.*?)\n(.*?)^```$").FindAllStringSubmatch(section, -1)
	if len(blocks) == 0 {
		r.Fatal("the section has nothing to run")
	}
	for _, block := range blocks {
		if _, name, isFile := strings.Cut(block[1], " file="); isFile {
			testenv.Write(r, filepath.Join(r.dir, name), []byte(block[2]))
			continue
		}
		if block[1] != "console" {
			r.Fatalf("a block of %q is neither saved nor run", block[1])
		}
		for _, step := range strings.Split("\n"+block[2], "\n$ ")[1:] {
			line, want, _ := strings.Cut(step, "\n")
			got := strings.TrimSpace(r.run(strings.Fields(line), strings.HasPrefix(want, "error: ")))
			pattern := "(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(want)), "…", ".*") + "$"
			if !regexp.MustCompile(pattern).MatchString(filepath.ToSlash(got)) {
				r.Fatalf("$ %s\n%s\nbut the guide shows\n%s", line, got, want)
			}
		}
	}
}

func (r *reader) run(words []string, fails bool) string {
	program := filepath.Join(r.bin, words[0])
	if words[0] == "cd" {
		r.dir = filepath.Join(r.dir, words[1])
		return ""
	} else if words[0] != "promptcell" {
		program = testenv.Program(r, words[0])
	}
	command := exec.CommandContext(r.Context(), program, words[1:]...)
	command.Dir = r.dir
	command.Env = append(command.Environ(), "GOPROXY=off", "GOFLAGS=", "PROMPTCELL_CACHE="+testenv.CacheDir(r))
	if words[1] == "dev" {
		return r.visitPlayground(command)
	}
	output, err := command.CombinedOutput()
	if (err != nil) != fails {
		r.Fatalf("%s: %v\n%s", words, err, output)
	}
	return string(output)
}

// visitPlayground returns the line with the address, once the page is served there.
func (r *reader) visitPlayground(command *exec.Cmd) string {
	stdout, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		r.Fatal(err)
	}
	defer func() {
		if command.Process.Signal(os.Interrupt) != nil {
			_ = command.Process.Kill() // Windows has no interrupt to send
			_ = command.Wait()
		} else if err := command.Wait(); err != nil {
			r.Errorf("dev, interrupted: %v", err)
		}
	}()
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	response, err := http.Get(strings.TrimSpace(strings.TrimPrefix(line, "Playground:")))
	if err != nil {
		r.Fatal(err)
	}
	defer response.Body.Close()
	if page, _ := io.ReadAll(response.Body); !strings.Contains(string(page), "<title>promptcell playground") {
		r.Errorf("the playground's page is %q", page)
	}
	return line
}
