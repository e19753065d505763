package folder

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"
)

// counting counts the files that are opened.
type counting struct {
	fstest.MapFS
	opens *atomic.Int64
}

func (c counting) Open(name string) (fs.File, error) {
	c.opens.Add(1)
	return c.MapFS.Open(name)
}

func TestTextIsNormalisedAndMediaIsNot(t *testing.T) {
	l := scan(t, open(t, files{
		"clean.md": "é\nb\n", "windows.md": "\xef\xbb\xbfé\r\nb\r\n", "wide.md": "\xff\xfe\xe9\x00\r\x00\n\x00b\x00\n\x00",
		"doc.PDF": "%PDF\r\n", "old.md": "a\r\n\xe9",
	}.create(t)))
	for _, path := range []string{"windows.md", "wide.md"} {
		if file := read(t, l, path); string(file.Data) != "é\nb\n" || file.Digest != read(t, l, "clean.md").Digest || file.NotText != nil {
			t.Errorf("got %+v", file)
		}
	}
	for path, want := range map[string]string{"doc.PDF": "%PDF\r\n", "old.md": "a\r\n\xe9"} {
		if file := read(t, l, path); string(file.Data) != want || file.NotText == nil {
			t.Errorf("got %+v", file)
		}
	}
}

func TestLimitsAndUnchangedFiles(t *testing.T) {
	old := &fstest.MapFile{Data: []byte("12345"), ModTime: time.Now().Add(-time.Hour)}
	fsys := counting{fstest.MapFS{"a.md": old}, new(atomic.Int64)}
	f := FS(fsys)
	l := scan(t, f)
	if _, err := l.Read("a.md", 4); !errors.Is(err, ErrTooLarge) || fsys.opens.Load() != 0 {
		t.Errorf("got %v after %d opens", err, fsys.opens.Load())
	}
	if _, err := l.Read("b.md", 4); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	var readers sync.WaitGroup
	for _, limit := range []int64{5, 6, math.MaxInt64} {
		readers.Go(func() {
			if file, err := l.Read("a.md", limit); err != nil || string(file.Data) != "12345" {
				t.Errorf("got %v, %v", file, err)
			}
		})
	}
	readers.Wait()
	if read(t, scan(t, f), "a.md") != read(t, l, "a.md") || fsys.opens.Load() != 1 {
		t.Errorf("an unchanged file was opened %d times", fsys.opens.Load())
	}
}

func TestAFileThatGrowsAfterTheScanIsRefused(t *testing.T) {
	dir := files{"a.md": "1"}.create(t)
	l := scan(t, open(t, dir))
	files{"a.md": "12345"}.writeTo(t, dir)
	if _, err := l.Read("a.md", 4); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestEditsThatKeepSizeAndTimeAreSeen(t *testing.T) {
	// The clock stands still here, so that no stamp settles however slow the machine is.
	synctest.Test(t, func(t *testing.T) {
		for name, modified := range map[string]time.Time{"no time": {}, "ahead": time.Now().Add(time.Minute), "whole seconds": time.Now().Round(time.Second)} {
			file := &fstest.MapFile{Data: []byte("one"), ModTime: modified}
			f := FS(fstest.MapFS{"a.md": file})
			first := read(t, scan(t, f), "a.md")
			if read(t, scan(t, f), "a.md") != first {
				t.Errorf("%s: the same content gave another file", name)
			}
			file.Data = []byte("two")
			wantServed(t, scan(t, f), "a=two")
		}
	})

	dir := t.TempDir()
	f := open(t, dir)
	for i := range 100 {
		content := string(rune('a' + i%26))
		files{"a.md": content}.writeTo(t, dir)
		wantServed(t, scan(t, f), "a="+content)
	}
	must(t, os.Remove(filepath.Join(dir, "a.md")))
	if l := scan(t, f); len(l.earlier) != 0 {
		t.Errorf("a deleted file is still held: %v", l.earlier)
	}
}
