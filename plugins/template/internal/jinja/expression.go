package jinja

import (
	"unicode/utf8"

	"github.com/mitsuhiko/minijinja/minijinja-go/v2/value"

	"github.com/promptcell/promptcell/sdk/spell"
	"github.com/promptcell/promptcell/sdk/wire"
)

type expression func(*scope) Value

// tolerance says what an expression may fail to find, and then gives an absent value for.
type tolerance uint8

const (
	findAll      tolerance = iota
	missingKeys            // in a condition: an attribute or an item
	missingNames           // before "is defined" or default: a variable too
)

func (c *compiler) expression(n node) expression { return c.tolerant(n, findAll) }

func (c *compiler) condition(n node) expression { return c.tolerant(n, missingKeys) }

func (c *compiler) tolerant(n node, t tolerance) expression {
	switch n.kind() {
	case "Const":
		return c.constant(n)
	case "Var":
		return c.variable(n, t)
	case "GetAttr":
		name := str(n.text("Name"))
		return c.member(n, func(*scope) Value { return name }, t)
	case "GetItem":
		return c.member(n, c.expression(n.child("SubscriptExpr")), t)
	case "Slice":
		return c.slice(n)
	case "List":
		return c.list(n)
	case "Map":
		return c.mapping(n)
	case "IfExpr":
		return c.choice(n, t)
	case "UnaryOp":
		return c.unary(n)
	case "BinOp":
		return c.binary(n, t)
	case "Compare":
		return c.comparisons(n)
	case "Call":
		return c.call(n, used, nil)
	case "Filter":
		return c.filterExpression(n)
	case "Test":
		return c.test(n)
	}
	c.place(n).fail("this expression is not supported")
	return nil
}

func (c *compiler) optional(n node) expression {
	if !n.exists() {
		return func(*scope) Value { return Absent() }
	}
	return c.expression(n)
}

func (c *compiler) constant(n node) expression {
	v, ok := n.literal()
	if !ok {
		c.place(n).fail("the integer does not fit in 64 bits")
	}
	if text, _ := v.AsString(); !utf8.ValidString(text) {
		c.place(n).fail(`the string's escapes are not valid UTF-8; write a character as \u00e9`)
	}
	return func(*scope) Value { return v }
}

func (c *compiler) variable(n node, t tolerance) expression {
	at, name := c.place(n), n.text("ID")
	if name == "caller" {
		c.callerUses++
	}
	c.template.names.use(mention{name, at.offset, t == missingNames})
	return func(s *scope) Value {
		v, declared := s.find(name)
		switch {
		case declared:
			return v
		case t == missingNames:
		case s.function(name) != nil:
			at.fail("%s is a function, and no variable has that name: call it as %s()", wire.Quote(name), name)
		default:
			at.fail("undeclared variable %s%s", wire.Quote(name), s.hint(name))
		}
		return Absent()
	}
}

func (c *compiler) member(n node, key expression, t tolerance) expression {
	at, owner := c.place(n), c.tolerant(n.child("Expr"), t)
	isLiteral := n.is("GetAttr") || n.child("SubscriptExpr").is("Const")
	return func(s *scope) Value {
		of, name := owner(s), key(s)
		v := member(of, name)
		if isPresent(v) {
			return v
		}
		if t == findAll {
			shown := wire.Quote(Text(name))
			if !isLiteral {
				shown = s.quote(Text(name))
			}
			at.fail("%s has no attribute or item %s%s", describe(of), shown, s.keyHint(of, Text(name)))
		}
		return Absent()
	}
}

func member(of, key Value) Value {
	if text, isText := of.AsString(); isText {
		if index, isIndex := key.AsInt(); isIndex {
			return character(text, index)
		}
	}
	v := of.GetItem(key)
	if name, isName := key.AsString(); isName && v.IsUndefined() {
		return of.GetAttr(name)
	}
	return v
}

func (s *scope) keyHint(of Value, name string) string {
	if s.env.HasSecrets() {
		return ""
	}
	if of.Kind() != value.KindMap {
		return filterHint(name)
	}
	var names []string
	for _, key := range of.Iter() {
		names = append(names, Text(key))
	}
	return spell.Hint(name, names)
}

func (c *compiler) expressions(nodes []node) []expression {
	all := make([]expression, len(nodes))
	for i, n := range nodes {
		all[i] = c.expression(n)
	}
	return all
}

func (c *compiler) list(n node) expression {
	parts := c.expressions(n.children("Items"))
	return func(s *scope) Value {
		values := make([]Value, len(parts))
		for i, part := range parts {
			values[i] = part(s)
		}
		return list(values)
	}
}

func (c *compiler) mapping(n node) expression {
	keys, values := c.expressions(n.children("Keys")), c.expressions(n.children("Values"))
	return func(s *scope) Value {
		m := &Map{}
		for i, key := range keys {
			m.Set(key(s), values[i](s))
		}
		return value.FromObject(m)
	}
}

func (c *compiler) choice(n node, t tolerance) expression {
	condition, then := c.condition(n.child("TestExpr")), c.tolerant(n.child("TrueExpr"), min(t, missingKeys))
	otherwise := c.optional(n.child("FalseExpr"))
	return func(s *scope) Value {
		if condition(s).IsTrue() {
			return then(s)
		}
		return otherwise(s)
	}
}
