package jinja

import (
	"unicode/utf8"

	"github.com/mitsuhiko/minijinja/minijinja-go/v2/value"
)

func (c *compiler) slice(n node) expression {
	at, whole := c.place(n), c.expression(n.child("Expr"))
	start, stop, step := c.optional(n.child("Start")), c.optional(n.child("Stop")), c.optional(n.child("Step"))
	return func(s *scope) Value {
		v := whole(s)
		b := bounds{at, start(s), stop(s), step(s)}
		if _, isTime := v.Raw().(moment); isTime || v.Kind() == value.KindString {
			return str(b.ofText(Text(v)))
		}
		switch v.Kind() {
		case value.KindUndefined:
			return v
		case value.KindSeq, value.KindIterable:
		default:
			at.fail("%s cannot be sliced", describe(v))
		}
		return list(pick(v.Iter(), b))
	}
}

// bounds are the three parts of a slice, each possibly absent.
type bounds struct {
	at                place
	start, stop, step Value
}

// ofText avoids the four bytes a character that the general case costs.
func (b bounds) ofText(text string) string {
	if b.part(b.step, 1) != 1 {
		return string(pick([]rune(text), b))
	}
	start, stop := byteOffset(text, b.part(b.start, 0)), len(text)
	if index := b.part(b.stop, int64(stop)); index < int64(stop) {
		stop = byteOffset(text, index)
	}
	return text[start:max(start, stop)]
}

func pick[T any](all []T, b bounds) []T {
	start, stop, step := b.resolve(int64(len(all)))
	if step == 1 {
		stop = max(start, stop)
		return all[start:stop:stop]
	}
	var picked []T
	for i := start; (step > 0 && i < stop) || (step < 0 && i > stop); i += step {
		picked = append(picked, all[i])
	}
	return picked
}

// resolve follows Python.
func (b bounds) resolve(length int64) (start, stop, step int64) {
	if step = b.part(b.step, 1); step == 0 {
		b.at.fail("a slice's step cannot be zero")
	}
	step = min(max(step, -length-1), length+1)
	first, last := int64(0), length
	if step < 0 {
		first, last = length-1, -1
	}
	index := func(v Value, fallback int64) int64 {
		if v.IsUndefined() || v.IsNone() {
			return fallback
		}
		i := b.part(v, 0)
		if i < 0 {
			i += length
		}
		return min(max(i, min(first, last)), max(first, last))
	}
	return index(b.start, first), index(b.stop, last), step
}

func (b bounds) part(v Value, fallback int64) int64 {
	if v.IsUndefined() || v.IsNone() {
		return fallback
	}
	n, ok := v.AsInt()
	if !ok {
		b.at.fail("a slice needs integers, not %s", describe(v))
	}
	return n
}

// byteOffset returns where the character with that index starts, or the nearer end of the
// text. A negative index counts from the end. The cost is that of the index, not the text.
func byteOffset(text string, index int64) int {
	if index < 0 {
		for ; index < 0 && text != ""; index++ {
			_, size := utf8.DecodeLastRuneInString(text)
			text = text[:len(text)-size]
		}
		return len(text)
	}
	for offset := range text {
		if index--; index < 0 {
			return offset
		}
	}
	return len(text)
}

func character(text string, index int64) Value {
	start, stop := byteOffset(text, index), len(text)
	if index != -1 {
		stop = byteOffset(text, index+1)
	}
	if start >= stop {
		return value.Undefined()
	}
	return str(text[start:stop])
}
