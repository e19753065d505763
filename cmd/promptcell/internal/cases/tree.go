package cases

import (
	"errors"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// A node is a TOML value that knows its place in the text, for errors and for edits.
type node struct {
	// kind is unstable.Table for a table in any notation, and unstable.Array likewise.
	kind unstable.Kind
	// text is a scalar as it was written, so that 1.10 does not become 1.1.
	text   string
	items  []*node
	keys   []string
	fields map[string]*node

	// start and end bound `key = value` or a [header]; value is where the value starts.
	start, value, end int
	// isHeader is set for a table, or an array of them, that is written with headers.
	isHeader bool
	// ownEnd is the end of a header's last key, and lastEnd that of the tables below it too.
	ownEnd, lastEnd int
}

// A fault is a mistake at an offset of the text.
type fault struct {
	at      int
	message string
}

func (f *fault) Error() string { return f.message }

func parseTree(text string) (*node, error) {
	// The parser alone does not notice a key that is set twice.
	var whole map[string]any
	if err := toml.Unmarshal([]byte(text), &whole); err != nil {
		at := 0
		if failed, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := failed.Position()
			at = len(strings.Join(strings.SplitAfterN(text, "\n", line)[:line-1], ""))
		}
		return nil, &fault{at, "not valid TOML: " + strings.TrimPrefix(err.Error(), "toml: ")}
	}
	var parser unstable.Parser
	parser.Reset([]byte(text))
	root := &node{kind: unstable.Table}
	open := []*node{root}
	for parser.NextExpression() {
		expression := parser.Expression()
		var statement *node
		if expression.Kind == unstable.KeyValue {
			statement = open[len(open)-1].assign(text, expression)
		} else {
			open = root.openTable(text, expression)
			statement = open[len(open)-1]
		}
		open[len(open)-1].ownEnd = statement.end
		for _, table := range open {
			table.lastEnd = statement.end
		}
	}
	return root, parser.Error()
}

func (n *node) field(key *unstable.Node) *node {
	name := string(key.Data)
	if n.fields[name] == nil {
		if n.fields == nil {
			n.fields = map[string]*node{}
		}
		n.keys, n.fields[name] = append(n.keys, name), &node{kind: unstable.Table, start: int(key.Raw.Offset)}
	}
	return n.fields[name]
}

// openTable returns the tables from the root down to the one that a header names.
func (n *node) openTable(text string, header *unstable.Node) []*node {
	path := []*node{n}
	first, last := len(text), 0
	for keys := header.Key(); keys.Next(); {
		key := keys.Node()
		first, last = min(first, int(key.Raw.Offset)), int(key.Raw.Offset+key.Raw.Length)
		n = n.field(key)
		if keys.IsLast() && header.Kind == unstable.ArrayTable {
			n.kind, n.isHeader, n.items = unstable.Array, true, append(n.items, &node{kind: unstable.Table})
		}
		if n.kind == unstable.Array {
			n = n.items[len(n.items)-1]
		}
		path = append(path, n)
	}
	n.isHeader = true
	n.start = len(strings.TrimRight(strings.TrimRight(text[:first], " \t"), "["))
	n.end = len(text) - len(strings.TrimLeft(strings.TrimLeft(text[last:], " \t"), "]"))
	return path
}

func (n *node) assign(text string, statement *unstable.Node) *node {
	keyEnd := 0
	for keys := statement.Key(); keys.Next(); {
		n, keyEnd = n.field(keys.Node()), int(keys.Node().Raw.Offset+keys.Node().Raw.Length)
	}
	n.start, n.end = int(statement.Raw.Offset), int(statement.Raw.Offset+statement.Raw.Length)
	n.value = len(text) - len(strings.TrimLeft(text[keyEnd:], " \t="))
	n.fill(text, statement.Value())
	return n
}

func (n *node) fill(text string, value *unstable.Node) {
	n.kind, n.text = value.Kind, string(value.Data)
	if n.kind == unstable.InlineTable {
		n.kind = unstable.Table
	}
	for children := value.Children(); children.Next(); {
		if n.kind == unstable.Table {
			n.assign(text, children.Node())
			continue
		}
		item := &node{start: max(n.start, int(children.Node().Raw.Offset))}
		item.fill(text, children.Node())
		n.items = append(n.items, item)
	}
}

// commentsIn returns the comments inside one statement, which an array may have.
func commentsIn(statement string) (comments []string) {
	parser := unstable.Parser{KeepComments: true}
	parser.Reset([]byte(statement))
	var collect func(*unstable.Node)
	collect = func(n *unstable.Node) {
		if n.Kind == unstable.Comment {
			comments = append(comments, string(n.Data))
		}
		for children := n.Children(); children.Next(); {
			collect(children.Node())
		}
	}
	if parser.NextExpression() {
		collect(parser.Expression())
	}
	return comments
}
