package header

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/promptcell/promptcell/plugins/template/internal/source"
	"github.com/promptcell/promptcell/sdk"
	"github.com/promptcell/promptcell/sdk/wire"
)

// Header is what a native template declares.
type Header struct {
	Prompt sdk.Prompt // less its functions
	// Arguments has one entry for each of Prompt.Arguments.
	Arguments []Argument
	// Files is nil when the key is absent.
	Files     []string
	FilesLine int
	// Line is where the header starts, and Body the offset at which the template does.
	Line, Body int
}

// Argument is what a header says of an argument beyond its rules.
type Argument struct {
	Line   int
	Lookup string
}

// Read reads a native template's header, which it need not have. Its error is a [wire.Failure].
func Read(file *source.File) (*Header, error) {
	block := Split(file.Text)
	h := &Header{Line: block.Line, Body: block.Body}
	if block.Fence == "" {
		return h, nil
	}
	if !block.Closed {
		return nil, file.OnLine(block.Line, "the header has no closing "+block.Fence+" line")
	}
	parse := ParseTOML
	if block.Fence == YAML {
		parse = readYAML
	}
	tree, fault := parse(block.Text)
	if fault == nil {
		d := decoder{above: block.Line, budget: len(block.Text) + aliasBudget}
		d.header(h, tree)
		fault = d.fault
	}
	if fault != nil {
		fault = otherSyntax(block, fault)
		return nil, file.OnLine(block.Line+fault.Line, fault.Message)
	}
	return h, nil
}

// Misplaced warns of a header below a comment, where it is the template's text.
func Misplaced(file *source.File) []wire.Failure {
	if !strings.HasPrefix(file.Text, "{#") {
		return nil
	}
	_, rest, _ := strings.Cut(file.Text, "#}")
	if block := Split(rest); block.Closed {
		line := strings.Count(file.Text[:len(file.Text)-len(rest)], "\n") + block.Line
		return []wire.Failure{*file.OnLine(line, "a header must come first, so this one is served as text; move the comment below it")}
	}
	return nil
}

// otherSyntax explains a header that is written in the language of the other fence.
func otherSyntax(block Block, fault *Error) *Error {
	_, asTOML := ParseTOML(block.Text)
	tree, asYAML := parseYAML(block.Text)
	switch {
	case block.Fence == YAML && asTOML == nil:
		return &Error{0, "the header is TOML, which goes between +++ lines"}
	case block.Fence == TOML && asTOML != nil && asYAML == nil && tree.Kind == yaml.MappingNode:
		return &Error{0, "the header is YAML, which goes between --- lines"}
	case block.Fence == YAML:
		return cmp.Or(oddSpace(block.Text), fault)
	}
	return fault
}

const (
	promptKeys   = "name title description version icons tags deprecated authors source purpose scope _meta files arguments"
	argumentKeys = "name title description required default enum suggestions lookup pattern max_length type min max sensitive"
	iconKeys     = "src mimeType sizes theme"
)

func (d *decoder) header(h *Header, tree *yaml.Node) {
	p := &h.Prompt
	for f := range d.fields(field{"the header", tree}, promptKeys) {
		switch f.key {
		case "name":
			if p.Name = d.text(f); p.Name == "" {
				d.fail(f, "is empty")
			}
		case "title":
			p.Title = d.text(f)
		case "description":
			p.Description = d.text(f)
		case "version":
			p.Version = d.text(f)
		case "tags":
			p.Tags = d.texts(f)
		case "deprecated":
			p.Deprecated = d.flag(f)
		case "authors":
			p.Authors = d.texts(f)
		case "source":
			p.Source = d.text(f)
		case "purpose":
			p.Purpose = d.text(f)
		case "scope":
			p.Scope = d.text(f)
		case "_meta":
			p.Meta = d.meta(f)
		case "files":
			h.Files, h.FilesLine = append([]string{}, d.texts(f)...), d.above+f.value.Line
		case "icons":
			for _, item := range d.list(f) {
				p.Icons = append(p.Icons, d.icon(item))
			}
		case "arguments":
			d.arguments(h, f)
		}
		d.check(f, p)
	}
}

// check applies the catalog's checks to one key, so that a fault gets that key's line.
func (d *decoder) check(f field, p *sdk.Prompt) {
	part := wire.Description{Name: "-"}
	switch f.key {
	case "name":
		part.Name = p.Name
	case "tags":
		part.Tags = p.Tags
	case "_meta":
		part.Meta = p.Meta
	case "icons":
		part.Icons = p.Icons
	case "arguments":
		part.Arguments = p.Arguments
	}
	if err := part.Check(); err != nil && d.fault == nil {
		d.fault = &Error{f.value.Line, err.Error()}
	}
}

func (d *decoder) icon(item field) (icon sdk.Icon) {
	if item.value.Kind == yaml.ScalarNode {
		return sdk.Icon{Src: d.text(item)}
	}
	for f := range d.fields(item, iconKeys) {
		switch f.key {
		case "src":
			icon.Src = d.text(f)
		case "mimeType":
			icon.MIMEType = d.text(f)
		case "sizes":
			icon.Sizes = d.texts(f)
		case "theme":
			icon.Theme = d.text(f)
		}
	}
	return icon
}

func (d *decoder) arguments(h *Header, f field) {
	if f.value.Kind != yaml.SequenceNode {
		d.fail(f, "must be a list: start each argument with [[arguments]] in TOML, or with `- name:` in YAML")
		return
	}
	items := d.list(f)
	h.Prompt.Arguments, h.Arguments = make([]sdk.Argument, len(items)), make([]Argument, len(items))
	for i, item := range items {
		a, extra := &h.Prompt.Arguments[i], &h.Arguments[i]
		item.key, extra.Line = "an argument", d.above+item.value.Line
		if item.value.Kind == yaml.ScalarNode {
			d.fail(item, `needs keys: write { name = "topic" } in TOML, or `+"`- name: topic` in YAML")
		}
		for f := range d.fields(item, argumentKeys) {
			d.argumentKey(a, extra, f)
		}
		if a.Name == "" {
			d.fail(item, "has no name")
		} else if extra.Lookup != "" && len(a.Enum)+len(a.Suggestions) > 0 {
			d.fail(item, "can complete from a lookup, or from enum or suggestions, but not from both")
		}
	}
}

func (d *decoder) argumentKey(a *sdk.Argument, extra *Argument, f field) {
	switch f.key {
	case "name":
		a.Name = d.text(f)
	case "title":
		a.Title = d.text(f)
	case "description":
		a.Description = d.text(f)
	case "required":
		a.Required = d.flag(f)
	case "default":
		a.Default = d.text(f)
	case "enum":
		if a.Enum = d.texts(f); len(a.Enum) == 0 {
			d.fail(f, "is empty, so no value would do")
		}
	case "suggestions":
		a.Suggestions = d.texts(f)
	case "lookup":
		extra.Lookup = d.text(f)
	case "pattern":
		a.Pattern = d.text(f)
	case "max_length":
		a.MaxLength = d.count(f)
	case "type":
		a.Type = wire.Type(d.text(f))
	case "min":
		a.Min = d.number(f)
	case "max":
		a.Max = d.number(f)
	case "sensitive":
		a.Sensitive = d.flag(f)
	}
}
