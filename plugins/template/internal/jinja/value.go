package jinja

import (
	"math"
	"strconv"
	"strings"

	"github.com/mitsuhiko/minijinja/minijinja-go/v2/value"
)

// Value is anything that an expression can give.
type Value = value.Value

// Absent is an optional argument that was not given. It prints as nothing, is false, is
// not "defined", and cannot be ordered or computed with.
func Absent() Value { return value.SilentUndefined() }

func none() Value              { return value.None() }
func boolean(b bool) Value     { return value.FromBool(b) }
func integer(n int64) Value    { return value.FromInt(n) }
func float(x float64) Value    { return value.FromFloat(x) }
func str(text string) Value    { return value.FromString(text) }
func list(items []Value) Value { return value.FromSlice(items) }

func stringList(texts []string) Value {
	items := make([]Value, len(texts))
	for i, text := range texts {
		items[i] = str(text)
	}
	return list(items)
}

// Text returns what a value prints as.
func Text(v Value) string {
	switch raw := v.Raw().(type) {
	case string:
		return raw
	case int64:
		return strconv.FormatInt(raw, 10)
	case float64:
		// The library writes 1234567.5 with an exponent.
		if size := math.Abs(raw); raw != math.Trunc(raw) && size >= 1e-4 {
			return strconv.FormatFloat(raw, 'f', -1, 64)
		}
	}
	return v.String()
}

// describe names a value's kind for an error.
func describe(v Value) string {
	switch v.Kind() {
	case value.KindUndefined:
		return "an absent value"
	case value.KindNone:
		return "none"
	case value.KindBool:
		return "a boolean"
	case value.KindNumber:
		return "a number"
	case value.KindString:
		return "a string"
	case value.KindSeq, value.KindIterable:
		return "a list"
	case value.KindMap:
		return "a map"
	default:
		return "an object"
	}
}

// items returns what a loop over v sees.
func items(at place, v Value) []Value {
	all := v.Iter()
	switch v.Kind() {
	case value.KindUndefined, value.KindNone, value.KindSeq, value.KindIterable, value.KindMap, value.KindString:
	default:
		if all == nil {
			at.fail("%s has no items to loop over", describe(v))
		}
	}
	return all
}

// Map is a mapping that keeps the order of its keys, as Jinja2's do. Keys that print the
// same are the same key. The zero value is empty.
type Map struct {
	keys   []Value
	values map[string]Value
}

// Set adds or replaces an entry.
func (m *Map) Set(key, v Value) {
	if m.values == nil {
		m.values = map[string]Value{}
	}
	name := Text(key)
	if _, exists := m.values[name]; !exists {
		m.keys = append(m.keys, key)
	}
	m.values[name] = v
}

// GetAttr implements value.Object.
func (m *Map) GetAttr(name string) Value {
	if v, exists := m.values[name]; exists {
		return v
	}
	return value.Undefined()
}

// GetItem implements value.ItemGetter.
func (m *Map) GetItem(key Value) Value { return m.GetAttr(Text(key)) }

// ObjectRepr implements value.ObjectWithRepr.
func (m *Map) ObjectRepr() value.ObjectRepr { return value.ObjectReprMap }

// ObjectLen implements value.ObjectWithLen.
func (m *Map) ObjectLen() int { return len(m.keys) }

// Iter implements value.Iterable.
func (m *Map) Iter() []Value { return m.keys[:len(m.keys):len(m.keys)] }

// Map implements value.MapGetter.
func (m *Map) Map() map[string]Value { return m.values }

func (m *Map) String() string {
	entries := make([]string, len(m.keys))
	for i, key := range m.keys {
		entries[i] = key.Repr() + ": " + m.GetItem(key).Repr()
	}
	return "{" + strings.Join(entries, ", ") + "}"
}

// namespace is the one value that a template can change. It does not show its content,
// which may include itself.
type namespace struct{ entries Map }

func (n *namespace) GetAttr(name string) Value { return n.entries.GetAttr(name) }

func (n *namespace) String() string { return "<namespace>" }
