package jinja

import (
	"slices"

	"github.com/mitsuhiko/minijinja/minijinja-go/v2/value"
)

// macroCode is a macro, or the body of a call block, as written.
type macroCode struct {
	name       string
	parameters []string
	defaults   []expression // of the last parameters
	body       statement
	usesCaller bool
}

// macro is that code with the scope in which it was defined.
type macro struct {
	*macroCode
	home *scope
}

func (c *compiler) macroCode(n node) *macroCode {
	code := &macroCode{name: c.template.names.bind(n.text("Name"))}
	for _, parameter := range n.children("Args") {
		code.parameters = append(code.parameters, c.template.names.bind(parameter.text("ID")))
	}
	for _, fallback := range n.children("Defaults") {
		code.defaults = append(code.defaults, c.expression(fallback))
	}
	before := c.callerUses
	code.body = c.statements(n.children("Body"))
	code.usesCaller = c.callerUses > before
	return code
}

func (c *compiler) macro(n node) statement {
	code := c.macroCode(n)
	return func(s *scope) flow {
		s.set(code.name, value.FromObject(&macro{code, s.keep()}))
		return flowOn
	}
}

func (c *compiler) callBlock(n node) statement {
	at, evaluate := c.place(n), c.call(n.child("Call"), printed, c.macroCode(n.child("MacroDecl")))
	return func(s *scope) flow {
		s.print(at, evaluate(s))
		return flowOn
	}
}

func (m *macro) write(c *Call) {
	s := m.home.child()
	firstDefault := len(m.parameters) - len(m.defaults)
	for i, v := range c.Bind(0, m.parameters...) {
		if v.IsUndefined() && i >= firstDefault {
			v = m.defaults[i-firstDefault](s)
		}
		s.set(m.parameters[i], v)
	}
	switch {
	case c.caller != nil && !m.usesCaller:
		c.Fail("never calls caller(), so the block's text would be lost")
	case c.caller != nil:
		s.set("caller", value.FromObject(&macro{c.caller, c.scope.keep()}))
	case m.usesCaller && m.name != "caller" && !slices.Contains(m.parameters, "caller"):
		s.set("caller", Absent())
	}
	m.body(s)
	s.end()
}

func (m *macro) GetAttr(name string) Value {
	switch name {
	case "name":
		return str(m.name)
	case "arguments":
		return stringList(m.parameters)
	case "caller":
		return boolean(m.usesCaller)
	}
	return value.Undefined()
}

func (m *macro) String() string { return "<macro " + m.name + ">" }
