package model

import (
	"maps"
	"slices"
	"strconv"

	"github.com/promptcell/promptcell/sdk/wire"
)

func (w *mcpWriter) prompt(p *Prompt) {
	w.buf = append(w.buf, '{')
	w.text("name", p.Name)
	w.labels(p.Title, p.Description.Description)
	w.icons(p.Icons)
	if len(p.Arguments) > 0 {
		w.open("arguments", '[')
		for i := range p.Arguments {
			w.argument(&p.Arguments[i])
		}
		w.close(']')
	}
	// The digest goes to every client: the oldest versions allow members that they do not name.
	w.open("_meta", '{')
	w.provenance(p)
	w.optionalTexts("promptcell/tags", p.Tags)
	w.rules(p.Arguments)
	if len(p.Meta) > 0 {
		for _, key := range slices.Sorted(maps.Keys(p.Meta)) {
			w.comma()
			w.buf = append(AppendString(w.buf, key), ':')
			w.marshal(p.Meta[key])
		}
	}
	w.close('}')
	w.close('}')
}

func (w *mcpWriter) labels(title, description string) {
	if w.Protocol >= Protocol20250618 {
		w.optional("title", title)
	}
	w.optional("description", description)
}

func (w *mcpWriter) icons(icons []wire.Icon) {
	if len(icons) > 0 && w.Protocol >= Protocol20251125 {
		w.value("icons", icons)
	}
}

func (w *mcpWriter) argument(a *wire.Argument) {
	w.item()
	w.text("name", a.Name)
	w.labels(a.Title, a.Description)
	w.literal("required", strconv.FormatBool(a.Required && a.Default == ""))
	w.close('}')
}

// rules writes what MCP's arguments have no field for, for the arguments that have any.
func (w *mcpWriter) rules(arguments []wire.Argument) {
	opened := false
	for i := range arguments {
		a := &arguments[i]
		if !a.HasRules() && len(a.Suggestions) == 0 && !a.Sensitive {
			continue
		}
		if !opened {
			w.open("promptcell/arguments", '{')
			opened = true
		}
		w.comma()
		w.buf = append(AppendString(w.buf, a.Name), ':', '{')
		w.argumentRules(a)
		w.close('}')
	}
	if opened {
		w.close('}')
	}
}

func (w *mcpWriter) argumentRules(a *wire.Argument) {
	w.optional("type", string(a.Type))
	if !a.Sensitive { // these are values of the argument
		w.optional("default", a.Default)
		w.optionalTexts("enum", a.Enum)
		w.optionalTexts("suggestions", a.Suggestions)
	}
	w.optional("pattern", a.Pattern)
	if a.MaxLength != 0 {
		w.literal("max_length", strconv.Itoa(a.MaxLength))
	}
	if a.Min != nil {
		w.value("min", a.Min)
	}
	if a.Max != nil {
		w.value("max", a.Max)
	}
	w.flag("sensitive", a.Sensitive)
}
