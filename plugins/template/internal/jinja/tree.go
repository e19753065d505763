package jinja

import (
	"cmp"
	"reflect"
	"strconv"
	"strings"

	minijinja "github.com/mitsuhiko/minijinja/minijinja-go/v2"
	"github.com/mitsuhiko/minijinja/minijinja-go/v2/syntax"

	"github.com/promptcell/promptcell/plugins/template/internal/source"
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

// syntaxError is a fault on a line of the parsed text, counted from 1.
type syntaxError struct {
	line    int
	message string
}

func parse(text string) (node, *syntaxError) {
	var parser minijinja.Environment
	parser.SetSyntax(syntax.DefaultSyntax())
	parser.SetWhitespace(syntax.WhitespaceConfig{TrimBlocks: true, LstripBlocks: true})
	template, err := parser.TemplateFromString(text)
	if err != nil {
		return node{}, readSyntaxError(wrap(reflect.ValueOf(err)), text)
	}
	return wrap(reflect.ValueOf(template)).child("compiled").child("ast"), nil
}

func readSyntaxError(err node, text string) *syntaxError {
	line, message := int(err.fields.FieldByName("Line").Uint()), err.text("Detail")
	// The lexer gives its position only in words.
	if rest, found := strings.CutPrefix(message, "syntax error at line "); found {
		digits, rest, _ := strings.Cut(rest, ", col ")
		line, _ = strconv.Atoi(digits)
		digits, message, _ = strings.Cut(rest, ": ")
		if column, _ := strconv.ParseInt(digits, 10, 64); strings.HasPrefix(message, "unexpected character") {
			for range line - 1 {
				_, text, _ = strings.Cut(text, "\n")
			}
			message = cmp.Or(source.Unexpected(text[byteOffset(text, column):]), message)
		}
	}
	return &syntaxError{line, "syntax error: " + message}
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
