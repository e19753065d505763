package jinja

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mitsuhiko/minijinja/minijinja-go/v2/value"

	"github.com/promptcell/promptcell/plugins/template/internal/transcript"
	"github.com/promptcell/promptcell/sdk/spell"
	"github.com/promptcell/promptcell/sdk/wire"
)

// Function is something that a template can call. It fails through [Call.Fail].
type Function func(*Call) Value

// writer is something whose call gives template output: a macro, a block, a recursive loop.
type writer interface{ write(*Call) }

// use says what becomes of a call's result.
type use uint8

const (
	used    use = iota // as part of an expression
	printed            // as the whole of {{ }}
	dropped            // by do
)

// Call is one call of a function, filter, method or macro.
type Call struct {
	scope    *scope
	at       place
	name     string
	use      use
	args     []Value
	keywords []binding
	caller   *macroCode

	argsRoom, boundRoom [4]Value
	keywordsRoom        [2]binding
}

// From returns the path of the file that holds the call.
func (c *Call) From() string { return c.at.file.Path }

// Fail ends the render with a message that follows the callee's name. Computed text goes
// through [Call.Quote] first.
func (c *Call) Fail(format string, args ...any) {
	c.at.fail("%s() %s", c.name, fmt.Sprintf(format, args...))
}

// Check ends the render if err is not nil.
func (c *Call) Check(err error) {
	if err != nil {
		c.Fail("failed: %s", c.scope.explain(err))
	}
}

// Quote shows a computed text in a message, unless it could hold a sensitive value.
func (c *Call) Quote(text string) string { return c.scope.quote(text) }

// Transcript is for functions that start a message. It fails where the surrounding text
// is on its way into a value, so that nothing can end up under the wrong role.
func (c *Call) Transcript() *transcript.Transcript {
	switch {
	case c.use == used:
		c.Fail("starts a message and has no value: write it alone in {{ }}")
	case c.scope.out != &c.scope.transcript.Text:
		c.Fail("cannot start a message here: this text becomes a value (in a set or filter block, or a macro " +
			"used in an expression) or is dropped (in an import, or outside the blocks of a template that extends)")
	}
	return c.scope.transcript
}

// Bind returns one value for each parameter, given by position or by name, and [Absent]
// for the rest. The first required of them must be written in the call.
func (c *Call) Bind(required int, parameters ...string) []Value {
	if len(c.args) > len(parameters) {
		c.Fail("was given too many arguments: it takes %s", cmp.Or(strings.Join(parameters, ", "), "none"))
	}
	if len(c.args) == len(parameters) && len(c.keywords) == 0 {
		return c.args
	}
	values := append(c.boundRoom[:0], c.args...)
	for len(values) < len(parameters) {
		values = append(values, Value{})
	}
	for _, keyword := range c.keywords {
		i := slices.Index(parameters, keyword.name)
		if i < 0 && c.scope.env.HasSecrets() {
			c.Fail("was given a keyword that it does not have") // a ** can make one from a value
		} else if i < 0 {
			c.Fail("has no parameter %s%s", wire.Quote(keyword.name), spell.Hint(keyword.name, slices.Clone(parameters)))
		}
		if values[i].Raw() != nil {
			c.Fail("was given %s twice", wire.Quote(parameters[i]))
		}
		values[i] = keyword.value
	}
	for i, v := range values {
		if v.Raw() != nil {
			continue
		}
		if values[i] = Absent(); i < required {
			c.Fail("needs its argument %s", wire.Quote(parameters[i]))
		}
	}
	return values
}

// Has reports whether a parameter is written in the call, by its position or its name.
func (c *Call) Has(position int, name string) bool {
	return position < len(c.args) || slices.ContainsFunc(c.keywords, func(b binding) bool { return b.name == name })
}

// integer reads an optional argument.
func (c *Call) integer(v Value, fallback int) int {
	if v.IsUndefined() || v.IsNone() {
		return fallback
	}
	n, ok := v.AsInt()
	if !ok && v.IsActualFloat() {
		c.Fail("needs a whole number; convert it with |int")
	} else if !ok {
		c.Fail("needs an integer, not %s%s", describe(v), advice(v, integer(0)))
	}
	return int(n)
}

// width reads an optional argument that says how much padding to make.
func (c *Call) width(v Value, fallback int) int {
	n := c.integer(v, fallback)
	checkSize(c.at, n)
	return max(n, 0)
}

// textOr reads an optional argument.
func textOr(v Value, fallback string) string {
	if v.IsUndefined() || v.IsNone() {
		return fallback
	}
	return Text(v)
}

// The kinds of argument, in the order of the library's constants.
const (
	positional = iota
	keyword
	splat
	keywordSplat
)

// arguments compiles the Args of a call, a filter or a test. The caller ends the Call.
func (c *compiler) arguments(n node, name string) func(*scope) *Call {
	type argument struct {
		kind     int
		name     string
		evaluate expression
	}
	at := c.place(n)
	var all []argument
	for _, a := range n.children("Args") {
		all = append(all, argument{a.number("Kind"), a.text("Name"), c.expression(a.child("Value"))})
	}
	return func(s *scope) *Call {
		call := s.beginCall(at, name)
		for _, a := range all {
			call.add(a.kind, a.name, a.evaluate(s))
		}
		s.last = at
		return call
	}
}

func (c *Call) add(kind int, name string, v Value) {
	switch kind {
	case positional:
		c.args = append(c.args, v)
	case keyword:
		c.keywords = append(c.keywords, binding{name, v})
	case splat:
		c.args = append(c.args, items(c.at, v)...)
	case keywordSplat:
		for _, key := range c.keysOf(v) {
			c.keywords = append(c.keywords, binding{Text(key), v.GetItem(key)})
		}
	}
}

func (c *Call) keysOf(v Value) []Value {
	if v.Kind() != value.KindMap && !v.IsUndefined() {
		c.Fail("needs a map, not %s", describe(v))
	}
	return v.Iter()
}

func (c *compiler) call(n node, u use, caller *macroCode) expression {
	name, invoke := c.callee(n.child("Expr"))
	prepare := c.arguments(n, name)
	return func(s *scope) Value {
		call := prepare(s)
		call.use, call.caller = u, caller
		result := invoke(call)
		if caller != nil && call.caller != nil {
			call.Fail("is not a macro, which a call block needs")
		}
		call.end()
		return result
	}
}

func (c *compiler) callee(n node) (name string, invoke Function) {
	switch {
	case n.is("Var") && n.text("ID") == "super":
		return "super", func(call *Call) Value { return call.run(superBlock{}) }
	case n.is("Var"):
		if name = n.text("ID"); name == "caller" {
			c.callerUses++
		}
		return name, callByName
	case n.is("GetAttr") && n.child("Expr").is("Var") && n.child("Expr").text("ID") == "self":
		return n.text("Name"), func(call *Call) Value { return call.run(namedBlock{}) }
	case n.is("GetAttr"):
		receiver := c.expression(n.child("Expr"))
		return n.text("Name"), func(call *Call) Value { return call.method(receiver(call.scope)) }
	}
	evaluate := c.expression(n)
	return "the expression", func(call *Call) Value {
		v := evaluate(call.scope)
		result, ok := call.value(v)
		if !ok {
			call.at.fail("%s cannot be called", describe(v))
		}
		return result
	}
}

// callByName passes over a variable that cannot be called, so that an argument named
// role or file does not hide the function.
func callByName(c *Call) Value {
	v, declared := c.scope.find(c.name)
	if result, ok := c.value(v); ok {
		return result
	}
	function := c.scope.function(c.name)
	if function == nil && declared {
		c.at.fail("%s is %s and cannot be called", wire.Quote(c.name), describe(v))
	} else if function == nil {
		c.at.fail("unknown function %s%s", wire.Quote(c.name), cmp.Or(filterHint(c.name), c.scope.hint(c.name)))
	}
	return function(c)
}

// value calls v, if it can be called.
func (c *Call) value(v Value) (result Value, ok bool) {
	switch callee := v.Raw().(type) {
	case writer:
		return c.run(callee), true
	case *joiner:
		return callee.next(), true
	}
	return Value{}, false
}

func (c *Call) run(w writer) Value {
	result := Absent()
	c.scope.enter(c.at)
	if c.use == printed {
		w.write(c)
	} else {
		result = c.scope.capture(func() { w.write(c) })
	}
	c.scope.leave()
	if _, isMacro := w.(*macro); isMacro {
		c.caller = nil // taken
	}
	return result
}
