//go:build unix

package compile

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestUnsafeFoldersAreNotUsed(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(t *testing.T, dir, compiled string) error{
		"open to others":    func(_ *testing.T, _, compiled string) error { return os.Chmod(compiled, 0o755) },
		"in a shared place": func(_ *testing.T, dir, _ string) error { return os.Chmod(dir, 0o777) },
		"a link": func(_ *testing.T, _, compiled string) error {
			return errors.Join(os.Rename(compiled, compiled+"2"), os.Symlink(compiled+"2", compiled))
		},
		"a file": func(_ *testing.T, dir, _ string) error {
			return errors.Join(os.RemoveAll(dir), os.WriteFile(dir, nil, 0o600))
		},
		"read-only or another user's": func(t *testing.T, _, compiled string) error {
			if os.Geteuid() == 0 { // root may write anywhere, and only root may give a folder away
				return os.Chown(compiled, 1, 1)
			}
			t.Cleanup(func() { _ = os.Chmod(compiled, 0o700) })
			return os.Chmod(compiled, 0o500)
		},
	} {
		t.Run(name, func(t *testing.T) {
			options := Options{Dir: filepath.Join(t.TempDir(), "cache")}
			before, planted := open(t, options), answering(1)
			get(t, before, planted).Close()
			if err := spoil(t, options.Dir, filepath.Join(options.Dir, "compiled")); err != nil {
				t.Fatal(err)
			}
			after := open(t, options)
			if after.Has(planted.Source) {
				t.Error("code from the unsafe folder would be used")
			}
			for _, c := range []*Cache{before, after} {
				expectTemporaryFolder(t, c)
			}
		})
	}
}

func expectTemporaryFolder(t *testing.T, c *Cache) {
	t.Helper()
	expectAnswer(t, get(t, c, answering(2)), 2)
	if c.FolderError() == nil {
		t.Error("the folder is still in use")
	}
	capped(c, caps{Time: 50 * time.Millisecond, Memory: 2 << 30})
	if _, err := c.Get(t.Context(), slowToCompile().Source); !errors.Is(err, ErrTime) {
		t.Errorf("a slow compile gave %v", err)
	}
	temporary := c.folder.temporary
	if err := errors.Join(ensurePrivate(temporary), c.Close()); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(temporary); err == nil {
		t.Error("the temporary folder outlived the cache")
	}
}

func TestDeletingTheFolderHarmsNothing(t *testing.T) {
	t.Parallel()
	options, source := Options{Dir: filepath.Join(t.TempDir(), "cache")}, answering(8)
	c := open(t, options)
	held := get(t, c, source)
	if err := os.RemoveAll(options.Dir); err != nil {
		t.Fatal(err)
	}
	expectAnswer(t, held, 8)
	expectAnswer(t, get(t, c, source), 8)
	if err := c.FolderError(); err != nil {
		t.Error(err)
	}
}
