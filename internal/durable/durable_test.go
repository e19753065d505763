package durable

import (
	"cmp"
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

	if err := Replace(link, []byte("new")); err != nil {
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
		if err := Replace(path, nil); err == nil || !strings.HasPrefix(err.Error(), "cannot write "+path+": ") || strings.Contains(err.Error(), ".promptcell-") {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestPrivateFilesLeaveNoDraftAndOthersCannotReadThem(t *testing.T) {
	drafts, dir := t.TempDir(), filepath.Join(t.TempDir(), "new", "folder")
	file := filepath.Join(dir, "file")
	if err := WritePrivate(file, drafts, []byte("lost")); err == nil {
		t.Error("a file was written to a folder that is not there")
	}
	if err := cmp.Or(MakeDir(dir), WritePrivate(file, drafts, []byte("kept")), SyncDir(dir)); err != nil {
		t.Fatal(err)
	}
	if left, _ := os.ReadDir(drafts); len(left) > 0 || string(testenv.Read(t, file)) != "kept" {
		t.Errorf("the drafts are %v, and the file holds %q", left, testenv.Read(t, file))
	}
	for _, path := range []string{file, dir, filepath.Dir(dir)} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
}
