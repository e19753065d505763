package catalog

import (
	"fmt"
	"path"
	"slices"

	"github.com/promptcell/promptcell/host/internal/folder"
	"github.com/promptcell/promptcell/internal/packed"
	"github.com/promptcell/promptcell/internal/text"
	"github.com/promptcell/promptcell/sdk/wire"
)

// withTrueDialect tells a template that was built to a .wasm file from a plugin.
func withTrueDialect(source folder.Source, file *folder.File) folder.Source {
	if _, ok := packed.Open(file.Data); ok && source.Dialect == wire.DialectPlugin {
		source.Dialect = wire.DialectTemplate
	}
	return source
}

// textOf returns a text prompt's text. A packed one has the same limit as any other.
func (b *build) textOf(u *unit) (string, error) {
	template, ok := packed.Open(u.file.Data)
	switch size := int64(len(template.Text)); {
	case !ok || u.source.Dialect != wire.DialectTemplate:
		return string(u.file.Data), u.file.NotText
	case size > b.Limits.Template:
		return "", fmt.Errorf("%w: its template has %d bytes and the limit is %d", folder.ErrTooLarge, size, b.Limits.Template)
	}
	return text.Decode(template.Text)
}

// withoutBuiltCopies passes over a packed template where its source is served too, as it is
// after a build into the project's own folder.
func withoutBuiltCopies(c *Catalog, claims []*Entry) []*Entry {
	type identity struct{ prompt, file string }
	sources := map[identity]*Entry{}
	for _, e := range claims {
		if e.Prompt.Dialect == wire.DialectTemplate && e.unit.file.NotText == nil {
			sources[identity{e.Prompt.Name, path.Base(e.Prompt.Path)}] = e
		}
	}
	return slices.DeleteFunc(claims, func(e *Entry) bool {
		template, ok := packed.Open(e.unit.file.Data)
		source := sources[identity{e.Prompt.Name, template.Origin}]
		if !ok || source == nil || source == e {
			return false
		}
		if built, _ := text.Decode(template.Text); built != string(source.unit.file.Data) {
			c.warn(e.Prompt.Path, "it differs from "+source.Prompt.Path+", which is served in its place; build it again, or remove it")
		}
		return true
	})
}
