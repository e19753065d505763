// Package catalog turns a folder's files into prompts that can be called. It runs every
// file in the sandbox and checks all that comes back.
package catalog

import (
	"cmp"
	"slices"

	"github.com/promptcell/promptcell/host/internal/folder"
	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/sdk/spell"
	"github.com/promptcell/promptcell/sdk/wire"
)

// Catalog is one version of a tenant's prompts. It never changes; the zero value is empty.
type Catalog struct {
	// Problems holds every fault of the folder, sorted by file and line.
	Problems []model.Problem

	prompts    []*model.Prompt // by name
	entries    map[string]*Entry
	restricted bool // some prompt needs a scope
	// latest is each file as it stands, loaded or not. served is the version in use, which
	// is older after a broken edit. The catalog holds a reference for each appearance.
	latest, served map[string]*unit
	// files are the contents behind those units, each held once.
	files map[fileKey]*folder.File
}

// Prompts returns every prompt, sorted by name.
func (c *Catalog) Prompts() []*model.Prompt { return c.prompts }

// VisibleTo returns the prompts that the caller may see, sorted by name.
func (c *Catalog) VisibleTo(caller model.Caller) []*model.Prompt {
	if !c.restricted {
		return c.prompts
	}
	return slices.DeleteFunc(slices.Clone(c.prompts), func(p *model.Prompt) bool { return !p.VisibleTo(caller) })
}

// Entry returns the named prompt whatever its scopes, or nil.
func (c *Catalog) Entry(name string) *Entry { return c.entries[name] }

// Find returns the named prompt. One that the caller may not see is like one that is not there.
func (c *Catalog) Find(name string, caller model.Caller) (*Entry, error) {
	if e := c.entries[name]; e != nil && e.Prompt.VisibleTo(caller) {
		return e, nil
	}
	return nil, &model.Error{
		Kind:    model.ErrUnknownPrompt,
		Message: "unknown prompt " + wire.Quote(name) + hint(name, c.VisibleTo(caller)),
	}
}

// hint suggests one of the prompts, which are sorted by name. In a long list it looks only
// at the name's neighbours: callers can ask at will, and this work has no time limit.
func hint(name string, prompts []*model.Prompt) string {
	const most = 128
	at, _ := slices.BinarySearchFunc(prompts, name, func(p *model.Prompt, name string) int { return cmp.Compare(p.Name, name) })
	prompts = prompts[max(0, min(at-most/2, len(prompts)-most)):]
	names := make([]string, min(most, len(prompts)))
	for i := range names {
		names[i] = prompts[i].Name
	}
	return spell.Hint(name, names)
}

// SameAs reports whether both catalogs serve the same prompts to the same callers.
func (c *Catalog) SameAs(other *Catalog) bool {
	return slices.EqualFunc(c.prompts, other.prompts, func(a, b *model.Prompt) bool {
		return a.Digest == b.Digest && slices.Equal(a.Scopes, b.Scopes)
	})
}

// Release frees the modules that no other catalog and no call in flight uses. Call it once.
func (c *Catalog) Release() {
	for _, u := range c.latest {
		u.release()
	}
	for _, u := range c.served {
		u.release()
	}
}
