package catalog

import (
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/promptcell/promptcell/host/internal/folder"
	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/internal/digest"
	"github.com/promptcell/promptcell/sdk/wire"
)

// Entry is a prompt that can be called, between Hold and Release.
type Entry struct {
	Prompt *model.Prompt
	Limits model.Limits
	unit   *unit
}

// Hold keeps the entry usable after its catalog is released. It fails if that has
// already happened: look the prompt up again.
func (e *Entry) Hold() bool { return e.unit.hold() }

// Release undoes Hold.
func (e *Entry) Release() { e.unit.release() }

// Source returns the prompt's own file, and how it was read.
func (e *Entry) Source() (folder.Source, *folder.File) { return e.unit.source, e.unit.file }

// File returns one of Prompt.Files.
func (e *Entry) File(path string) *folder.File { return e.unit.reach.files[path] }

// Globs returns the patterns that gave those files, each with its matches.
func (e *Entry) Globs() map[string][]string { return e.unit.reach.globs }

func (b *build) newEntry(u *unit, declared *wire.Description) *Entry {
	options := b.Prompts[declared.Name]
	p := &model.Prompt{
		Description:  *declared,
		Path:         u.source.Path,
		Dialect:      u.source.Dialect,
		SourceDigest: digest.Format(u.file.Digest),
		Files:        u.reach.list(),
		Config:       options.Config,
		Lookups:      sortedSet(slices.Concat(b.Lookups, options.Lookups)),
		Scopes:       sortedSet([]string{declared.Scope, options.Scope}),
	}
	if p.Dialect != wire.DialectPlugin || (u.rules != nil && needsEngine(*declared)) {
		p.EngineDigest = digest.Format(b.Engine.Digest)
	}
	p.ContentDigest = contentDigest(p)
	p.Digest = digestOf([]string{"promptcell prompt 1", p.ContentDigest, p.EngineDigest})
	return &Entry{Prompt: p, Limits: options.Limits.Or(b.Limits), unit: u}
}

func sortedSet(names []string) []string {
	slices.Sort(names)
	if names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" }); len(names) == 0 {
		return nil
	}
	return names
}

// contentDigest is stored in lock files and audit logs: what it covers, and how, must not change.
func contentDigest(p *model.Prompt) string {
	var files, config []string
	for _, file := range p.Files {
		files = append(files, file.Path, file.Digest)
	}
	if len(files) > 0 {
		// Names in a template are relative to it, so its place decides what they mean.
		files = append(files, p.Path)
	}
	for _, key := range slices.Sorted(maps.Keys(p.Config)) {
		config = append(config, key, p.Config[key])
	}
	return digestOf([]string{"promptcell content 1", string(p.Dialect), p.Name, p.SourceDigest}, files, config, p.Lookups)
}

// digestOf hashes lists of strings, with every length, so that no two inputs run together.
func digestOf(lists ...[]string) string {
	var framed []byte
	for _, list := range lists {
		framed = binary.AppendUvarint(framed, uint64(len(list)))
		for _, text := range list {
			framed = append(binary.AppendUvarint(framed, uint64(len(text))), text...)
		}
	}
	return digest.Format(sha256.Sum256(framed))
}
