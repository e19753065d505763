package catalog

import (
	"fmt"
	"slices"

	"github.com/promptcell/promptcell/sdk/invisible"
	"github.com/promptcell/promptcell/sdk/wire"
)

// hiddenText warns, once a prompt, of invisible characters in what it declares. A text prompt's
// header may spell them as escapes; those that its file holds, the engine reports with their lines.
func (u *unit) hiddenText(declared *wire.Catalog) (warnings []wire.Failure) {
	for i := range declared.Prompts {
		d := &declared.Prompts[i]
		texts := slices.Concat([]string{d.Name, d.Title, d.Description, d.Version, d.Source, d.Purpose, d.Scope}, d.Authors, d.Tags)
		for _, a := range d.Arguments {
			texts = append(append(append(texts, a.Name, a.Title, a.Description, a.Default, a.Pattern), a.Enum...), a.Suggestions...)
		}
		for _, text := range appendStrings(texts, map[string]any(d.Meta)) {
			if at, message := invisible.Find(text); at >= 0 {
				if u.source.Dialect != wire.DialectPlugin && len(invisible.Lines(string(u.file.Data))) > 0 {
					return nil
				}
				warnings = append(warnings, wire.Failure{Message: fmt.Sprintf(
					"prompt %s: %s; `promptcell show` marks where it is", wire.Quote(d.Name), message)})
				break
			}
		}
	}
	return warnings
}

func appendStrings(texts []string, value any) []string {
	switch value := value.(type) {
	case string:
		return append(texts, value)
	case []any:
		for _, item := range value {
			texts = appendStrings(texts, item)
		}
	case map[string]any:
		for key, item := range value {
			texts = appendStrings(append(texts, key), item)
		}
	}
	return texts
}
