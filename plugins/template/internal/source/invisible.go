package source

import (
	"github.com/promptcell/promptcell/sdk/invisible"
	"github.com/promptcell/promptcell/sdk/wire"
)

// MostWarnings bounds the warnings of one kind about one file.
const MostWarnings = 20

// Invisible warns, once a line, of characters that a model reads and a reviewer does not see.
func (f *File) Invisible() (warnings []wire.Failure) {
	for _, found := range invisible.Lines(f.Text) {
		warning := f.At(found.Offset, found.Message)
		warning.Excerpt = invisible.Reveal(warning.Excerpt)
		warnings = append(warnings, *warning)
	}
	return warnings
}
