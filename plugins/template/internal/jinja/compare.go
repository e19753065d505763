package jinja

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mitsuhiko/minijinja/minijinja-go/v2/value"
)

func holds(at place, operator string, a, b Value) bool {
	switch operator {
	case "==":
		return equal(a, b)
	case "!=":
		return !equal(a, b)
	case "in":
		return contains(at, b, a)
	case "not-in":
		return !contains(at, b, a)
	case "<":
		return order(at, a, b) < 0
	case "<=":
		return order(at, a, b) <= 0
	case ">":
		return order(at, a, b) > 0
	}
	return order(at, a, b) >= 0
}

// nesting counts the lists and maps around a value, any of which may hold itself.
type nesting int

func (n nesting) deeper() nesting {
	if n == maxDepth {
		panic(fmt.Sprintf("lists and maps nest more than %d deep", maxDepth))
	}
	return n + 1
}

func equal(a, b Value) bool { return nesting(0).equal(a, b) }

// equal and order compare integers themselves: the library goes through float64.
func (n nesting) equal(a, b Value) bool {
	if x, y, both := integers(a, b); both {
		return x == y
	}
	switch kind := a.Kind(); {
	case kind != value.KindSeq && kind != value.KindMap:
		return a.Equal(b)
	case kind != b.Kind():
		return false
	case kind == value.KindSeq:
		return slices.EqualFunc(a.Iter(), b.Iter(), n.deeper().equal)
	}
	return len(a.Iter()) == len(b.Iter()) && !slices.ContainsFunc(a.Iter(), func(key Value) bool {
		other := b.GetItem(key)
		return !isPresent(other) || !n.deeper().equal(a.GetItem(key), other)
	})
}

func order(at place, a, b Value) int { return nesting(0).order(at, a, b) }

// order refuses mixed kinds, which the library would rank by kind.
func (n nesting) order(at place, a, b Value) int {
	if x, y, both := integers(a, b); both {
		return cmp.Compare(x, y)
	}
	if a.Kind() == value.KindSeq && b.Kind() == value.KindSeq {
		return slices.CompareFunc(a.Iter(), b.Iter(), func(a, b Value) int { return n.deeper().order(at, a, b) })
	}
	result, ok := a.Compare(b)
	if !ok || a.Kind() != b.Kind() {
		at.fail("cannot compare %s with %s%s", describe(a), describe(b), advice(a, b))
	}
	return result
}

func integers(a, b Value) (x, y int64, both bool) {
	x, first := a.Raw().(int64)
	y, second := b.Raw().(int64)
	return x, y, first && second
}

func contains(at place, whole, part Value) bool {
	if text, isText := whole.AsString(); isText {
		return !part.IsUndefined() && strings.Contains(text, Text(part))
	}
	if whole.Kind() == value.KindMap {
		return !part.IsUndefined() && isPresent(whole.GetAttr(Text(part)))
	}
	return slices.ContainsFunc(items(at, whole), func(item Value) bool { return equal(item, part) })
}
