package store_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/promptcell/promptcell/host/internal/storetest"
	"github.com/promptcell/promptcell/host/store"
	"github.com/promptcell/promptcell/internal/testenv"
)

func TestDir(t *testing.T) {
	storetest.Run(t, func(t *testing.T) (a, b store.Store) {
		path := filepath.Join(t.TempDir(), "new", "store")
		return store.Dir(path), store.Dir(path)
	})
}

func TestOnlyACommitCreatesTheFolder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "store")
	storetest.WantNumbers(t, store.Dir(path), "acme")
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("reading created the folder: %v", err)
	}
}

// committed returns a store with one revision of the object "one", and its tenant's folder.
func committed(t *testing.T, tenant string) (store.Store, string) {
	t.Helper()
	path := t.TempDir()
	storetest.Commit(t, store.Dir(path), tenant, storetest.Change(1, "one"))
	folders, _ := filepath.Glob(filepath.Join(path, "tenants", "*"))
	if len(folders) != 1 {
		t.Fatalf("the tenant %q has the folders %q", tenant, folders)
	}
	return store.Dir(path), folders[0]
}

func TestATenantsFolderHasAPlainName(t *testing.T) {
	_, folder := committed(t, `../C:\Nul é`)
	if name := filepath.Base(folder); strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" {
		t.Errorf("the folder is called %q", name)
	}
}

func TestACommitClearsUpAfterAKilledOneAndRepairsObjects(t *testing.T) {
	s, folder := committed(t, "acme")
	leftover := filepath.Join(folder, "incoming", "123")
	testenv.Write(t, leftover, []byte("half"))
	objects, _ := filepath.Glob(filepath.Join(folder, "objects", "*"))
	testenv.Write(t, objects[0], []byte("0ne"))

	storetest.Commit(t, s, "acme", storetest.Change(2, "one"))
	if _, err := os.Stat(leftover); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the leftover is still there: %v", err)
	}
	if got := testenv.Read(t, objects[0]); string(got) != "one" {
		t.Errorf("the object holds %q", got)
	}
}

func TestARecordThatCannotBeReadIsAnError(t *testing.T) {
	for content, want := range map[string]string{
		`{"format":2,"number":"one"}`: "needs a newer promptcell",
		`{"format":1,"number":7}`:     "damaged",
		`{"format":1,"num`:            "damaged",
	} {
		s, folder := committed(t, "acme")
		testenv.Write(t, filepath.Join(folder, "revisions", "1"), []byte(content))
		if _, err := s.Revisions(t.Context(), "acme", 2, 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", content, err, want)
		}
	}
}

func TestTheFirstFormatStillOpens(t *testing.T) {
	path := t.TempDir()
	if err := os.CopyFS(path, os.DirFS("testdata/format1")); err != nil {
		t.Fatal(err)
	}
	storetest.WantFirstFormat(t, store.Dir(path))
}
