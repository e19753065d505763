//go:build linux || darwin

package folder

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func TestAFIFONeverBlocks(t *testing.T) {
	dir := files{"root/link.md": "-> pipe.md"}.create(t)
	root := filepath.Join(dir, "root")
	must(t, syscall.Mkfifo(filepath.Join(root, "pipe.md"), 0o600))
	if _, err := Dir(filepath.Join(root, "pipe.md"), nil); err == nil {
		t.Error("a FIFO was taken for a prompt")
	}
	eachStore(t, dir, func(t *testing.T, f *Folder) {
		files{"late.md": "x", "sub/late.md": "x"}.writeTo(t, root)
		l := scan(t, f)
		wantProblems(t, l, "link.md: error", "pipe.md: error: cannot be read: it is not a regular file")
		for _, name := range []string{"late.md", "sub"} {
			path := filepath.Join(root, name)
			must(t, os.RemoveAll(path))
			must(t, syscall.Mkfifo(path, 0o600))
			defer os.Remove(path)
		}
		wantServed(t, l, "")
	})
}

func TestACopyThatKeepsTimesIsSeen(t *testing.T) {
	dir := t.TempDir()
	f := open(t, dir)
	for _, content := range []string{"one", "two"} {
		files{"a.md": content}.writeTo(t, dir)
		must(t, os.Chtimes(filepath.Join(dir, "a.md"), time.Unix(1, 1), time.Unix(1, 1)))
		wantServed(t, scan(t, f), "a="+content)
	}
}
