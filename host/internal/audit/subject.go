package audit

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/promptcell/promptcell/host/internal/audit/archive"
	"github.com/promptcell/promptcell/host/internal/catalog"
	"github.com/promptcell/promptcell/sandbox"
	"github.com/promptcell/promptcell/sdk/wire"
)

// Bounds on what a record repeats of a prompt, a caller or a module. The archive has the rest.
const (
	maxLabel  = 256
	maxText   = 4 << 10
	maxSchema = 16 << 10
	maxListed = 256
)

// A subject is a prompt as records speak of it.
type subject struct {
	entry *catalog.Entry
	kept  atomic.Pointer[keeping]

	encodeOnce sync.Once
	encoded    []byte
}

type keeping struct {
	edition  *archive.Edition
	manifest string
}

func (s *subject) isKept(edition *archive.Edition) bool {
	kept := s.kept.Load()
	return kept != nil && kept.edition == edition
}

func (s *subject) keep(edition *archive.Edition, engine sandbox.Source) error {
	manifest, err := edition.Keep(s.entry, engine)
	if err == nil {
		s.kept.Store(&keeping{edition, manifest})
	}
	return err
}

func (s *subject) version() version {
	p := s.entry.Prompt
	return version{
		Name: p.Name, Path: p.Path, Version: cut(p.Version, maxLabel), Scopes: p.Scopes,
		Digest: p.Digest, Manifest: s.kept.Load().manifest,
	}
}

// json returns the "prompt" member of a call's record.
func (s *subject) json() []byte {
	s.encodeOnce.Do(func() {
		p := s.entry.Prompt
		described := promptRecord{
			Name: p.Name, Title: cut(p.Title, maxLabel), Description: cut(p.Description.Description, maxText),
			Version: cut(p.Version, maxLabel), Digest: p.Digest, Manifest: s.kept.Load().manifest,
			Arguments: make([]wire.Argument, len(p.Arguments)),
		}
		for i, a := range p.Arguments {
			described.Arguments[i] = discreet(a)
		}
		if s.encoded = encode(described); len(s.encoded) > maxText+maxSchema {
			s.encoded = encode(described.abridged())
		}
	})
	return s.encoded
}

type promptRecord struct {
	Name        string          `json:"name"`
	Title       string          `json:"title,omitempty"`
	Description string          `json:"description,omitempty"`
	Version     string          `json:"version,omitempty"`
	Digest      string          `json:"digest"`
	Manifest    string          `json:"manifest,omitempty"`
	Arguments   []wire.Argument `json:"arguments"`
	Abridged    bool            `json:"abridged,omitempty"`
}

func (p promptRecord) abridged() promptRecord {
	p.Arguments, p.Abridged = slices.Clone(p.Arguments), true
	for i, a := range p.Arguments {
		p.Arguments[i] = wire.Argument{Name: a.Name, Required: a.Required, Type: a.Type, Sensitive: a.Sensitive}
	}
	return p
}

// discreet returns an argument without the rules that spell out a sensitive value.
func discreet(a wire.Argument) wire.Argument {
	if a.Sensitive {
		a.Default, a.Enum, a.Suggestions = "", nil, nil
	}
	return a
}
