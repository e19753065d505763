package jinja

import (
	"strings"

	"github.com/mitsuhiko/minijinja/minijinja-go/v2/filters"
	"github.com/mitsuhiko/minijinja/minijinja-go/v2/tests"

	"github.com/promptcell/promptcell/sdk/spell"
	"github.com/promptcell/promptcell/sdk/wire"
)

// predicate is what Jinja calls a test: the name after "is".
type predicate func(c *Call, input Value) bool

// testNames lists what testNamed knows, less the symbols.
const testNames = "boolean containing defined divisibleby endingwith eq equalto even false filter float ge greaterthan gt in " +
	"int integer iterable le lessthan lower lt mapping ne none number odd sameas sequence startingwith string test true undefined upper"

func (c *compiler) test(n node) expression {
	name, t := n.text("Name"), missingKeys
	passes := testNamed(name)
	if passes == nil {
		c.place(n).fail("unknown test %s%s", wire.Quote(name), spell.Hint(name, strings.Fields(testNames)))
	}
	if name == "defined" || name == "undefined" {
		t = missingNames
	}
	input, prepare := c.tolerant(n.child("Expr"), t), c.arguments(n, name)
	return func(s *scope) Value {
		v := input(s)
		call := prepare(s)
		passed := passes(call, v)
		call.end()
		return boolean(passed)
	}
}

func testNamed(name string) predicate {
	if operator := testOperator(name); operator != "" {
		return func(c *Call, v Value) bool { return holds(c.at, operator, v, c.Bind(1, "other")[0]) }
	}
	switch name {
	case "containing":
		return func(c *Call, v Value) bool { return contains(c.at, v, c.Bind(1, "item")[0]) }
	case "odd", "even":
		return func(c *Call, v Value) bool {
			c.Bind(0)
			return arithmetic(c.at, "%", v, integer(2)).IsTrue() == (name == "odd")
		}
	case "lower", "upper": // the library's pass a text that has no letters
		return func(c *Call, v Value) bool {
			c.Bind(0)
			result, _ := classify("is"+name, Text(v))
			return result.IsTrue()
		}
	case "divisibleby":
		return func(c *Call, v Value) bool { return !arithmetic(c.at, "%", v, c.Bind(1, "num")[0]).IsTrue() }
	}
	f := libraryTest(name)
	if f == nil {
		return nil
	}
	return func(c *Call, v Value) bool {
		passed, err := f(libraryState{c}, v, c.args)
		c.Check(err)
		return passed
	}
}

func testOperator(name string) string {
	switch name {
	case "eq", "equalto", "==":
		return "=="
	case "ne", "!=":
		return "!="
	case "lt", "lessthan", "<":
		return "<"
	case "le", "<=":
		return "<="
	case "gt", "greaterthan", ">":
		return ">"
	case "ge", ">=":
		return ">="
	case "in":
		return "in"
	}
	return ""
}

func libraryTest(name string) filters.TestFunc {
	switch name {
	case "defined":
		return tests.TestDefined
	case "undefined":
		return tests.TestUndefined
	case "none":
		return tests.TestNone
	case "true":
		return tests.TestTrue
	case "false":
		return tests.TestFalse
	case "boolean":
		return tests.TestBoolean
	case "string":
		return tests.TestString
	case "number":
		return tests.TestNumber
	case "integer", "int":
		return tests.TestInteger
	case "float":
		return tests.TestFloat
	case "sequence":
		return tests.TestSequence
	case "mapping":
		return tests.TestMapping
	case "iterable":
		return tests.TestIterable
	case "startingwith":
		return tests.TestStartingWith
	case "endingwith":
		return tests.TestEndingWith
	case "sameas":
		return tests.TestSameAs
	case "filter":
		return tests.TestFilter
	case "test":
		return tests.TestTest
	}
	return nil
}
