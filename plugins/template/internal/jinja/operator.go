package jinja

import (
	"strings"

	"github.com/mitsuhiko/minijinja/minijinja-go/v2/value"

	"github.com/promptcell/promptcell/plugins/template/internal/transcript"
)

// The operators, in the order of the library's constants.
const (
	binaryOperators  = "== != < <= > >= and or + - * / // % ** ~ in"
	chainedOperators = "== != < <= > >= in not-in"
)

func operatorOf(n node, operators string) string {
	index := n.number("Op")
	for operator := range strings.SplitSeq(operators, " ") {
		if index--; index < 0 {
			return operator
		}
	}
	return ""
}

func (c *compiler) unary(n node) expression {
	if isNot := n.number("Op") == 0; isNot {
		operand := c.condition(n.child("Expr"))
		return func(s *scope) Value { return boolean(!operand(s).IsTrue()) }
	}
	at, operand := c.place(n), c.expression(n.child("Expr"))
	return func(s *scope) Value {
		v := operand(s)
		if v.Kind() != value.KindNumber {
			at.fail("cannot negate %s%s", describe(v), advice(v, integer(0)))
		}
		return arithmetic(at, "*", integer(-1), v)
	}
}

func (c *compiler) binary(n node, t tolerance) expression {
	at, operator, a, b := c.place(n), operatorOf(n, binaryOperators), n.child("Left"), n.child("Right")
	switch operator {
	case "and", "or":
		left, right, decisive := c.condition(a), c.tolerant(b, min(t, missingKeys)), operator == "or"
		return func(s *scope) Value {
			if v := left(s); v.IsTrue() == decisive {
				return v
			}
			return right(s)
		}
	case "==", "!=":
		left, right := c.condition(a), c.condition(b)
		return func(s *scope) Value { return boolean(holds(at, operator, left(s), right(s))) }
	}
	left, right := c.expression(a), c.expression(b)
	switch operator {
	case "<", "<=", ">", ">=", "in":
		return func(s *scope) Value { return boolean(holds(at, operator, left(s), right(s))) }
	case "~":
		return func(s *scope) Value { return s.concatenate(at, left(s), right(s)) }
	}
	return func(s *scope) Value {
		x, y := left(s), right(s)
		switch isText := x.Kind() == value.KindString; {
		case isText && operator == "+" && y.Kind() == value.KindString:
			return s.concatenate(at, x, y)
		case isText && operator == "%":
			call := s.beginCall(at, "format")
			defer call.end()
			call.args = oneOrMany(y)
			return formatFilter(call, x)
		}
		return arithmetic(at, operator, x, y)
	}
}

func (s *scope) concatenate(at place, a, b Value) Value {
	first, second := Text(a), Text(b)
	checkSize(at, len(first)+len(second))
	if !a.IsSafe() && !b.IsSafe() {
		return str(first + second)
	}
	var both transcript.Text
	both.Write(first, s.edgesOf(a))
	both.Write(second, s.edgesOf(b))
	return s.captured(both.Take())
}

// comparisons compiles a chain such as 1 < n <= 3.
func (c *compiler) comparisons(n node) expression {
	at, first := c.place(n), c.expression(n.child("Expr"))
	var operators []string
	var operands []expression
	for _, link := range n.children("Ops") {
		operators, operands = append(operators, operatorOf(link, chainedOperators)), append(operands, c.expression(link.child("Expr")))
	}
	return func(s *scope) Value {
		left := first(s)
		for i, operator := range operators {
			right := operands[i](s)
			if !holds(at, operator, left, right) {
				return boolean(false)
			}
			left = right
		}
		return boolean(true)
	}
}

func advice(a, b Value) string {
	switch kinds := [2]value.ValueKind{a.Kind(), b.Kind()}; {
	case a.IsUndefined() || b.IsUndefined():
		return "; test the argument with if, or give it a default"
	case kinds == [2]value.ValueKind{value.KindString, value.KindNumber}, kinds == [2]value.ValueKind{value.KindNumber, value.KindString}:
		return `; declare the argument's type, convert it with |int, or join text with ~`
	}
	return ""
}
