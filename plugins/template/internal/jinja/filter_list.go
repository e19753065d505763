package jinja

import (
	"unicode/utf8"

	"github.com/mitsuhiko/minijinja/minijinja-go/v2/filters"
	"github.com/mitsuhiko/minijinja/minijinja-go/v2/value"

	"github.com/promptcell/promptcell/plugins/template/internal/transcript"
)

func listFilter(name string) filter {
	switch name {
	case "list":
		return onList(library(filters.FilterList, 0))
	case "sort":
		return onList(sortFilter)
	case "unique":
		return onList(uniqueFilter)
	case "groupby":
		return onList(library(filters.FilterGroupBy, 0, "attribute", "default", "case_sensitive"))
	case "batch":
		return onList(counted(filters.FilterBatch, "linecount"))
	case "slice":
		return onList(counted(filters.FilterSlice, "slices"))
	case "map":
		return onList(variadic(filters.FilterMap))
	case "select":
		return onList(variadic(filters.FilterSelect))
	case "reject":
		return onList(variadic(filters.FilterReject))
	case "selectattr":
		return onList(byAttribute(filters.FilterSelect))
	case "rejectattr":
		return onList(byAttribute(filters.FilterReject))
	case "zip":
		return onList(variadic(filters.FilterZip))
	case "chain":
		return chainFilter
	case "reverse":
		return reverseFilter
	case "first":
		return end(0)
	case "last":
		return end(-1)
	case "random":
		return onList(func(c *Call, v Value) Value {
			c.Bind(0)
			return v.GetItem(integer(int64(c.scope.env.Random(max(1, len(v.Iter()))))))
		})
	case "min":
		return extreme(-1)
	case "max":
		return extreme(1)
	case "sum":
		return sumFilter
	case "join":
		return func(c *Call, v Value) Value {
			args := c.Bind(0, "d", "attribute")
			return c.join(c.attributes(v, args[1]), Text(args[0]))
		}
	}
	return nil
}

// onList gives a filter its input as a list. An absent input is an empty one.
func onList(f filter) filter {
	return func(c *Call, v Value) Value { return f(c, list(items(c.at, v))) }
}

// byAttribute makes selectattr of select. The library's own finds nothing at a dotted path.
func byAttribute(choose filters.FilterFunc) filter {
	return func(c *Call, v Value) Value {
		if len(c.args) == 0 {
			c.Fail("needs the name of an attribute")
		}
		all := v.Iter()
		var kept []Value
		for i, attribute := range c.attributes(v, c.args[0]) {
			if c.callLibrary(choose, list([]Value{attribute}), c.args[1:], nil).IsTrue() {
				kept = append(kept, all[i])
			}
		}
		return list(kept)
	}
}

func counted(f filters.FilterFunc, parameter string) filter {
	return func(c *Call, v Value) Value {
		if count := c.integer(c.Bind(1, parameter, "fill_with")[0], 0); count < 1 || count > maxItems {
			c.Fail("needs a count from 1 to %d", maxItems)
		}
		return library(f, 2, parameter, "fill_with")(c, v)
	}
}

func chainFilter(c *Call, v Value) Value {
	c.args = append([]Value{v}, c.args...)
	if v.Kind() == value.KindMap {
		return value.FromObject(c.entries())
	}
	var all []Value
	for _, part := range c.args {
		all = append(all, items(c.at, part)...)
	}
	return list(all)
}

func end(index int64) filter {
	return func(c *Call, v Value) Value {
		if c.Bind(0); v.Kind() != value.KindString {
			v = list(items(c.at, v))
		}
		return member(v, integer(index))
	}
}

// attributes returns the items of v or, given a dotted path, that attribute of each.
func (c *Call) attributes(v, path Value) []Value {
	all := items(c.at, v)
	if path.IsUndefined() || path.IsNone() || len(all) == 0 {
		return all
	}
	return c.callLibrary(filters.FilterMap, list(all), nil, []binding{{"attribute", path}}).Iter()
}

func extreme(sign int) filter {
	return func(c *Call, v Value) Value {
		all := items(c.at, v)
		keys, best := c.attributes(list(all), c.Bind(0, "attribute")[0]), 0
		if len(all) == 0 {
			return Absent()
		}
		for i := 1; i < len(keys); i++ {
			if order(c.at, keys[i], keys[best])*sign > 0 {
				best = i
			}
		}
		return all[best]
	}
}

func sumFilter(c *Call, v Value) Value {
	args := c.Bind(0, "attribute", "start")
	total := args[1]
	if total.IsUndefined() {
		total = integer(0)
	}
	for _, item := range c.attributes(v, args[0]) {
		total = arithmetic(c.at, "+", total, item)
	}
	return total
}

func (c *Call) join(all []Value, separator string) Value {
	var out transcript.Text
	for i, item := range all {
		if i > 0 {
			out.Write(separator, transcript.Edges{})
		}
		out.Write(printable(c.at, item), c.scope.edgesOf(item))
		checkSize(c.at, out.Len())
	}
	return c.scope.captured(out.Take())
}

func lengthFilter(c *Call, v Value) Value {
	c.Bind(0)
	if text, isText := v.AsString(); isText {
		return integer(int64(utf8.RuneCountInString(text)))
	}
	length, known := v.Len()
	if !known && !v.IsUndefined() {
		c.Fail("cannot measure %s", describe(v))
	}
	return integer(int64(length))
}
