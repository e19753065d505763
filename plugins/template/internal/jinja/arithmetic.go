package jinja

import (
	"math"
	"slices"
	"strings"

	"github.com/mitsuhiko/minijinja/minijinja-go/v2/value"
)

// arithmetic is exact on integers, or fails; the library rounds them through float64.
func arithmetic(at place, operator string, a, b Value) Value {
	x, isNumber := a.AsFloat()
	y, isNumberToo := b.AsFloat()
	if !isNumber || !isNumberToo {
		return combine(at, operator, a, b)
	}
	if y == 0 && (operator == "/" || operator == "//" || operator == "%") {
		at.fail("division by zero")
	}
	if i, j, both := integers(a, b); both && operator != "/" && (operator != "**" || j >= 0) {
		result, fits := integerArithmetic(operator, i, j)
		if !fits {
			at.fail("the result does not fit in a 64-bit integer")
		}
		return integer(result)
	}
	return float(floatArithmetic(operator, x, y))
}

func floatArithmetic(operator string, x, y float64) float64 {
	switch operator {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "/":
		return x / y
	case "//":
		return math.Floor(x / y)
	case "**":
		return math.Pow(x, y)
	}
	rest := math.Mod(x, y)
	if rest != 0 && (rest < 0) != (y < 0) {
		rest += y
	}
	return rest
}

func integerArithmetic(operator string, x, y int64) (result int64, fits bool) {
	switch operator {
	case "+":
		return x + y, (x+y > x) == (y > 0)
	case "-":
		return x - y, (x-y < x) == (y > 0)
	case "*":
		return multiply(x, y)
	case "**":
		return power(x, y)
	}
	quotient, rest := x/y, x%y
	if rest != 0 && (rest < 0) != (y < 0) {
		quotient, rest = quotient-1, rest+y
	}
	if operator == "%" {
		return rest, true
	}
	return quotient, x != math.MinInt64 || y != -1
}

func multiply(x, y int64) (product int64, fits bool) {
	product = x * y
	return product, x == 0 || (product/x == y && (x != -1 || y != math.MinInt64))
}

func power(base, exponent int64) (result int64, fits bool) {
	if exponent > 64 {
		exponent = 64 + exponent%2 // the same for 0, 1 and -1, and too large for the rest
	}
	for result, fits = 1, true; fits && exponent > 0; exponent-- {
		result, fits = multiply(result, base)
	}
	return result, fits
}

// combine joins lists, and repeats lists and strings.
func combine(at place, operator string, a, b Value) Value {
	isList := func(v Value) bool { return v.Kind() == value.KindSeq || v.Kind() == value.KindIterable }
	if operator == "+" && isList(a) && isList(b) {
		return list(slices.Concat(a.Iter(), b.Iter()))
	}
	if operator == "*" && a.IsActualInt() {
		a, b = b, a
	}
	if count, isCount := b.Raw().(int64); operator == "*" && isCount {
		times := int(min(max(count, 0), maxText+1))
		if text, isText := a.AsString(); isText {
			checkSize(at, len(text)*times)
			return str(strings.Repeat(text, times))
		}
		if isList(a) {
			checkCount(at, uint64(len(a.Iter())*times))
			return list(slices.Repeat(a.Iter(), times))
		}
	}
	at.fail("cannot apply %s to %s and %s%s", operator, describe(a), describe(b), advice(a, b))
	return Value{}
}

func checkCount(at place, count uint64) {
	if count > maxItems {
		at.fail("the list would have more than %d items", maxItems)
	}
}
