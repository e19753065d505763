package jinja

import (
	"slices"

	"github.com/mitsuhiko/minijinja/minijinja-go/v2/value"
)

// sequence is a list that a template can change. Loops, slices and copies share its items,
// so a change appends or makes a new slice, and never overwrites.
type sequence struct {
	items    []Value
	printing bool // to tell when it holds itself
}

func list(items []Value) Value { return value.FromObject(&sequence{items: slices.Clip(items)}) }

func stringList(texts []string) Value {
	items := make([]Value, len(texts))
	for i, text := range texts {
		items[i] = str(text)
	}
	return list(items)
}

// asList also reads the lists that the library's filters nest in their results.
func asList(v Value) (items []Value, isList bool) {
	if v.Kind() != value.KindSeq {
		return nil, false
	}
	return v.Iter(), true
}

// oneOrMany reads a value that stands for a list of itself.
func oneOrMany(v Value) []Value {
	if all, isList := asList(v); isList {
		return all
	}
	return []Value{v}
}

func (*sequence) GetAttr(string) Value { return value.Undefined() }

func (l *sequence) GetItem(key Value) Value { return value.FromSlice(l.items).GetItem(key) }

func (*sequence) ObjectRepr() value.ObjectRepr { return value.ObjectReprSeq }

func (l *sequence) ObjectLen() int { return len(l.items) }

func (l *sequence) Iter() []Value {
	if l.items == nil {
		return []Value{} // the library takes nil for something that is no list
	}
	return slices.Clip(l.items)
}

func (l *sequence) String() string { return Text(value.FromObject(l)) }

// method gives an absent value where Python gives None, so that printing a call adds no text.
func (l *sequence) method(c *Call) (Value, bool) {
	switch c.name {
	case "append":
		l.items = append(l.items, c.Bind(1, "item")[0])
	case "extend":
		l.items = append(l.items, items(c.at, c.Bind(1, "items")[0])...)
		checkSize(c.at, len(l.items))
	case "insert":
		args := c.Bind(2, "index", "item")
		at := min(max(l.index(c, args[0]), 0), len(l.items))
		l.items = slices.Concat(l.items[:at], args[1:], l.items[at:])
	case "pop":
		return l.take(c, l.index(c, c.Bind(0, "index")[0])), true
	case "remove":
		l.take(c, c.position(l.items))
	case "reverse", "sort":
		l.items = filterNamed(c.name)(c, list(l.items)).Iter()
	case "clear":
		c.Bind(0)
		l.items = nil
	default:
		return c.listMethod(l.items)
	}
	return Absent(), true
}

// index counts from the end if v is negative, and is the last if v is absent.
func (l *sequence) index(c *Call, v Value) int {
	at := c.integer(v, -1)
	if at < 0 {
		at += len(l.items)
	}
	return at
}

func (l *sequence) take(c *Call, at int) Value {
	if at < 0 || at >= len(l.items) {
		c.Fail("found no such item in a list of %d", len(l.items))
	}
	item := l.items[at]
	l.items = without(l.items, at)
	return item
}

func without(all []Value, at int) []Value {
	if at == 0 {
		return all[1:]
	}
	return append(all[:at:at], all[at+1:]...)
}

func (c *Call) listMethod(all []Value) (Value, bool) {
	switch c.name {
	case "copy":
		c.Bind(0)
		return list(all), true
	case "index":
		return integer(int64(c.position(all))), true
	case "count":
		wanted, count := c.Bind(1, "value")[0], int64(0)
		for _, item := range all {
			if equal(item, wanted) {
				count++
			}
		}
		return integer(count), true
	}
	return Value{}, false
}

// position finds the call's one argument in a list.
func (c *Call) position(all []Value) int {
	wanted := c.Bind(1, "value")[0]
	at := slices.IndexFunc(all, func(item Value) bool { return equal(item, wanted) })
	if at < 0 {
		c.Fail("did not find the value in the list")
	}
	return at
}
