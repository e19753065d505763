package jinja

import "github.com/promptcell/promptcell/plugins/template/internal/transcript"

// flow says how a statement ended.
type flow uint8

const (
	flowOn flow = iota
	flowContinue
	flowBreak
)

type statement func(*scope) flow

func (c *compiler) statements(nodes []node) statement {
	body := make([]statement, len(nodes))
	for i, n := range nodes {
		body[i] = c.statement(n)
	}
	return inOrder(body)
}

func inOrder(body []statement) statement {
	if len(body) == 1 {
		return body[0]
	}
	return func(s *scope) flow {
		for _, run := range body {
			if f := run(s); f != flowOn {
				return f
			}
		}
		return flowOn
	}
}

func (c *compiler) statement(n node) statement {
	switch n.kind() {
	case "EmitRaw":
		return c.text(n)
	case "EmitExpr":
		return c.print(n.child("Expr"))
	case "IfCond":
		return branch(c.condition(n.child("Expr")), c.statements(n.children("TrueBody")), c.statements(n.children("FalseBody")))
	case "ForLoop":
		return c.forLoop(n)
	case "Break":
		return func(*scope) flow { return flowBreak }
	case "Continue":
		return func(*scope) flow { return flowContinue }
	case "Set":
		return c.set(n)
	case "SetBlock":
		return c.filtered(n, c.target(n.child("Target")))
	case "FilterBlock":
		at := c.place(n)
		return c.filtered(n, func(s *scope, v Value) { s.print(at, v) })
	case "WithBlock":
		return c.with(n)
	case "AutoEscape":
		return c.autoescape(n)
	case "Do":
		return c.do(n)
	case "Macro":
		return c.macro(n)
	case "CallBlock":
		return c.callBlock(n)
	case "Block":
		return c.block(n)
	case "Extends":
		return c.extends(n)
	case "Include":
		return c.include(n)
	case "Import":
		return c.importAll(n)
	case "FromImport":
		return c.importNames(n)
	}
	c.place(n).fail("this statement is not supported")
	return nil
}

func (c *compiler) text(n node) statement {
	text := n.text("Raw")
	edges := transcript.OwnEdges(text)
	return func(s *scope) flow {
		s.out.Write(text, edges)
		return flowOn
	}
}

// print lets a call that is printed as it stands write straight to the output, so that the
// messages that a macro starts land where its text does.
func (c *compiler) print(n node) statement {
	at := c.place(n)
	var evaluate expression
	switch n.kind() {
	case "IfExpr":
		otherwise := c.statements(nil)
		if other := n.child("FalseExpr"); other.exists() {
			otherwise = c.print(other)
		}
		return branch(c.condition(n.child("TestExpr")), c.print(n.child("TrueExpr")), otherwise)
	case "Call":
		evaluate = c.call(n, printed, nil)
	default:
		evaluate = c.expression(n)
	}
	return func(s *scope) flow {
		s.print(at, evaluate(s))
		return flowOn
	}
}

func branch(condition expression, then, otherwise statement) statement {
	return func(s *scope) flow {
		if condition(s).IsTrue() {
			return then(s)
		}
		return otherwise(s)
	}
}

func (c *compiler) set(n node) statement {
	assign, evaluate := c.target(n.child("Target")), c.expression(n.child("Expr"))
	return func(s *scope) flow {
		assign(s, evaluate(s))
		return flowOn
	}
}

// target compiles the left side of an assignment.
func (c *compiler) target(n node) func(*scope, Value) {
	at := c.place(n)
	switch n.kind() {
	case "List":
		return c.targets(n)
	case "GetAttr":
		owner, name := c.expression(n.child("Expr")), str(n.text("Name"))
		return func(s *scope, v Value) {
			space, ok := owner(s).Raw().(*namespace)
			if !ok {
				at.fail("only the attributes of a namespace() can be set")
			}
			space.entries.Set(name, v)
		}
	}
	name := c.template.names.bind(n.text("ID"))
	return func(s *scope, v Value) { s.set(name, v) }
}

func (c *compiler) targets(n node) func(*scope, Value) {
	at := c.place(n)
	var parts []func(*scope, Value)
	for _, item := range n.children("Items") {
		parts = append(parts, c.target(item))
	}
	return func(s *scope, v Value) {
		values := items(at, v)
		if len(values) != len(parts) {
			at.fail("the value does not unpack into %d variables", len(parts))
		}
		for i, assign := range parts {
			assign(s, values[i])
		}
	}
}

// filtered compiles a set block or a filter block.
func (c *compiler) filtered(n node, use func(*scope, Value)) statement {
	body, filters := c.statements(n.children("Body")), c.filterChain(n.child("Filter"))
	return func(s *scope) (f flow) {
		v := s.capture(func() { f = body(s) })
		for _, filter := range filters {
			v = filter(s, v)
		}
		use(s, v)
		return f
	}
}

func (c *compiler) with(n node) statement {
	var steps []func(*scope)
	for _, assignment := range n.children("Assignments") {
		assign, evaluate := c.target(assignment.child("Target")), c.expression(assignment.child("Value"))
		steps = append(steps, func(s *scope) { assign(s, evaluate(s)) })
	}
	body := c.statements(n.children("Body"))
	return func(s *scope) flow {
		s = s.child()
		for _, step := range steps {
			step(s)
		}
		return body(s)
	}
}

func (c *compiler) autoescape(n node) statement {
	if mode := n.child("Enabled"); mode.is("Const") {
		if v, _ := mode.literal(); !v.IsTrue() || Text(v) == "none" {
			return c.statements(n.children("Body"))
		}
	}
	c.place(n).fail("autoescape is always off; use the escape or tojson filter on a value")
	return nil
}

func (c *compiler) do(n node) statement {
	evaluate := c.call(n.child("Call"), dropped, nil)
	return func(s *scope) flow {
		evaluate(s)
		return flowOn
	}
}
