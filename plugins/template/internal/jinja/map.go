package jinja

import (
	"iter"
	"slices"

	"github.com/mitsuhiko/minijinja/minijinja-go/v2/value"
)

// mostUnindexed is how many keys are searched one by one. An index for each of the many
// small objects in a JSON document would take several times the document's memory.
const mostUnindexed = 8

// Map is a mapping that keeps the order of its keys, as Jinja2's do. Keys that print the
// same are the same key. The zero value is empty.
type Map struct {
	keys, values []Value // keys is shared with loops, and never overwritten
	index        map[string]int
	printing     bool // to tell when it holds itself
}

func (m *Map) find(name string) int {
	if len(m.keys) <= mostUnindexed {
		return slices.IndexFunc(m.keys, func(key Value) bool { return Text(key) == name })
	}
	if m.index == nil {
		m.index = make(map[string]int, len(m.keys))
	}
	for at := len(m.index); at < len(m.keys); at++ {
		m.index[Text(m.keys[at])] = at
	}
	if at, exists := m.index[name]; exists {
		return at
	}
	return -1
}

// Set adds or replaces an entry.
func (m *Map) Set(key, v Value) {
	if at := m.find(Text(key)); at >= 0 {
		m.values[at] = v
		return
	}
	m.keys, m.values = append(m.keys, key), append(m.values, v)
}

// GetAttr implements value.Object.
func (m *Map) GetAttr(name string) Value {
	if at := m.find(name); at >= 0 {
		return m.values[at]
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
func (m *Map) Iter() []Value { return slices.Clip(m.keys) }

// Map implements value.MapGetter.
func (m *Map) Map() map[string]Value {
	entries := make(map[string]Value, len(m.keys))
	for at, key := range m.keys {
		entries[Text(key)] = m.values[at]
	}
	return entries
}

func (m *Map) String() string { return Text(value.FromObject(m)) }

func (m *Map) method(c *Call) (Value, bool) {
	switch c.name {
	case "update":
		c.addEntries(m)
		return Absent(), true
	case "setdefault":
		args := c.Bind(2, "key", "default")
		if !isPresent(m.GetItem(args[0])) {
			m.Set(args[0], args[1])
		}
		return m.GetItem(args[0]), true
	case "pop":
		return m.pop(c), true
	}
	return c.mapMethod(value.FromObject(m))
}

func (m *Map) pop(c *Call) Value {
	args := c.Bind(1, "key", "default")
	at := m.find(Text(args[0]))
	if at < 0 {
		if !c.Has(1, "default") {
			c.Fail("did not find the key %s", c.Quote(Text(args[0])))
		}
		return args[1]
	}
	v := m.values[at]
	m.keys, m.values, m.index = without(m.keys, at), without(m.values, at), nil
	return v
}

func (c *Call) mapMethod(m Value) (Value, bool) {
	switch c.name {
	case "items":
		c.Bind(0)
		return c.pairs(m), true
	case "keys":
		c.Bind(0)
		return list(m.Iter()), true
	case "values":
		c.Bind(0)
		var values []Value
		for _, key := range m.Iter() {
			values = append(values, m.GetItem(key))
		}
		return list(values), true
	case "copy":
		c.Bind(0)
		c.args = []Value{m}
		return value.FromObject(c.entries()), true
	case "get":
		args := c.Bind(1, "key", "default")
		if v := m.GetItem(args[0]); !v.IsUndefined() {
			return v, true
		}
		if !c.Has(1, "default") {
			return none(), true
		}
		return args[1], true
	}
	return Value{}, false
}

// entries reads the arguments of dict and namespace: a map or a list of pairs, then keywords.
func (c *Call) entries() *Map {
	m := &Map{}
	c.addEntries(m)
	return m
}

func (c *Call) addEntries(m *Map) {
	for _, from := range c.args {
		for key, v := range c.entriesOf(from) {
			m.Set(key, v)
		}
	}
	for _, keyword := range c.keywords {
		m.Set(str(keyword.name), keyword.value)
	}
}

// entriesOf reads a map or a list of pairs.
func (c *Call) entriesOf(from Value) iter.Seq2[Value, Value] {
	if from.Kind() == value.KindMap {
		from = c.pairs(from)
	}
	return func(yield func(key, v Value) bool) {
		for _, entry := range items(c.at, from) {
			pair, _ := asList(entry)
			if len(pair) != 2 {
				c.Fail("needs a map or a list of pairs")
			}
			if !yield(pair[0], pair[1]) {
				return
			}
		}
	}
}

func (c *Call) pairs(m Value) Value {
	var pairs []Value
	for _, key := range c.keysOf(m) {
		pairs = append(pairs, list([]Value{key, m.GetItem(key)}))
	}
	return list(pairs)
}

// namespace has attributes that a template can set. It does not show them.
type namespace struct{ entries Map }

func (n *namespace) GetAttr(name string) Value { return n.entries.GetAttr(name) }

func (n *namespace) String() string { return "<namespace>" }
