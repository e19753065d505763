package folder

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/promptcell/promptcell/internal/testenv"
)

// files maps a path to its content or, after "-> ", to a link's target. In a target, $DIR is
// the folder that the files are made in.
type files map[string]string

func (f files) create(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	f.writeTo(t, dir)
	return dir
}

func (f files) writeTo(t testing.TB, dir string) {
	t.Helper()
	for name, content := range f {
		path := filepath.Join(dir, name)
		target, isLink := strings.CutPrefix(content, "-> ")
		if !isLink {
			testenv.Write(t, path, []byte(content))
			continue
		}
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if os.Symlink(filepath.FromSlash(strings.ReplaceAll(target, "$DIR", dir)), path) != nil {
			testenv.Missing(t, "making symbolic links")
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, path string, allowLinks ...string) *Folder {
	t.Helper()
	f, err := Dir(path, allowLinks)
	must(t, err)
	return f
}

func scan(t testing.TB, f *Folder) *Listing {
	t.Helper()
	l, err := f.Scan(t.Context())
	must(t, err)
	return l
}

func read(t testing.TB, l *Listing, path string) *File {
	t.Helper()
	file, err := l.Read(path, 1<<20)
	must(t, err)
	return file
}

// served is each source's name and content.
func served(l *Listing) string {
	var pairs []string
	for _, source := range l.Sources {
		if file, err := l.Read(source.Path, 1<<20); err == nil {
			pairs = append(pairs, fmt.Sprintf("%s=%s", source.Name, file.Data))
		}
	}
	return strings.Join(pairs, " ")
}

func wantServed(t testing.TB, l *Listing, want string) {
	t.Helper()
	if got := served(l); got != want {
		t.Errorf("served %q, want %q; problems: %v", got, want, l.Problems)
	}
}

// wantProblems takes the start of each problem, in order.
func wantProblems(t testing.TB, l *Listing, want ...string) {
	t.Helper()
	got := make([]string, len(l.Problems))
	for i, problem := range l.Problems {
		got[i] = problem.String()
	}
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Errorf("got problems\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
