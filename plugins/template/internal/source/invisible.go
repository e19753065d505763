package source

import (
	"strings"

	"github.com/promptcell/promptcell/sdk/invisible"
	"github.com/promptcell/promptcell/sdk/wire"
)

// MostWarnings bounds the warnings of one kind about one file.
const MostWarnings = 20

// Invisible warns, once a line, of characters that a model reads and a reviewer does not see.
func (f *File) Invisible() []wire.Failure {
	var warnings []wire.Failure
	for from := 0; len(warnings) < MostWarnings; {
		at, message := invisible.Find(f.Text[from:])
		if at < 0 {
			break
		}
		warning := f.At(from+at, message)
		warning.Excerpt = invisible.Reveal(warning.Excerpt)
		warnings = append(warnings, *warning)
		rest := strings.IndexByte(f.Text[from+at:], '\n')
		if rest < 0 {
			break
		}
		from += at + rest
	}
	return warnings
}
