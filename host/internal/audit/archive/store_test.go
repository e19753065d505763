package archive

import (
	"crypto/sha256"
	"os"
	"path/filepath"
	"testing"

	"github.com/promptcell/promptcell/internal/testenv"
)

func TestARotationDuringAFillNeitherFailsNorSplitsIt(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "archive")
	store, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	put := func(e *Edition, text string) error {
		return e.put(sha256.Sum256([]byte(text)), func() ([]byte, error) { return []byte(text), nil })
	}
	rotated := false
	err = store.Fill(func(e *Edition) error {
		if err := put(e, "source"); err != nil {
			return err
		}
		if !rotated && os.Rename(dir, dir+".old") != nil {
			testenv.Missing(t, "a file system that can rename a folder in use")
		}
		rotated = true
		return put(e, "manifest")
	})
	if err != nil || !holds(dir, sha256.Sum256([]byte("source"))) || !holds(dir, sha256.Sum256([]byte("manifest"))) {
		t.Errorf("the new archive lacks content: %v", err)
	}
}
