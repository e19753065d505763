package place

import (
	"os"
	"testing"

	"github.com/promptcell/promptcell/internal/testenv"
)

func TestInside(t *testing.T) {
	t.Chdir(t.TempDir())
	testenv.Write(t, "served/sub/a.md", nil)
	testenv.Write(t, "served-too/b.md", nil)
	for link, target := range map[string]string{
		"alias": "served", "deep": "served/sub", "dangling": "served/new.jsonl", "twice": "dangling",
		"served/out": "../served-too/b.md", "loop": "loop",
	} {
		if err := os.Symlink(target, link); err != nil {
			testenv.Missing(t, "a file system with links")
		}
	}
	for file, want := range map[string]bool{
		"served": true, "served/log": true, "served/new/deeper/log": true, "alias/log": true, "deep/../log": true,
		"dangling": true, "twice": true, "served/out": true,
		"log": false, "served-too/log": false, "served/../log": false, "new/log": false, "loop": false,
	} {
		for _, served := range []string{"served", "alias", "served/"} {
			if got := Inside(file, served); got != want {
				t.Errorf("Inside(%q, %q) = %v", file, served, got)
			}
		}
	}
	if !Inside("served/sub/log", "served/sub/a.md") || Inside("served/log", "served/sub/a.md") {
		t.Error("one file opens up its own folder, and no other")
	}
}
