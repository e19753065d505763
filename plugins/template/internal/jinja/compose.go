package jinja

import (
	"errors"
	"slices"

	"github.com/mitsuhiko/minijinja/minijinja-go/v2/value"

	"github.com/promptcell/promptcell/plugins/template/internal/transcript"
	"github.com/promptcell/promptcell/sdk/wire"
)

// page is one template with the layouts that it extends.
type page struct {
	blocks []*block  // the child's before its layout's
	layout *Template // set by extends, until the rest of the child has run
	at     place     // of that extends
}

type block struct {
	at       place
	name     string
	required bool
	body     statement
}

// blockCall is the block being rendered, for super().
type blockCall struct {
	index int // in page.blocks
	outer *scope
}

// run renders the template and then its layouts, all in the scope s.
func (t *Template) run(s *scope) {
	out, depth := s.out, s.depth
	s.page, s.block = &page{}, nil
	for t != nil {
		s.page.blocks = append(s.page.blocks, t.blocks...)
		t.body(s)
		if t, s.page.layout, s.out = s.page.layout, nil, out; t != nil {
			s.enter(s.page.at)
		}
	}
	s.depth = depth
}

func (c *compiler) extends(n node) statement {
	at, open := c.place(n), c.partial(n, n.child("Name"))
	return func(s *scope) flow {
		if s.page.layout != nil || s.block != nil {
			at.fail("a template can extend one layout, outside its blocks")
		}
		s.page.layout, s.page.at = open(s), at
		s.out = &transcript.Text{} // text outside blocks is dropped from here on
		return flowOn
	}
}

func (c *compiler) block(n node) statement {
	b := &block{at: c.place(n), name: n.text("Name"), required: n.flag("Required"), body: c.statements(n.children("Body"))}
	if c.blockNames[b.name] {
		b.at.fail("syntax error: block '%s' defined twice", b.name)
	}
	c.blockNames[b.name] = true
	c.template.blocks = append(c.template.blocks, b)
	return func(s *scope) flow {
		if s.page.layout == nil {
			s.enter(b.at)
			s.runBlock(b.name, 0)
			s.leave()
		}
		return flowOn
	}
}

// runBlock renders the first block of that name at or after an index of the page's blocks.
func (s *scope) runBlock(name string, from int) (found bool) {
	for i := from; i < len(s.page.blocks); i++ {
		if b := s.page.blocks[i]; b.name == name {
			if b.required && from == 0 && !slices.ContainsFunc(s.page.blocks[i+1:], func(b *block) bool { return b.name == name }) {
				b.at.fail("the block %s is required, and no template fills it", wire.Quote(name))
			}
			inner := s.child()
			inner.block = &blockCall{i, s}
			b.body(inner)
			return true
		}
	}
	return false
}

// superBlock is super().
type superBlock struct{}

func (superBlock) write(c *Call) {
	c.Bind(0)
	current := c.scope.block
	if current == nil || !current.outer.runBlock(c.scope.page.blocks[current.index].name, current.index+1) {
		c.Fail("needs to be in a block that replaces a layout's")
	}
}

// namedBlock is self.name().
type namedBlock struct{}

func (namedBlock) write(c *Call) {
	if c.Bind(0); !c.scope.runBlock(c.name, 0) {
		c.Fail("is not a block of this template")
	}
}

// partial compiles the name in an extends or an import.
func (c *compiler) partial(statement, name node) func(*scope) *Template {
	at, evaluate := c.place(statement), c.expression(name)
	c.note(&c.template.Partials, name)
	return func(s *scope) *Template { return s.open(at, []Value{evaluate(s)}, false) }
}

// note records a literal name.
func (c *compiler) note(references *[]Reference, name node) {
	if name.is("Const") {
		v, _ := name.literal()
		*references = append(*references, Reference{Text(v), c.place(name).offset})
	}
}

// open returns the first of the named templates that exists.
func (s *scope) open(at place, names []Value, optional bool) *Template {
	cause := ErrNotFound
	for _, name := range names {
		t, err := s.env.Template(Text(name), at.file.Path)
		if failure, ok := errors.AsType[*wire.Failure](err); ok {
			panic(failure)
		}
		if cause = err; err == nil {
			return t
		} else if !errors.Is(err, ErrNotFound) {
			break
		}
	}
	if !optional || !errors.Is(cause, ErrNotFound) {
		at.fail("cannot load the template: %s", s.explain(cause))
	}
	return nil
}

func (c *compiler) include(n node) statement {
	name, optional := n.child("Name"), n.flag("IgnoreMissing")
	at, evaluate := c.place(n), c.expression(name)
	switch {
	case name.is("List"):
		for _, choice := range name.children("Items") {
			c.note(&c.template.Optional, choice)
		}
	case optional:
		c.note(&c.template.Optional, name)
	default:
		c.note(&c.template.Partials, name)
	}
	return func(s *scope) flow {
		if t := s.open(at, oneOrMany(evaluate(s)), optional); t != nil {
			s.include(at, t)
		}
		return flowOn
	}
}

// include keeps the template's macros, as MiniJinja does, but not its variables.
func (s *scope) include(at place, t *Template) {
	inner := s.child()
	s.enter(at)
	t.run(inner)
	s.leave()
	for _, b := range inner.vars {
		if _, isMacro := b.value.Raw().(*macro); isMacro {
			s.set(b.name, b.value)
		}
	}
}

// module runs a template for its macros and variables, and drops its text.
func (s *scope) module(at place, t *Template) *Map {
	inner := s.child()
	s.enter(at)
	s.capture(func() { t.run(inner) })
	s.leave()
	exports := &Map{}
	for _, b := range inner.vars {
		exports.Set(str(b.name), b.value)
	}
	return exports
}

func (c *compiler) importAll(n node) statement {
	at, open, assign := c.place(n), c.partial(n, n.child("Expr")), c.alias(n.child("Name"))
	return func(s *scope) flow {
		s.set(assign, value.FromObject(s.module(at, open(s))))
		return flowOn
	}
}

func (c *compiler) alias(n node) string {
	if !n.is("Var") {
		c.place(n).fail("an import needs a plain name here")
	}
	return c.template.names.bind(n.text("ID"))
}

func (c *compiler) importNames(n node) statement {
	at, open := c.place(n), c.partial(n, n.child("Expr"))
	var names, aliases []string
	for _, entry := range n.children("Names") {
		alias := entry.child("Alias")
		if !alias.exists() {
			alias = entry.child("Name")
		}
		names, aliases = append(names, c.alias(entry.child("Name"))), append(aliases, c.alias(alias))
	}
	return func(s *scope) flow {
		exports := s.module(at, open(s))
		for i, name := range names {
			v := exports.GetAttr(name)
			if !isPresent(v) {
				at.fail("the template has no macro or variable %s%s", wire.Quote(name), s.keyHint(value.FromObject(exports), name))
			}
			s.set(aliases[i], v)
		}
		return flowOn
	}
}
