package jinja

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mitsuhiko/minijinja/minijinja-go/v2/value"
)

// field says how to write one value, as Python's "%-8.2f" and "{:<8.2f}" both do.
type field struct {
	fill, align, sign, grouping, verb string
	prefixed                          bool // with 0x, 0o or 0b
	width, precision                  int  // -1 if not given
}

// cursor is what is left of a format.
type cursor string

// oneOf takes the next byte if it is in the set.
func (s *cursor) oneOf(set string) (taken string) {
	if *s != "" && strings.IndexByte(set, (*s)[0]) >= 0 {
		taken, *s = string((*s)[:1]), (*s)[1:]
	}
	return taken
}

// anyOf takes all the next bytes that are in the set.
func (s *cursor) anyOf(set string) string {
	taken := string((*s)[:len(*s)-len(strings.TrimLeft(string(*s), set))])
	*s = (*s)[len(taken):]
	return taken
}

func (s *cursor) number(c *Call) int {
	digits := s.anyOf("0123456789")
	if digits == "" {
		return -1
	}
	n, _ := strconv.Atoi(digits) // the largest integer if there are too many
	checkSize(c.at, n)
	return n
}

func (s *cursor) precision(c *Call) int {
	if s.oneOf(".") == "" {
		return -1
	}
	return max(s.number(c), 0)
}

// formatFilter is Python's % operator.
func formatFilter(c *Call, format Value) Value {
	var out strings.Builder
	for rest, used := Text(format), 0; ; {
		text, after, found := strings.Cut(rest, "%")
		out.WriteString(text)
		checkSize(c.at, out.Len())
		if !found {
			if used < len(c.args) && c.args[0].Kind() != value.KindMap {
				c.Fail("has %d values for %d fields", len(c.args), used)
			}
			return str(out.String())
		}
		var v Value
		switch {
		case strings.HasPrefix(after, "%"):
			out.WriteByte('%')
			rest = after[1:]
			continue
		case strings.HasPrefix(after, "("):
			text, after, _ = strings.Cut(after[1:], ")")
			if v = c.entries().GetAttr(text); !isPresent(v) {
				c.Fail("has no argument for the field %s", c.Quote(text))
			}
		case used == len(c.args):
			c.Fail("has more fields than values; write %%%% to keep a %%")
		default:
			v, used = c.args[used], used+1
		}
		s := cursor(after)
		out.WriteString(c.percentField(&s, v))
		rest = string(s)
	}
}

func (c *Call) percentField(s *cursor, v Value) string {
	flags := s.anyOf("#-+ 0")
	f := field{align: ">", prefixed: strings.Contains(flags, "#"), width: s.number(c), precision: s.precision(c)}
	s.oneOf("hlL")
	if f.verb = s.oneOf("diuboxXeEfFgGcrs"); f.verb == "" {
		c.Fail("cannot read a field; write %%%% to keep a %%")
	}
	if at := strings.IndexAny(flags, "+ "); at >= 0 {
		f.sign = flags[at : at+1]
	}
	if strings.Contains(flags, "-") {
		f.align = "<"
	} else if strings.Contains(flags, "0") && f.verb != "s" {
		f.fill, f.align = "0", "="
	}
	if strings.ContainsAny(f.verb, "diu") {
		if f.verb = "d"; v.IsActualFloat() {
			x, _ := v.AsFloat()
			v = float(math.Trunc(x) + 0) // the sum turns -0 into 0
		}
	}
	return f.write(c, v)
}

// braceFormat is Python's str.format, for {}, {0} and {name}.
func (c *Call) braceFormat(format string) Value {
	var out strings.Builder
	for next := 0; ; {
		at := strings.IndexAny(format, "{}")
		if at < 0 {
			return str(out.String() + format)
		}
		out.WriteString(format[:at])
		if format = format[at:]; len(format) > 1 && format[0] == format[1] {
			out.WriteByte(format[0])
			format = format[2:]
			continue
		}
		inside, rest, closed := strings.Cut(format[1:], "}")
		if format[0] == '}' || !closed {
			c.Fail("found a single brace; double it to keep it")
		}
		name, spec, _ := strings.Cut(inside, ":")
		if name == "" {
			name, next = strconv.Itoa(next), next+1
		}
		out.WriteString(c.braceField(spec).write(c, c.formatArgument(name)))
		checkSize(c.at, out.Len())
		format = rest
	}
}

func (c *Call) formatArgument(name string) Value {
	if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(c.args) {
		return c.args[i]
	}
	i := slices.IndexFunc(c.keywords, func(b binding) bool { return b.name == name })
	if i < 0 {
		c.Fail("has no argument for the field %s", c.Quote(name))
	}
	return c.keywords[i].value
}

func (c *Call) braceField(spec string) (f field) {
	const alignments = "<>^="
	first := byteOffset(spec, 1)
	s := cursor(spec[first:])
	if f.fill, f.align = spec[:first], s.oneOf(alignments); f.align == "" {
		s = cursor(spec)
		f.fill, f.align = "", s.oneOf(alignments)
	}
	f.sign, f.prefixed = strings.Trim(s.oneOf("+- "), "-"), s.oneOf("#") != ""
	if s.oneOf("0") != "" {
		f.fill, f.align = cmp.Or(f.fill, "0"), cmp.Or(f.align, "=")
	}
	f.width, f.grouping, f.precision, f.verb = s.number(c), s.oneOf(",_"), s.precision(c), s.oneOf("dboxXeEfFgGcs%")
	if s != "" {
		c.Fail("cannot read the format %s", c.Quote(spec))
	}
	return f
}

func (f field) write(c *Call, v Value) string {
	text := Text(v)
	switch {
	case f.verb == "r":
		text = repr(v)
	case f.verb == "c" && v.IsActualInt():
		text = string(rune(c.integer(v, 0)))
	case f.verb == "s" || f.verb == "c" || (f.verb == "" && v.Kind() != value.KindNumber):
		if f.precision >= 0 {
			text = text[:byteOffset(text, int64(f.precision))]
		}
	default:
		return f.writeNumber(c, v)
	}
	return pad(text, cmp.Or(f.align, "<"), f.fill, f.width)
}

func (f field) writeNumber(c *Call, v Value) string {
	digits, isNegative := strings.CutPrefix(f.digits(c, v), "-")
	if isNegative {
		f.sign = "-"
	}
	if f.prefixed && strings.ContainsAny(f.verb, "boxX") {
		f.sign += "0" + f.verb
	}
	if strings.ContainsAny(f.verb, "XEFG") {
		digits = strings.ToUpper(digits)
	}
	if f.verb == "d" {
		digits = pad(digits, ">", "0", f.precision)
	}
	if f.grouping != "" {
		for at := len(digits) - len(strings.TrimLeft(digits, "0123456789")) - 3; at > 0; at -= 3 {
			digits = digits[:at] + f.grouping + digits[at:]
		}
	}
	if f.align == "=" {
		return f.sign + pad(digits, ">", f.fill, f.width-len(f.sign))
	}
	return pad(f.sign+digits, cmp.Or(f.align, ">"), f.fill, f.width)
}

func (f field) digits(c *Call, v Value) string {
	x, isNumber := v.AsFloat()
	if !isNumber {
		c.Fail("needs a number, not %s%s", describe(v), advice(v, integer(0)))
	}
	verb, precision := strings.ToLower(f.verb), f.precision
	if precision < 0 {
		precision = 6
	}
	switch verb {
	case "d":
		if n := c.integer(v, 0); v.IsActualInt() {
			return strconv.Itoa(n)
		}
		return strconv.FormatFloat(x, 'f', 0, 64)
	case "b":
		return strconv.FormatInt(int64(c.integer(v, 0)), 2)
	case "o":
		return strconv.FormatInt(int64(c.integer(v, 0)), 8)
	case "x":
		return strconv.FormatInt(int64(c.integer(v, 0)), 16)
	case "%":
		return strconv.FormatFloat(x*100, 'f', precision, 64) + "%"
	case "":
		if verb = "g"; f.precision < 0 {
			return Text(v)
		}
	}
	return strconv.FormatFloat(x, verb[0], precision, 64)
}

// pad fills text up to a width. The alignment is "<", "^" or, for anything else, the right.
func pad(text, align, fill string, width int) string {
	if width <= 0 {
		return text
	}
	spare := max(0, width-utf8.RuneCountInString(text))
	left := spare
	switch align {
	case "<":
		left = 0
	case "^":
		left = spare / 2
	}
	fill = cmp.Or(fill, " ")
	return strings.Repeat(fill, left) + text + strings.Repeat(fill, spare-left)
}
