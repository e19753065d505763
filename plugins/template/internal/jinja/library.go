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
	if _, isPlain := result.AsSlice(); isPlain || result.Kind() == value.KindIterable {
		return list(result.Iter())
	}
	return result
}

// onPlain is for the filters that see into no other lists than the library's own.
func onPlain(f filter) filter {
	return func(c *Call, v Value) Value { return f(c, nesting(0).plain(v)) }
}

func (n nesting) plain(v Value) Value {
	switch v.Kind() {
	case value.KindSeq:
		all := slices.Clone(v.Iter())
		for i, item := range all {
			all[i] = n.deeper().plain(item)
		}
		return value.FromSlice(all)
	case value.KindMap:
		entries := map[string]Value{}
		for _, key := range v.Iter() {
			entries[Text(key)] = n.deeper().plain(v.GetItem(key))
		}
		return value.FromMap(entries)
	}
	return v
}

// libraryState lets map, select and their like reach this package's filters and tests.
type libraryState struct{ call *Call }

func (libraryState) Context() context.Context { return context.Background() }

func (libraryState) Lookup(string) Value { return value.Undefined() }

func (s libraryState) Name() string { return s.call.From() }

func (s libraryState) inner(name string, args []Value) *Call {
	c := s.call.scope.beginCall(s.call.at, name)
	c.args, c.keywords = append(c.args, args...), append(c.keywords, s.call.keywords...)
	return c
}

func (s libraryState) GetFilter(name string) (filters.FilterFunc, bool) {
	apply := filterNamed(name)
	return func(_ filters.State, input Value, args []Value, _ map[string]Value) (Value, error) {
		inner := s.inner(name, args)
		defer inner.end()
		return apply(inner, input), nil
	}, apply != nil
}

func (s libraryState) GetTest(name string) (filters.TestFunc, bool) {
	passes := testNamed(name)
	return func(_ filters.State, input Value, args []Value) (bool, error) {
		inner := s.inner(name, args)
		defer inner.end()
		return passes(inner, input), nil
	}, passes != nil
}
