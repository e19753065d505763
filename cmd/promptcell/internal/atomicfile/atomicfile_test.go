package atomicfile

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/promptcell/promptcell/internal/testenv"
)

func TestReaderKeepsOldContentAndLinkAndModeSurvive(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links and modes are those of Unix")
	}
	dir := t.TempDir()
	file, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
	if err := os.WriteFile(file, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("file", link); err != nil {
		t.Fatal(err)
	}
	reader, err := os.Open(file)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()

	if err := Write(link, []byte("new")); err != nil {
		t.Fatal(err)
	}
	seen, _ := io.ReadAll(reader)
	info, _ := os.Stat(file)
	entries, _ := os.ReadDir(dir)
	if now := testenv.Read(t, file); string(seen) != "old" || string(now) != "new" || info.Mode().Perm() != 0o600 || len(entries) != 2 {
		t.Errorf("the reader saw %q, the file holds %q with mode %v, the folder holds %v", seen, now, info.Mode(), entries)
	}
}

func TestErrorsNameTheFileThatWasAskedFor(t *testing.T) {
	dir := t.TempDir()
	for _, path := range []string{dir, filepath.Join(dir, "absent", "file")} {
		if err := Write(path, nil); err == nil || !strings.HasPrefix(err.Error(), "cannot write "+path+": ") || strings.Contains(err.Error(), ".promptcell-") {
			t.Errorf("%s: %v", path, err)
		}
	}
}
