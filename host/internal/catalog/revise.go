package catalog

import "github.com/promptcell/promptcell/host/internal/model"

// Revise returns a catalog's prompts with this loader's settings, less those that keep refuses.
// It reads and runs nothing, and may overlap a Build. The result takes over c's references:
// release one of the two.
func (l *Loader) Revise(c *Catalog, keep func(before, after *model.Prompt) bool) *Catalog {
	b := &build{Loader: l}
	next := &Catalog{Problems: c.Problems, entries: make(map[string]*Entry, len(c.entries)), latest: c.latest, served: c.served, files: c.files}
	for _, before := range c.prompts {
		if e := b.newEntry(c.entries[before.Name].unit, &before.Description); keep(before, e.Prompt) {
			next.entries[before.Name], next.prompts = e, append(next.prompts, e.Prompt)
			next.restricted = next.restricted || len(e.Prompt.Scopes) > 0
		}
	}
	return next
}

// Adopt makes a catalog that another loader of the same Owner built fit to be a Plan's Previous.
// Files that did not load are tried again, since the limits may differ. It may not overlap a Build.
func (l *Loader) Adopt(c *Catalog) {
	b := &build{Loader: l}
	for _, units := range []map[string]*unit{c.latest, c.served} {
		for _, u := range units {
			u.retry = u.retry || u.broken
			for i, e := range u.entries {
				u.entries[i] = b.newEntry(u, &e.Prompt.Description)
			}
		}
	}
}
