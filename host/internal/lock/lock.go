// Package lock reads and writes promptcell.lock, the list of reviewed prompts, and says how
// a catalog differs from it.
package lock

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/sdk/wire"
)

// Format is the version of the file.
const Format = 1

// Lock lists the prompts that a review has approved. The zero value approves none.
type Lock struct {
	// engine is for a note alone: approval does not depend on it.
	engine  string
	prompts []prompt // by name
}

type prompt struct {
	Name    string `toml:"name"`
	Path    string `toml:"path"`
	Dialect string `toml:"dialect"`
	// Digest is what is approved. The other fields show a reviewer what it stands for.
	Digest       string `toml:"content_digest"`
	SourceDigest string `toml:"source_digest"`

	Title       string   `toml:"title"`
	Description string   `toml:"description"`
	Version     string   `toml:"version"`
	Authors     []string `toml:"authors"`
	Source      string   `toml:"source"`
	Purpose     string   `toml:"purpose"`
	Tags        []string `toml:"tags"`
	Deprecated  bool     `toml:"deprecated"`
	Scopes      []string `toml:"scopes"`
	Lookups     []string `toml:"lookups"`
	// Files are each a path, a space and a digest.
	Files     []string   `toml:"files"`
	Config    []setting  `toml:"config"`
	Arguments []argument `toml:"arguments"`
}

type setting struct {
	Key   string `toml:"key"`
	Value string `toml:"value"`
}

// argument converts to and from wire.Argument, so a rule added there cannot be missed here.
type argument struct {
	Name        string    `toml:"name"`
	Title       string    `toml:"title"`
	Description string    `toml:"description"`
	Required    bool      `toml:"required"`
	Default     string    `toml:"default"`
	Enum        []string  `toml:"enum"`
	Suggestions []string  `toml:"suggestions"`
	Pattern     string    `toml:"pattern"`
	MaxLength   int       `toml:"max_length"`
	Type        wire.Type `toml:"type"`
	Min         *float64  `toml:"min"`
	Max         *float64  `toml:"max"`
	Sensitive   bool      `toml:"sensitive"`
}

func describe(p *model.Prompt) prompt {
	described := prompt{
		Name: p.Name, Path: p.Path, Dialect: string(p.Dialect), Digest: p.ContentDigest, SourceDigest: p.SourceDigest,
		Title: p.Title, Description: p.Description.Description, Version: p.Version,
		Authors: p.Authors, Source: p.Source, Purpose: p.Purpose,
		Tags: p.Tags, Deprecated: p.Deprecated, Scopes: p.Scopes, Lookups: p.Lookups,
	}
	for _, file := range p.Files {
		described.Files = append(described.Files, file.Path+" "+file.Digest)
	}
	for _, key := range slices.Sorted(maps.Keys(p.Config)) {
		described.Config = append(described.Config, setting{key, p.Config[key]})
	}
	for _, a := range p.Arguments {
		described.Arguments = append(described.Arguments, argument(a))
	}
	return described
}

// Approve makes the lock list just these prompts. If file is not empty, they are the prompts
// of that one file, named from the lock's folder, and those of other files stay.
func (l *Lock) Approve(prompts []*model.Prompt, file string) error {
	kept := slices.DeleteFunc(slices.Clone(l.prompts), func(p prompt) bool { return file == "" || p.Path == file })
	for _, p := range prompts {
		kept = append(kept, describe(p))
	}
	if err := sortByName(kept); err != nil {
		return err
	}
	if l.prompts = kept; file == "" {
		l.engine = ""
	}
	l.engine = cmp.Or(engineOf(prompts), l.engine)
	return nil
}

func sortByName(prompts []prompt) error {
	slices.SortStableFunc(prompts, func(a, b prompt) int { return cmp.Compare(a.Name, b.Name) })
	for i := 1; i < len(prompts); i++ {
		if a, b := &prompts[i-1], &prompts[i]; a.Name == b.Name {
			return fmt.Errorf("the prompt %s is listed twice, from %s and %s", wire.Quote(a.Name), wire.Quote(a.Path), wire.Quote(b.Path))
		}
	}
	return nil
}

func engineOf(prompts []*model.Prompt) string {
	for _, p := range prompts {
		if p.EngineDigest != "" {
			return p.EngineDigest
		}
	}
	return ""
}

func (l *Lock) find(name string) *prompt {
	if i, found := slices.BinarySearchFunc(l.prompts, name, func(p prompt, name string) int { return cmp.Compare(p.Name, name) }); found {
		return &l.prompts[i]
	}
	return nil
}

// Check returns nil if the lock approves the prompt, and otherwise why it does not.
func (l *Lock) Check(p *model.Prompt) error {
	const nextStep = "; review it with `promptcell diff`, then run `promptcell lock`"
	locked := l.find(p.Name)
	switch {
	case locked == nil:
		return errors.New("it is not in the lock" + nextStep)
	case locked.Digest != p.ContentDigest && locked.SourceDigest == p.SourceDigest:
		return errors.New("its files, configured values or lookups are not those in the lock" + nextStep)
	case locked.Digest != p.ContentDigest:
		return errors.New("it has changed since it was locked" + nextStep)
	}
	if lost := missing(locked.Scopes, p.Scopes); len(lost) > 0 {
		return fmt.Errorf("it was locked with the scope %s, which it no longer needs%s", wire.Quote(lost[0]), nextStep)
	}
	return nil
}

// missing returns the items that are not among others.
func missing(items, others []string) (absent []string) {
	sorted := slices.Sorted(slices.Values(others))
	for _, item := range items {
		if _, found := slices.BinarySearch(sorted, item); !found {
			absent = append(absent, item)
		}
	}
	return absent
}
