package archive

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/promptcell/promptcell/host/internal/catalog"
	"github.com/promptcell/promptcell/host/internal/folder"
	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/internal/digest"
	"github.com/promptcell/promptcell/sandbox"
	"github.com/promptcell/promptcell/sdk/wire"
)

// A manifest is one version of a prompt. It names content by digest, and is kept by its own.
type manifest struct {
	Format int    `json:"format"`
	Name   string `json:"name"`
	// Path is the prompt's file, and PathName the name that its place gives it.
	Path     string       `json:"path"`
	PathName string       `json:"path_name,omitempty"`
	Dialect  wire.Dialect `json:"dialect"`
	Source   string       `json:"source"`
	Engine   string       `json:"engine,omitempty"`
	// Files maps paths to digests, and Globs the template's patterns to paths.
	Files   map[string]string   `json:"files,omitempty"`
	Globs   map[string][]string `json:"globs,omitempty"`
	Config  map[string]string   `json:"config,omitempty"`
	Lookups []string            `json:"lookups,omitempty"`
	Limits  limits              `json:"limits"`
}

type limits struct {
	Time   time.Duration `json:"time_ns"`
	Memory int64         `json:"memory"`
	Input  int64         `json:"input"`
	Output int64         `json:"output"`
}

// Keep stores a prompt, with the engine if that takes part in its calls, and returns the
// digest of its manifest.
func (e *Edition) Keep(entry *catalog.Entry, engine sandbox.Source) (string, error) {
	if e == nil {
		return "", nil
	}
	p := entry.Prompt
	source, file := entry.Source()
	m := manifest{
		Format: Format, Name: p.Name, Path: source.Path, PathName: source.Name, Dialect: source.Dialect,
		Source: p.SourceDigest, Engine: p.EngineDigest, Files: map[string]string{}, Globs: entry.Globs(),
		Config: p.Config, Lookups: p.Lookups,
		Limits: limits{entry.Limits.Time, entry.Limits.Memory, entry.Limits.Input, entry.Limits.Output},
	}
	files := []*folder.File{file}
	for _, f := range p.Files {
		m.Files[f.Path] = f.Digest
		files = append(files, entry.File(f.Path))
	}
	text, err := json.Marshal(m)
	if err == nil && p.EngineDigest != "" {
		err = e.put(engine.Digest, engine.Bytes)
	}
	sum := sha256.Sum256(text)
	for _, f := range append(files, &folder.File{Data: text, Digest: sum}) {
		if err == nil {
			err = e.put(f.Digest, func() ([]byte, error) { return f.Data, nil })
		}
	}
	if err != nil {
		return "", fmt.Errorf("archiving the prompt %q: %w", p.Name, err)
	}
	return digest.Format(sum), nil
}

func parseManifest(text []byte) (*manifest, error) {
	var m manifest
	err := json.Unmarshal(text, &m)
	// A later format may differ in any way, so its number says more than the first mismatch.
	if err == nil || m.Format > Format {
		err = model.CheckFormat("archive", m.Format, Format)
	}
	if err != nil {
		return nil, fmt.Errorf("the manifest cannot be read: %w", err)
	}
	return &m, nil
}
