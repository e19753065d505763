package jinja

import (
	"slices"

	"github.com/mitsuhiko/minijinja/minijinja-go/v2/value"
)

type forLoop struct {
	at              place
	assign          func(*scope, Value)
	keep            expression // nil without an if clause
	body, otherwise statement
	recursive       bool
}

func (c *compiler) forLoop(n node) statement {
	over := c.expression(n.child("Iter"))
	f := &forLoop{
		at: c.place(n), assign: c.target(n.child("Target")), recursive: n.flag("Recursive"),
		body: c.statements(n.children("Body")), otherwise: c.statements(n.children("ElseBody")),
	}
	if keep := n.child("FilterExpr"); keep.exists() {
		f.keep = c.condition(keep)
	}
	return func(s *scope) flow { return f.run(s, over(s), 0) }
}

func (f *forLoop) run(outer *scope, over Value, depth int) flow {
	if f.recursive {
		outer.keep()
	}
	s := outer.child()
	l := &loop{forLoop: f, outer: outer, items: f.kept(s, items(f.at, over)), depth: depth}
	if len(l.items) == 0 {
		return f.otherwise(outer)
	}
	self := binding{"loop", value.FromObject(l)}
	for ; l.index < len(l.items); l.index++ {
		s.vars = append(s.vars[:0], self)
		f.assign(s, l.items[l.index])
		if f.body(s) == flowBreak {
			break
		}
	}
	s.end()
	return flowOn
}

func (f *forLoop) kept(s *scope, all []Value) []Value {
	if f.keep == nil {
		return all
	}
	kept := make([]Value, 0, len(all))
	for _, item := range all {
		if f.assign(s, item); f.keep(s).IsTrue() {
			kept = append(kept, item)
		}
	}
	return kept
}

// loop is the variable of that name.
type loop struct {
	*forLoop
	outer        *scope
	items        []Value
	index, depth int
	lastSeen     *Value
}

func (l *loop) GetAttr(name string) Value {
	count := len(l.items)
	switch name {
	case "index":
		return integer(int64(l.index + 1))
	case "index0":
		return integer(int64(l.index))
	case "revindex":
		return integer(int64(count - l.index))
	case "revindex0":
		return integer(int64(count - l.index - 1))
	case "first":
		return boolean(l.index == 0)
	case "last":
		return boolean(l.index == count-1)
	case "length":
		return integer(int64(count))
	case "depth":
		return integer(int64(l.depth + 1))
	case "depth0":
		return integer(int64(l.depth))
	case "previtem":
		return l.item(l.index - 1)
	case "nextitem":
		return l.item(l.index + 1)
	}
	return value.Undefined()
}

func (l *loop) item(index int) Value {
	if index < 0 || index >= len(l.items) {
		return Absent()
	}
	return l.items[index]
}

func (l *loop) String() string { return "<loop>" }

func (l *loop) method(c *Call) (Value, bool) {
	switch c.name {
	case "cycle":
		if len(c.args) == 0 {
			c.Fail("needs values to cycle through")
		}
		return c.args[l.index%len(c.args)], true
	case "changed":
		seen := list(slices.Clone(c.args))
		changed := l.lastSeen == nil || !equal(seen, *l.lastSeen)
		l.lastSeen = &seen
		return boolean(changed), true
	}
	return Value{}, false
}

func (l *loop) write(c *Call) {
	if !l.recursive {
		c.Fail("needs a loop that is marked recursive")
	}
	l.run(l.outer, c.Bind(1, "items")[0], l.depth+1)
}
