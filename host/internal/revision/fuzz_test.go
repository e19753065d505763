package revision

import (
	"errors"
	"testing"

	"github.com/promptcell/promptcell/host/internal/folder"
	"github.com/promptcell/promptcell/host/internal/upload"
	"github.com/promptcell/promptcell/host/store"
)

func FuzzManifest(f *testing.F) {
	change := Pack(upload.Folder{Skill: "s", Files: map[string][]byte{"SKILL.md": nil, "a/b.j2": {1}, "a": nil}})
	f.Add(change.Objects[change.Revision.Digest])
	f.Add([]byte(`{"format":2,"files":[]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := parseManifest(data)
		if err != nil {
			if !errors.Is(err, store.ErrUnreadable) {
				t.Errorf("got %v", err)
			}
			return
		}
		files := map[string][]byte{}
		for path := range m.Files {
			files[path] = nil
		}
		if _, err := folder.Files(files, m.Skill).Scan(t.Context()); err != nil {
			t.Errorf("%q cannot be scanned: %v", files, err)
		}
	})
}
