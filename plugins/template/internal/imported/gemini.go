package imported

import (
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/promptcell/promptcell/plugins/template/internal/header"
	"github.com/promptcell/promptcell/plugins/template/internal/source"
	"github.com/promptcell/promptcell/sdk/invisible"
	"github.com/promptcell/promptcell/sdk/wire"
)

// readGemini returns no document for a TOML file that is not a command.
func readGemini(file *source.File) (*document, []wire.Failure, error) {
	tree, fault := header.ParseTOML(file.Text)
	if fault != nil {
		if setsPrompt(file.Text) {
			return nil, nil, file.OnLine(fault.Line, fault.Message)
		}
		warning := file.OnLine(fault.Line, "passed over, as it has no prompt key and is "+fault.Message)
		warning.Excerpt = "" // the file may be some program's settings, with secrets in it
		return nil, []wire.Failure{*warning}, nil
	}
	prompt := header.Child(tree, "prompt")
	if prompt == nil || (prompt.Kind != yaml.ScalarNode && prompt.Style != yaml.FlowStyle) {
		return nil, nil, nil // a [prompt] table is some other program's
	}
	if prompt.Tag != "!!str" {
		return nil, nil, file.OnLine(prompt.Line, "prompt must be a string")
	}
	doc := &document{
		file: file, title: header.TextUnder(tree, "name"), description: header.TextUnder(tree, "description"),
		text: strings.ReplaceAll(prompt.Value, "\r\n", "\n"), line: prompt.Line + prompt.Column,
	}
	warnings := file.Invisible()
	if at, message := invisible.Find(doc.text); at >= 0 && len(warnings) == 0 {
		warnings = append(warnings, *file.OnLine(prompt.Line, "written as an escape, "+message))
	}
	return doc, warnings, nil
}

// setsPrompt reports whether a line above the first table starts like a prompt key.
func setsPrompt(text string) bool {
	for line := range strings.Lines(text) {
		line = strings.TrimLeft(line, " \t\"'")
		if rest, found := strings.CutPrefix(line, "prompt"); found && strings.IndexAny(strings.TrimLeft(rest, " \t\"'"), "=:") == 0 {
			return true
		}
		if strings.HasPrefix(line, "[") {
			break
		}
	}
	return false
}
