package jinja

import (
	"context"
	"slices"

	"github.com/mitsuhiko/minijinja/minijinja-go/v2/filters"
	"github.com/mitsuhiko/minijinja/minijinja-go/v2/value"
)

// library adapts one of the library's filters. A template may give any parameter by
// position or by name; the library wants the first few by position and the rest by name.
func library(f filters.FilterFunc, byPosition int, parameters ...string) filter {
	return func(c *Call, input Value) Value {
		values := c.Bind(0, parameters...)
		args := values[:byPosition]
		for len(args) > 0 && args[len(args)-1].IsUndefined() {
			args = args[:len(args)-1]
		}
		var keywords []binding
		for i := byPosition; i < len(values); i++ {
			if !values[i].IsUndefined() {
				keywords = append(keywords, binding{parameters[i], values[i]})
			}
		}
		return c.callLibrary(f, input, args, keywords)
	}
}

// variadic adapts a filter that takes any arguments.
func variadic(f filters.FilterFunc) filter {
	return func(c *Call, input Value) Value { return c.callLibrary(f, input, c.args, c.keywords) }
}

func (c *Call) callLibrary(f filters.FilterFunc, input Value, args []Value, keywords []binding) Value {
	var named map[string]Value
	if len(keywords) > 0 {
		named = map[string]Value{}
	}
	for _, keyword := range keywords {
		named[keyword.name] = keyword.value
	}
	result, err := f(libraryState{c}, input, args, named)
	c.Check(err)
	if result.Kind() == value.KindIterable {
		return list(result.Iter())
	}
	return result
}

// libraryState lets map, select and their like reach this package's filters and tests.
type libraryState struct{ call *Call }

func (libraryState) Context() context.Context { return context.Background() }

func (libraryState) Lookup(string) Value { return value.Undefined() }

func (s libraryState) Name() string { return s.call.From() }

func (s libraryState) GetFilter(name string) (filters.FilterFunc, bool) {
	apply := filterNamed(name)
	return func(_ filters.State, input Value, args []Value, _ map[string]Value) (Value, error) {
		inner := *s.call
		inner.args = slices.Clip(args)
		return apply(&inner, input), nil
	}, apply != nil
}

func (s libraryState) GetTest(name string) (filters.TestFunc, bool) {
	passes := testNamed(name)
	return func(_ filters.State, input Value, args []Value) (bool, error) {
		inner := *s.call
		inner.args = args
		return passes(&inner, input), nil
	}, passes != nil
}
