package jinja

import (
	"slices"

	"github.com/mitsuhiko/minijinja/minijinja-go/v2/value"
)

// functionNames lists the functions that need no Env.
const functionNames = "range dict namespace cycler joiner fence"

func (s *scope) function(name string) Function {
	switch name {
	case "range":
		return rangeFunction
	case "dict":
		return func(c *Call) Value { return value.FromObject(c.entries()) }
	case "namespace":
		return func(c *Call) Value { return value.FromObject(&namespace{*c.entries()}) }
	case "cycler":
		return cyclerFunction
	case "joiner":
		return func(c *Call) Value { return value.FromObject(&joiner{separator: textOr(c.Bind(0, "sep")[0], ", ")}) }
	case "fence":
		return func(c *Call) Value {
			args := c.Bind(1, "value", "language")
			return fence(args[0], args[1])
		}
	}
	return s.env.Function(name)
}

func rangeFunction(c *Call) Value {
	c.Bind(1, "start", "stop", "step")
	numbers := []int64{0, 0, 1}
	for i, v := range c.args {
		n, ok := v.AsInt()
		if numbers[i] = n; !ok {
			c.Fail("needs integers, not %s%s", describe(v), advice(v, integer(0)))
		}
	}
	start, stop, step := numbers[0], numbers[1], numbers[2]
	if len(c.args) == 1 {
		start, stop = 0, start
	}
	var count uint64
	switch {
	case len(c.keywords) > 0:
		c.Fail("takes its arguments by position")
	case step == 0:
		c.Fail("cannot step by zero")
	case step > 0 && stop > start:
		count = (uint64(stop-start)-1)/uint64(step) + 1
	case step < 0 && stop < start:
		count = (uint64(start-stop)-1)/uint64(-step) + 1
	}
	if count > maxItems {
		c.Fail("would have more than %d items", maxItems)
	}
	all := make([]Value, count)
	for i := range all {
		all[i] = integer(start + int64(i)*step)
	}
	return list(all)
}

type cycler struct {
	items []Value
	index int
}

func cyclerFunction(c *Call) Value {
	all := slices.Clone(c.args)
	if len(all) == 1 && all[0].Kind() == value.KindSeq { // MiniJinja's form; Jinja2 takes the items themselves
		all = all[0].Iter()
	}
	if len(all) == 0 {
		c.Fail("needs values to cycle through")
	}
	return value.FromObject(&cycler{items: all})
}

func (y *cycler) GetAttr(name string) Value {
	if name == "current" {
		return y.items[y.index]
	}
	return value.Undefined()
}

func (y *cycler) String() string { return "<cycler>" }

func (y *cycler) method(c *Call) (Value, bool) {
	switch c.name {
	case "next":
		current := y.items[y.index]
		y.index = (y.index + 1) % len(y.items)
		return current, true
	case "reset":
		y.index = 0
		return Absent(), true
	}
	return Value{}, false
}

type joiner struct {
	separator string
	started   bool
}

func (j *joiner) GetAttr(string) Value { return value.Undefined() }

func (j *joiner) String() string { return "<joiner>" }

func (j *joiner) next() Value {
	if !j.started {
		j.started = true
		return str("")
	}
	return str(j.separator)
}
