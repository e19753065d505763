package jinja

import (
	"math"
	"strconv"
	"strings"

	"github.com/mitsuhiko/minijinja/minijinja-go/v2/value"
)

// Value is anything that an expression can give.
type Value = value.Value

// Absent is an optional argument that was not given. It prints as nothing, is false, is
// not "defined", and cannot be ordered or computed with.
func Absent() Value { return value.SilentUndefined() }

func none() Value           { return value.None() }
func boolean(b bool) Value  { return value.FromBool(b) }
func integer(n int64) Value { return value.FromInt(n) }
func float(x float64) Value { return value.FromFloat(x) }
func str(text string) Value { return value.FromString(text) }

// isPresent is false for what a failed lookup gives, and true for [Absent].
func isPresent(v Value) bool { return !v.IsUndefined() || v.IsSilentUndefined() }

// Text returns what a value prints as.
func Text(v Value) string {
	switch raw := v.Raw().(type) {
	case string:
		return raw
	case int64:
		return strconv.FormatInt(raw, 10)
	case float64:
		// The library writes 1234567.5 and 1e15 with an exponent.
		if size := math.Abs(raw); raw != math.Trunc(raw) && size >= 1e-4 {
			return strconv.FormatFloat(raw, 'f', -1, 64)
		} else if raw == math.Trunc(raw) && size < 1e16 {
			return strconv.FormatFloat(raw, 'f', 1, 64)
		}
	case *sequence, *Map, []Value:
		return repr(v)
	}
	return v.String()
}

// repr returns what a value prints as inside a list.
func repr(v Value) string {
	var out strings.Builder
	writeRepr(&out, v)
	return out.String()
}

func writeRepr(out *strings.Builder, v Value) {
	switch raw := v.Raw().(type) {
	case *sequence:
		writeItems(out, "[]", &raw.printing, raw.items, nil)
	case []Value:
		writeItems(out, "[]", new(false), raw, nil)
	case *Map:
		writeItems(out, "{}", &raw.printing, raw.keys, raw.values)
	case float64:
		out.WriteString(Text(v))
	default:
		out.WriteString(v.Repr())
	}
}

// writeItems writes a list or, given values, a map. Inside itself it is "...", as in Python.
func writeItems(out *strings.Builder, brackets string, printing *bool, keys, values []Value) {
	if *printing {
		out.WriteString(brackets[:1] + "..." + brackets[1:])
		return
	}
	*printing = true
	out.WriteByte(brackets[0])
	for i, key := range keys {
		if i > 0 {
			out.WriteString(", ")
		}
		if writeRepr(out, key); values != nil {
			out.WriteString(": ")
			writeRepr(out, values[i])
		}
	}
	out.WriteByte(brackets[1])
	*printing = false
}

// describe names a value's kind for an error.
func describe(v Value) string {
	switch v.Kind() {
	case value.KindUndefined:
		return "an absent value"
	case value.KindNone:
		return "none"
	case value.KindBool:
		return "a boolean"
	case value.KindNumber:
		return "a number"
	case value.KindString:
		return "a string"
	case value.KindSeq, value.KindIterable:
		return "a list"
	case value.KindMap:
		return "a map"
	default:
		return "an object"
	}
}

// items returns what a loop over v sees.
func items(at place, v Value) []Value {
	all := v.Iter()
	switch v.Kind() {
	case value.KindUndefined, value.KindNone, value.KindSeq, value.KindIterable, value.KindMap, value.KindString:
	default:
		if all == nil {
			at.fail("%s has no items to loop over", describe(v))
		}
	}
	return all
}
