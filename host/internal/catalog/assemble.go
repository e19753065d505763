package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/internal/text"
	"github.com/promptcell/promptcell/sdk/wire"
)

// assemble decides which version of each file is served, and which file gets each name.
// It takes over the references to units.
func (b *build) assemble(units []*unit) *Catalog {
	c := &Catalog{
		Problems: slices.Clone(b.plan.Problems),
		entries:  make(map[string]*Entry, len(units)),
		latest:   make(map[string]*unit, len(units)),
		served:   make(map[string]*unit, len(units)),
		files:    b.quota.files,
	}
	var claims []*Entry
	for _, u := range units {
		c.latest[u.source.Path] = u
		c.Problems = append(c.Problems, u.problems...)
		claims = append(claims, b.choose(c, u)...)
	}
	claims = withoutBuiltCopies(c, claims)
	for _, incumbents := range []bool{true, false} {
		for _, e := range claims {
			if b.isIncumbent(e) == incumbents {
				b.claim(c, e)
			}
		}
	}
	slices.SortFunc(c.prompts, func(x, y *model.Prompt) int { return cmp.Compare(x.Name, y.Name) })
	b.warnOfUnusedOptions(c, claims)
	slices.SortStableFunc(c.Problems, func(x, y model.Problem) int {
		return cmp.Or(cmp.Compare(x.Location.File, y.Location.File), cmp.Compare(x.Location.Line, y.Location.Line))
	})
	// A fault in a partial is found by every template that uses it.
	c.Problems = slices.Compact(c.Problems)
	return c
}

// choose returns the prompts to serve from a file: its latest ones, unless more of its last
// good ones can be served.
func (b *build) choose(c *Catalog, u *unit) []*Entry {
	entries, refusals := b.vet(u)
	c.Problems = append(c.Problems, refusals...)
	if old := b.plan.Previous.served[u.source.Path]; b.plan.KeepLastGood && old != nil && (u.isFaulty() || len(refusals) > 0) {
		switch kept, _ := b.vet(old); {
		case len(kept) <= len(entries):
		case !b.quota.keep(old):
			c.warn(u.source.Path, "the last good version is no longer served, since it does not fit in the quota of stored bytes")
		default:
			u, entries = old, kept
			c.warn(u.source.Path, "the last good version is still being served")
		}
	}
	if len(entries) > 0 && u.hold() {
		c.served[u.source.Path] = u
	}
	return entries
}

func (b *build) vet(u *unit) (passed []*Entry, refusals []model.Problem) {
	if b.plan.Vet == nil {
		return u.entries, nil
	}
	for _, e := range u.entries {
		if err := b.plan.Vet(e.Prompt); err != nil {
			refusals = append(refusals, problemAt(u.source.Path, fmt.Sprintf("prompt %q: %v", e.Prompt.Name, err)))
		} else {
			passed = append(passed, e)
		}
	}
	return passed, refusals
}

func (b *build) isIncumbent(e *Entry) bool {
	old := b.plan.Previous.entries[e.Prompt.Name]
	return b.plan.KeepLastGood && old != nil && old.Prompt.Path == e.Prompt.Path
}

func (b *build) claim(c *Catalog, e *Entry) {
	p := e.Prompt
	switch holder := c.entries[p.Name]; {
	case holder != nil:
		c.Problems = append(c.Problems, problemAt(p.Path, fmt.Sprintf(
			"%s and %s both define the prompt %q, and the first keeps it; rename one of them", holder.Prompt.Path, p.Path, p.Name)))
	case len(c.prompts) >= b.MaxPrompts:
		c.Problems = append(c.Problems, problemAt(p.Path, fmt.Sprintf("the quota of %d prompts is used up", b.MaxPrompts)))
	default:
		c.entries[p.Name] = e
		c.prompts = append(c.prompts, p)
		c.restricted = c.restricted || len(p.Scopes) > 0
	}
}

// warnOfUnusedOptions matters most for a scope: misspelt, it leaves the prompt open to all.
func (b *build) warnOfUnusedOptions(c *Catalog, claims []*Entry) {
	unused := maps.Clone(b.Prompts)
	for _, e := range claims {
		delete(unused, e.Prompt.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(unused)) {
		c.warn("", "settings are given for the prompt "+wire.Quote(name)+", which is not served"+hint(name, c.prompts))
	}
}

func (c *Catalog) warn(path, message string) {
	warning := problemAt(path, message)
	warning.Warning = true
	c.Problems = append(c.Problems, warning)
}

func problemAt(path, message string) model.Problem {
	return model.Problem{Location: model.Location{File: path}, Message: text.Line(message)}
}
