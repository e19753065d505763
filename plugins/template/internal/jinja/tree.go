package jinja

import (
	"reflect"

	minijinja "github.com/mitsuhiko/minijinja/minijinja-go/v2"
	"github.com/mitsuhiko/minijinja/minijinja-go/v2/syntax"
)

// node reads one struct of MiniJinja's syntax tree. The tree's types are internal to that
// module, so they are read by name; the tests cover every kind of node.
type node struct{ fields reflect.Value }

func wrap(v reflect.Value) node {
	for v.Kind() == reflect.Interface || v.Kind() == reflect.Pointer {
		v = v.Elem()
	}
	return node{v}
}

func parse(text string) (node, error) {
	var parser minijinja.Environment
	parser.SetSyntax(syntax.DefaultSyntax())
	parser.SetWhitespace(syntax.WhitespaceConfig{TrimBlocks: true, LstripBlocks: true})
	template, err := parser.TemplateFromString(text)
	if err != nil {
		return node{}, err
	}
	return wrap(reflect.ValueOf(template)).child("compiled").child("ast"), nil
}

func (n node) exists() bool { return n.fields.IsValid() }

func (n node) kind() string { return n.fields.Type().Name() }

func (n node) is(kind string) bool { return n.exists() && n.kind() == kind }

func (n node) child(field string) node { return wrap(n.fields.FieldByName(field)) }

func (n node) children(field string) []node {
	list := n.fields.FieldByName(field)
	nodes := make([]node, list.Len())
	for i := range nodes {
		nodes[i] = wrap(list.Index(i))
	}
	return nodes
}

func (n node) text(field string) string { return n.fields.FieldByName(field).String() }

func (n node) flag(field string) bool { return n.fields.FieldByName(field).Bool() }

func (n node) number(field string) int { return int(n.fields.FieldByName(field).Int()) }

// offset returns where the node starts in the parsed text.
func (n node) offset() int { return int(n.child("span").fields.FieldByName("StartOffset").Uint()) }

// literal returns the value of a Const node; ok is false for an integer beyond 64 bits.
func (n node) literal() (v Value, ok bool) {
	switch constant := n.child("Value").fields; constant.Kind() {
	case reflect.Invalid:
		return none(), true
	case reflect.Bool:
		return boolean(constant.Bool()), true
	case reflect.Int64:
		return integer(constant.Int()), true
	case reflect.Float64:
		return float(constant.Float()), true
	case reflect.String:
		return str(constant.String()), true
	default:
		return Absent(), false
	}
}
