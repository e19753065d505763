package header

import (
	"cmp"
	"errors"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
	"go.yaml.in/yaml/v4"

	"github.com/promptcell/promptcell/plugins/template/internal/source"
	"github.com/promptcell/promptcell/sdk/wire"
)

// Error is a fault on a line of the parsed text, counted from 1.
type Error struct {
	Line    int
	Message string
}

// ParseTOML gives TOML the shape of a YAML tree, so that one decoder reads both kinds of
// header, and sees each value's line and its digits as they were written.
func ParseTOML(text string) (*yaml.Node, *Error) {
	t := tomlReader{text: text, line: 1}
	t.parser.Reset([]byte(text))
	root := t.node(yaml.MappingNode)
	for table := root; t.fault == nil && t.parser.NextExpression(); {
		if expression := t.parser.Expression(); expression.Kind == unstable.KeyValue {
			t.keyValue(table, expression)
		} else {
			table = t.table(root, expression)
		}
	}
	if err, failed := errors.AsType[*unstable.ParserError](t.parser.Error()); failed && t.fault == nil {
		t.seek(cap(t.parser.Data()) - cap(err.Highlight))
		t.fail(cmp.Or(source.Unexpected(text[t.offset:]), err.Message+tomlAdvice(err.Message)))
	}
	return root, t.fault
}

const backslashAdvice = `; write text that has a backslash in single quotes, or double the backslash`

func tomlAdvice(message string) string {
	switch {
	case strings.Contains(message, "escape"):
		return backslashAdvice
	case strings.Contains(message, "start of value"):
		return "; put text in quotes, and write true and false in lower case"
	}
	return ""
}

type tomlReader struct {
	parser       unstable.Parser
	text         string
	offset, line int
	// index finds the keys of large tables, which a search would make quadratic.
	index map[tomlKey]*yaml.Node
	fault *Error
}

type tomlKey struct {
	table *yaml.Node
	name  string
}

// A table's Style records how it came about: TOML lets each be defined once.
const (
	implied = 0
	defined = yaml.TaggedStyle
	inline  = yaml.FlowStyle
)

const smallTable = 2 * 16

func (t *tomlReader) fail(message string) {
	if t.fault == nil {
		t.fault = &Error{t.line, "not valid TOML: " + message}
	}
}

func (t *tomlReader) seek(offset int) {
	if offset > t.offset && offset <= len(t.text) {
		t.line += strings.Count(t.text[t.offset:offset], "\n")
		t.offset = offset
	}
}

func (t *tomlReader) node(kind yaml.Kind) *yaml.Node { return &yaml.Node{Kind: kind, Line: t.line} }

func (t *tomlReader) find(table *yaml.Node, name string) *yaml.Node {
	for i := 0; i < min(len(table.Content), smallTable); i += 2 {
		if table.Content[i].Value == name {
			return table.Content[i+1]
		}
	}
	return t.index[tomlKey{table, name}]
}

func (t *tomlReader) add(table *yaml.Node, name string, v *yaml.Node) *yaml.Node {
	if len(table.Content) >= smallTable {
		if t.index == nil {
			t.index = map[tomlKey]*yaml.Node{}
		}
		t.index[tomlKey{table, name}] = v
	}
	table.Content = append(table.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: name, Line: v.Line}, v)
	return v
}

// descend follows a dotted key to the table that holds its last part.
func (t *tomlReader) descend(table *yaml.Node, key unstable.Iterator) (*yaml.Node, string) {
	for key.Next() {
		t.seek(int(key.Node().Raw.Offset))
		name := string(key.Node().Data)
		if key.IsLast() {
			return table, name
		}
		next := t.find(table, name)
		if next == nil {
			next = t.add(table, name, t.node(yaml.MappingNode))
		} else if next.Kind == yaml.SequenceNode && next.Style != inline {
			next = next.Content[len(next.Content)-1]
		}
		if next.Kind != yaml.MappingNode || next.Style == inline {
			t.fail("the key " + wire.Quote(name) + " is set twice")
			next = t.node(yaml.MappingNode)
		}
		table = next
	}
	return table, ""
}

func (t *tomlReader) table(root *yaml.Node, heading *unstable.Node) *yaml.Node {
	parent, name := t.descend(root, heading.Key())
	existing, table := t.find(parent, name), t.node(yaml.MappingNode)
	switch isList := heading.Kind == unstable.ArrayTable; {
	case existing == nil && isList:
		t.add(parent, name, t.node(yaml.SequenceNode)).Content = []*yaml.Node{table}
	case existing == nil:
		t.add(parent, name, table)
	case isList && existing.Kind == yaml.SequenceNode && existing.Style != inline:
		existing.Content = append(existing.Content, table)
	case !isList && existing.Kind == yaml.MappingNode && existing.Style == implied:
		table = existing
	default:
		t.fail("the key " + wire.Quote(name) + " is set twice")
	}
	table.Style = defined
	return table
}

func (t *tomlReader) keyValue(table *yaml.Node, pair *unstable.Node) {
	table, name := t.descend(table, pair.Key())
	if t.find(table, name) != nil {
		t.fail("the key " + wire.Quote(name) + " is set twice")
	}
	t.add(table, name, t.value(pair.Value()))
}

func (t *tomlReader) value(v *unstable.Node) *yaml.Node {
	n := t.node(yaml.ScalarNode)
	switch children := v.Children(); v.Kind {
	case unstable.Array:
		for n.Kind, n.Style = yaml.SequenceNode, inline; children.Next(); {
			n.Content = append(n.Content, t.value(children.Node()))
		}
	case unstable.InlineTable:
		for n.Kind, n.Style = yaml.MappingNode, inline; children.Next(); {
			t.keyValue(n, children.Node())
		}
		if len(n.Content) > 0 {
			n.Line = n.Content[0].Line
		}
	case unstable.Bool:
		n.Tag, n.Value = "!!bool", string(v.Data)
	case unstable.Integer:
		n.Tag, n.Value = "!!int", strings.ReplaceAll(string(v.Data), "_", "")
	case unstable.Float:
		n.Tag, n.Value = "!!float", strings.ReplaceAll(string(v.Data), "_", "")
	default:
		n.Tag, n.Value = "!!str", string(v.Data)
		// Column is 1 where the text starts on the line after its opening quotes.
		if raw := t.text[v.Raw.Offset:][:v.Raw.Length]; strings.HasPrefix(raw, "\"\"\"\n") || strings.HasPrefix(raw, "'''\n") {
			n.Column = 1
		}
	}
	return n
}
