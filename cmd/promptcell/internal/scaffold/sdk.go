package scaffold

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/promptcell/promptcell"
	"github.com/promptcell/promptcell/cmd/promptcell/internal/project"
)

const sdkGoMod = `// This folder is a copy of promptcell's plugin SDK. Commit it, and do not edit it:
// "promptcell build --update-sdk" replaces it.
module ` + project.SDKModule + `

go 1.27.0
`

func (f files) addSDK(folder string) error {
	f[path.Join(folder, "go.mod")] = []byte(sdkGoMod)
	return eachFile(promptcell.SDKSource(), "sdk", func(name string, data []byte) {
		if !strings.HasSuffix(name, "_test.go") && !strings.Contains(name, "/testdata/") {
			f[path.Join(folder, name)] = data
		}
	})
}

// UpdateSDK replaces a Go project's copy of the SDK with the one in this program.
func UpdateSDK(dir string) error {
	if !project.HasSDK(dir) {
		return fmt.Errorf("%s has no copy of the SDK in %s to update", dir, project.SDKFolder)
	}
	scratch, err := os.MkdirTemp(dir, ".promptcell-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	contents := files{}
	if err := contents.addSDK("new"); err != nil {
		return err
	}
	if err := contents.write(scratch); err != nil {
		return err
	}
	current, old := filepath.Join(dir, project.SDKFolder), filepath.Join(scratch, "old")
	if err := os.Rename(current, old); err != nil {
		return err
	}
	if err = os.Rename(filepath.Join(scratch, "new"), current); err != nil {
		_ = os.Rename(old, current)
	}
	return err
}
