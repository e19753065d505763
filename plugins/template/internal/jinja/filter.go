package jinja

import (
	"strings"

	"github.com/mitsuhiko/minijinja/minijinja-go/v2/filters"
	"github.com/mitsuhiko/minijinja/minijinja-go/v2/value"

	"github.com/promptcell/promptcell/sdk/spell"
	"github.com/promptcell/promptcell/sdk/wire"
)

type filter func(c *Call, input Value) Value

// filterNames lists what filterNamed knows.
const filterNames = "abs attr batch bool capitalize center chain count d default dictsort e escape fence first float format " +
	"fromjson groupby indent int items join last length lines list lower map max min pprint random reject rejectattr replace " +
	"reverse round safe select selectattr slice sort split string sum title tojson trim truncate unique upper urlencode " +
	"wordcount wordwrap zip"

// filterNamed returns a filter or nil. The library's are used where they are right, behind
// checks of their input and keywords, which they would otherwise pass over in silence.
func filterNamed(name string) filter {
	for _, family := range [...]func(string) filter{textFilter, listFilter, valueFilter} {
		if f := family(name); f != nil {
			return f
		}
	}
	return nil
}

func valueFilter(name string) filter {
	switch name {
	case "default", "d":
		return defaultFilter
	case "abs":
		return onNumber(absFilter)
	case "round":
		return onNumber(roundFilter)
	case "int":
		return converter(filters.FilterInt)
	case "float":
		return converter(filters.FilterFloat)
	case "bool":
		return library(filters.FilterBool, 0)
	case "attr":
		return library(filters.FilterAttr, 1, "name")
	case "pprint":
		return onPlain(library(filters.FilterPprint, 0))
	case "tojson":
		return onPlain(library(filters.FilterTojson, 1, "indent"))
	case "urlencode":
		return urlencodeFilter
	case "length", "count":
		return lengthFilter
	case "items":
		return func(c *Call, m Value) Value {
			c.Bind(0)
			return c.pairs(m)
		}
	case "dictsort":
		return dictsortFilter
	}
	return nil
}

// filterStep compiles one filter and its arguments.
func (c *compiler) filterStep(n node) func(*scope, Value) Value {
	name := n.text("Name")
	apply := filterNamed(name)
	if apply == nil {
		c.place(n).fail("unknown filter %s%s", wire.Quote(name), spell.Hint(name, strings.Fields(filterNames)))
	}
	prepare := c.arguments(n, name)
	return func(s *scope, input Value) Value {
		call := prepare(s)
		result := apply(call, input)
		call.end()
		if result.IsUndefined() {
			return Absent()
		}
		return s.inherit(input, result)
	}
}

// filterChain compiles the filters of a set block or a filter block, first to last.
func (c *compiler) filterChain(n node) []func(*scope, Value) Value {
	if !n.exists() {
		return nil
	}
	return append(c.filterChain(n.child("Expr")), c.filterStep(n))
}

func (c *compiler) filterExpression(n node) expression {
	t := findAll
	if name := n.text("Name"); name == "default" || name == "d" {
		t = missingNames
	}
	input, apply := c.tolerant(n.child("Expr"), t), c.filterStep(n)
	return func(s *scope) Value { return apply(s, input(s)) }
}

func defaultFilter(c *Call, v Value) Value {
	args := c.Bind(0, "default_value", "boolean")
	if v.IsUndefined() || (args[1].IsTrue() && !v.IsTrue()) {
		if !c.Has(0, "default_value") {
			return str("")
		}
		return args[0]
	}
	return v
}

// urlencodeFilter makes a query of a map or a list of pairs, in their order.
func urlencodeFilter(c *Call, v Value) Value {
	c.Bind(0)
	if v.Kind() != value.KindMap && v.Kind() != value.KindSeq {
		return c.callLibrary(filters.FilterUrlencode, v, nil, nil)
	}
	var fields []string
	for key, v := range c.entriesOf(v) {
		field := value.FromMap(map[string]Value{Text(key): v})
		if text := Text(c.callLibrary(filters.FilterUrlencode, field, nil, nil)); text != "" {
			fields = append(fields, text)
		}
	}
	return str(strings.Join(fields, "&"))
}
