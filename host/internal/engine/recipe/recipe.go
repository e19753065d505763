// Package recipe says how the embedded engine is built, and from what.
package recipe

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const (
	enginePackage = "github.com/promptcell/promptcell/plugins/template"
	buildFlags    = "-buildmode=c-shared|-trimpath|-buildvcs=false|-ldflags=-s -w -buildid="
)

// Build compiles the engine. One Go release gives the same bytes on every machine.
func Build(ctx context.Context) ([]byte, error) {
	dir, err := os.MkdirTemp("", "engine")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	out := filepath.Join(dir, "engine.wasm")
	if _, err := runGo(ctx, slices.Concat([]string{"build", "-o", out}, strings.Split(buildFlags, "|"), []string{enginePackage})...); err != nil {
		return nil, err
	}
	return os.ReadFile(out)
}

type listedPackage struct {
	ImportPath, Dir string
	GoFiles         []string
	Module          *struct {
		Path, Version string
		Main          bool
	}
}

// Sources returns a hash of the flags, the files of this module and the versions of the
// other modules that Build uses. The Go release is left out, so any will do for testing.
func Sources(ctx context.Context) (string, error) {
	listing, err := runGo(ctx, "list", "-deps", "-json=ImportPath,Dir,GoFiles,Module", enginePackage)
	if err != nil {
		return "", err
	}
	inputs := map[string][]byte{"flags": []byte(buildFlags)}
	for packages := json.NewDecoder(bytes.NewReader(listing)); packages.More(); {
		var p listedPackage
		if err := packages.Decode(&p); err != nil {
			return "", err
		}
		if err := p.addTo(inputs); err != nil {
			return "", err
		}
	}
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		fmt.Fprintf(sum, "%x %s\n", sha256.Sum256(inputs[name]), name)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}

func (p *listedPackage) addTo(inputs map[string][]byte) (err error) {
	if p.Module == nil {
		return nil
	}
	if !p.Module.Main {
		inputs[p.Module.Path] = []byte(p.Module.Version)
		return nil
	}
	for _, name := range p.GoFiles {
		if inputs[p.ImportPath+"/"+name], err = os.ReadFile(filepath.Join(p.Dir, name)); err != nil {
			return err
		}
	}
	return nil
}

func runGo(ctx context.Context, args ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, "go", args...)
	command.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0", "GOFLAGS=-mod=readonly", "GOWORK=off")
	var problems bytes.Buffer
	command.Stderr = &problems
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", command, err, &problems)
	}
	return output, nil
}
