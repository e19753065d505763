package jinja

import (
	"math"
	"strings"

	"github.com/mitsuhiko/minijinja/minijinja-go/v2/filters"
	"github.com/mitsuhiko/minijinja/minijinja-go/v2/value"
)

func onNumber(f filter) filter {
	return func(c *Call, v Value) Value {
		if v.Kind() != value.KindNumber {
			c.Fail("needs a number, not %s%s", describe(v), advice(v, integer(0)))
		}
		return f(c, v)
	}
}

func absFilter(c *Call, v Value) Value {
	if c.Bind(0); order(c.at, v, integer(0)) < 0 {
		return arithmetic(c.at, "*", integer(-1), v)
	}
	return v
}

func roundFilter(c *Call, v Value) Value {
	args := c.Bind(0, "precision", "method")
	var round func(float64) float64
	switch textOr(args[1], "common") {
	case "common":
		round = math.Round
	case "ceil":
		round = math.Ceil
	case "floor":
		round = math.Floor
	default:
		c.Fail(`needs the method "common", "ceil" or "floor"`)
	}
	x, _ := v.AsFloat()
	precision := min(max(c.integer(args[0], 0), -300), 300)
	scale := math.Pow10(max(precision, -precision))
	switch {
	case precision < 0:
		return float(round(x/scale) * scale)
	case v.IsActualInt() || math.IsInf(x*scale, 0):
		return v
	}
	return float(round(x*scale) / scale)
}

// converter adds Jinja2's fallback argument. Without one, text that is no number is an
// error, and an absent value stays absent rather than becoming zero.
func converter(convert filters.FilterFunc) filter {
	return func(c *Call, v Value) Value {
		fallback := c.Bind(0, "default")[0]
		if v.IsUndefined() {
			return fallback
		}
		if text, isText := v.AsString(); isText {
			v = str(strings.TrimSpace(text))
		}
		result, err := convert(nil, v, nil, nil)
		if err == nil && isFaithful(v, result) {
			return result
		}
		if fallback.IsUndefined() {
			c.Fail("cannot convert %s", c.Quote(Text(v)))
		}
		return fallback
	}
}

// isFaithful is false where the library has squeezed NaN or a huge number into an integer.
func isFaithful(input, result Value) bool {
	exact, err := filters.FilterFloat(nil, input, nil, nil)
	want, _ := exact.AsFloat()
	got, _ := result.AsFloat()
	return err == nil && math.Abs(want-got) < 1
}
