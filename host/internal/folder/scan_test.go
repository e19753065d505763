package folder

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func inMemory(paths ...string) *Folder {
	fsys := fstest.MapFS{}
	for _, path := range paths {
		fsys[path] = &fstest.MapFile{Data: []byte("x")}
	}
	return FS(fsys)
}

func TestTheNameDecidesTheDialect(t *testing.T) {
	for path, want := range map[string]string{
		"chess.WASM":              "plugin chess",
		"a.j2":                    "template a",
		"a.Jinja":                 "template a",
		"a.MD.J2":                 "template a",
		"a.txt.j2":                "template a.txt",
		"a.Prompt.MD":             "vscode a",
		"prompt.md":               "markdown prompt",
		"git/commit.TOML":         "gemini git.commit",
		"skills/tidy/SKILL.MD":    "skill skills.tidy",
		"SKILL.md":                "skill skill",
		"skill.md":                "markdown skill",
		"My Notes/to do.md":       "markdown My-Notes.to-do",
		"c++\t(new).md":           "markdown c----new-",
		"re\u0301sume\u0301.md":   "markdown résumé",
		"\u1112\u1161\u11ab.md":   "markdown 한",
		"changelog.j2":            "template changelog",
		"create-readme.prompt.md": "vscode create-readme",
		"readme-writer.md":        "markdown readme-writer",
		"test.toml":               "gemini test",
	} {
		l := scan(t, inMemory(path))
		if len(l.Sources) != 1 || fmt.Sprint(l.Sources[0].Dialect, " ", l.Sources[0].Name) != want {
			t.Errorf("%q gives %v, want %s", path, l.Sources, want)
			continue
		}
		read(t, l, path)
		read(t, l, l.Sources[0].Path)
	}
}

func TestWhatIsNeverAPrompt(t *testing.T) {
	l := scan(t, inMemory(".a.md", "_a.j2", ".git/a.md", "_drafts/a.md", "_drafts/s/SKILL.md", "a/_b/c/d.md",
		"node_modules/a.md", "a/node_modules/b.md", "README.md", "readme.md", "a/Readme.MD", "README.zh-CN.md", "README_ja.md",
		"README.md.j2", "CHANGELOG.md", "LICENSE.md", "LICENSE-MIT.md", "CONTRIBUTING.md", "promptcell.toml", "a/Promptcell.TOML",
		"promptcell.lock", "a.test.toml", "a.Cases.TOML", "notes.txt", "a.md~", "md"))
	wantServed(t, l, "")
	wantProblems(t, l)
}

func TestWarningsAboutNames(t *testing.T) {
	l := scan(t, inMemory("a.jinja2", "changelog.md", "fine_name-2.md", "e\u0301.md", "é.md"))
	wantProblems(t, l,
		"a.jinja2: warning: passed over; if it is a template",
		"changelog.md: warning: passed over",
		"é.md: error: cannot be read: its name")
}

func TestSkills(t *testing.T) {
	dir := files{
		"alone/SKILL.md": "1", "tidy/SKILL.md": "2", "tidy/reference.md": "", "tidy/more/notes.md": "",
		"tidy/tidy.test.toml": "", "tidy/deep/SKILL.md": "3", "z.md": "4",
	}.create(t)
	l := scan(t, open(t, dir))
	wantServed(t, l, "alone=1 tidy=2 tidy.deep=3 z=4")
	wantProblems(t, l, "tidy/SKILL.md: warning: the skill's companion files are not served (more, reference.md)")
	wantServed(t, scan(t, open(t, filepath.Join(dir, "alone"))), "alone=1")
	wantServed(t, scan(t, open(t, filepath.Join(dir, "tidy", "SKILL.md"))), "tidy=2")
}

func TestSourcesAndPathsAreSorted(t *testing.T) {
	l := scan(t, inMemory("a/b.md", "a.md", "a-b.md", "_p.j2", "logo.png", "promptcell.lock",
		"a/promptcell.lock", "promptcell.toml", ".env", "node_modules/x.js"))
	wantServed(t, l, "a-b=x a=x a.b=x")
	if got, want := l.Paths(), []string{"_p.j2", "a-b.md", "a.md", "a/b.md", "logo.png", "promptcell.lock"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOneFile(t *testing.T) {
	dir := files{"p/a.j2": "a", "p/b.j2": "b", "p/_v.j2": "v", "p/deep/c.txt": "", "p/promptcell.lock": "lock",
		"elsewhere/named.j2": "-> ../p/a.j2", "elsewhere/current": "-> ../p/a.j2"}.create(t)
	l := scan(t, open(t, filepath.Join(dir, "p", "a.j2")))
	wantServed(t, l, "a=a")
	wantGlob(t, l, "a.j2", "_*.j2", "_v.j2")
	read(t, l, LockName)
	if len(l.loaded) != 1 || !slices.Equal(l.Paths(), []string{"_v.j2", "a.j2"}) {
		t.Errorf("read %d folders for %q", len(l.loaded), l.Paths())
	}
	wantGlob(t, l, "a.j2", "**/*.txt", "deep/c.txt")

	wantServed(t, scan(t, open(t, filepath.Join(dir, "elsewhere", "named.j2"))), "named=a")
	wantServed(t, scan(t, open(t, filepath.Join(dir, "elsewhere", "current"))), "a=a")
	for _, name := range []string{"_v.j2", "deep/c.txt", "promptcell.lock", "missing"} {
		if _, err := Dir(filepath.Join(dir, "p", name), nil); err == nil {
			t.Errorf("%s was taken for a prompt", name)
		}
	}
}

func TestScanFailures(t *testing.T) {
	dir := files{"p/a.md": ""}.create(t)
	f := open(t, filepath.Join(dir, "p"))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := f.Scan(ended); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	must(t, os.RemoveAll(filepath.Join(dir, "p")))
	if _, err := f.Scan(t.Context()); !errors.Is(err, os.ErrNotExist) || strings.Contains(err.Error(), dir) {
		t.Errorf("got %v", err)
	}
	if _, err := Dir(dir, []string{filepath.Join(dir, "missing")}); err == nil {
		t.Error("links were allowed into a missing folder")
	}
	deep := scan(t, inMemory(strings.Repeat("d/", 100)+"a.md"))
	if len(deep.Problems) != 1 || !strings.Contains(deep.Problems[0].Message, "nested too deeply") {
		t.Errorf("got %v", deep.Problems)
	}
}

// BenchmarkReload is a scan of 10,000 unchanged templates, with what a load asks about each.
func BenchmarkReload(b *testing.B) {
	many := files{"_voice.j2": "v"}
	for i := range 10_000 {
		many[fmt.Sprintf("p%d.j2", i)] = "text"
	}
	f := open(b, many.create(b))
	for b.Loop() {
		l := scan(b, f)
		for _, source := range l.Sources {
			read(b, l, source.Path)
			wantGlob(b, l, source.Path, "_*.j2", "_voice.j2")
		}
	}
}
