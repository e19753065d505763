package jinja

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mitsuhiko/minijinja/minijinja-go/v2/value"

	"github.com/promptcell/promptcell/sdk/wire"
)

// receiver is an object with methods of its own.
type receiver interface {
	method(*Call) (result Value, known bool)
}

// method calls what v holds under the call's name, or else Python's method of that name.
func (c *Call) method(v Value) Value {
	result, known := c.value(v.GetAttr(c.name))
	if known {
		return result
	}
	switch object, isReceiver := v.Raw().(receiver); {
	case isReceiver:
		result, known = object.method(c)
	case v.Kind() == value.KindString:
		result, known = c.stringMethod(v)
	case v.IsUndefined():
		// An absent argument acts as empty text, and stays absent if text comes of it.
		if result, known = c.stringMethod(v); known && result.Kind() == value.KindString && !result.IsTrue() {
			result = Absent()
		}
	case v.Kind() == value.KindMap:
		result, known = c.mapMethod(v)
	case v.Kind() == value.KindSeq:
		result, known = c.listMethod(v.Iter())
	}
	if !known && slices.Contains([]string{"append", "extend", "insert", "pop", "update"}, c.name) {
		c.Fail("is not available: lists and maps do not change. Keep one in a namespace(), as in {%% set ns.all = ns.all + [item] %%}")
	} else if !known {
		c.at.fail("%s has no method %s%s", describe(v), wire.Quote(c.name), c.scope.keyHint(v, c.name))
	}
	return c.scope.inherit(v, result)
}

func (c *Call) mapMethod(m Value) (Value, bool) {
	switch c.name {
	case "items":
		c.Bind(0)
		return c.pairs(m), true
	case "keys":
		c.Bind(0)
		return list(m.Iter()), true
	case "values":
		c.Bind(0)
		var values []Value
		for _, key := range m.Iter() {
			values = append(values, m.GetItem(key))
		}
		return list(values), true
	case "get":
		args := c.Bind(1, "key", "default")
		if v := m.GetItem(args[0]); !v.IsUndefined() {
			return v, true
		}
		return args[1], true
	}
	return Value{}, false
}

func (c *Call) listMethod(all []Value) (Value, bool) {
	if c.name != "index" && c.name != "count" {
		return Value{}, false
	}
	wanted, count := c.Bind(1, "value")[0], int64(0)
	for i, item := range all {
		if !equal(item, wanted) {
			continue
		}
		if count++; c.name == "index" {
			return integer(int64(i)), true
		}
	}
	if c.name == "index" {
		c.Fail("did not find the value in the list")
	}
	return integer(count), true
}

func (c *Call) stringMethod(v Value) (Value, bool) {
	switch text := Text(v); c.name {
	case "upper", "lower", "title", "capitalize", "replace", "split", "center":
		return filterNamed(c.name)(c, v), true
	case "splitlines":
		return filterNamed("lines")(c, v), true
	case "strip", "lstrip", "rstrip":
		return strip(c, text), true
	case "startswith":
		return c.hasAffix(text, strings.HasPrefix), true
	case "endswith":
		return c.hasAffix(text, strings.HasSuffix), true
	case "removeprefix":
		return str(strings.TrimPrefix(text, Text(c.Bind(1, "prefix")[0]))), true
	case "removesuffix":
		return str(strings.TrimSuffix(text, Text(c.Bind(1, "suffix")[0]))), true
	case "count":
		return integer(int64(strings.Count(text, Text(c.Bind(1, "sub")[0])))), true
	case "find":
		return characterIndex(text, strings.Index(text, Text(c.Bind(1, "sub")[0]))), true
	case "rfind":
		return characterIndex(text, strings.LastIndex(text, Text(c.Bind(1, "sub")[0]))), true
	case "rsplit":
		return rsplit(c, text), true
	case "join":
		return c.join(items(c.at, c.Bind(1, "items")[0]), text), true
	case "format":
		return c.braceFormat(text), true
	default:
		return c.classify(text)
	}
}

func (c *Call) classify(text string) (Value, bool) {
	all := func(is func(rune) bool) (Value, bool) {
		return boolean(text != "" && strings.TrimLeftFunc(text, is) == ""), true
	}
	switch c.name {
	case "isdigit":
		return all(unicode.IsDigit)
	case "isalpha":
		return all(unicode.IsLetter)
	case "isalnum":
		return all(func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) })
	case "isspace":
		return all(unicode.IsSpace)
	case "islower":
		return boolean(strings.ContainsFunc(text, unicode.IsLower) && !strings.ContainsFunc(text, unicode.IsUpper)), true
	case "isupper":
		return boolean(strings.ContainsFunc(text, unicode.IsUpper) && !strings.ContainsFunc(text, unicode.IsLower)), true
	}
	return Value{}, false
}

func (c *Call) hasAffix(text string, has func(text, affix string) bool) Value {
	given := c.Bind(1, "affix")[0]
	choices, isList := given.AsSlice()
	if !isList {
		choices = []Value{given}
	}
	return boolean(slices.ContainsFunc(choices, func(affix Value) bool { return has(text, Text(affix)) }))
}

func characterIndex(text string, offset int) Value {
	if offset < 0 {
		return integer(-1)
	}
	return integer(int64(utf8.RuneCountInString(text[:offset])))
}

func rsplit(c *Call, text string) Value {
	args := c.Bind(1, "sep", "maxsplit")
	separator, most := Text(args[0]), c.integer(args[1], -1)
	if separator == "" {
		c.Fail("needs a separator")
	}
	var parts []string
	for at := strings.LastIndex(text, separator); at >= 0 && len(parts) != most; at = strings.LastIndex(text, separator) {
		parts, text = append(parts, text[at+len(separator):]), text[:at]
	}
	parts = append(parts, text)
	slices.Reverse(parts)
	return stringList(parts)
}

// braceFormat fills {}, {0} and {name}. What follows a colon is read as by the format filter.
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
		field, rest, closed := strings.Cut(format[1:], "}")
		if format[0] == '}' || !closed {
			c.Fail("found a single brace; double it to keep it")
		}
		name, spec, _ := strings.Cut(field, ":")
		if name == "" {
			name, next = strconv.Itoa(next), next+1
		}
		v := c.formatArgument(name)
		if spec != "" {
			v = formatFilter(&Call{scope: c.scope, at: c.at, name: c.name, args: []Value{v}}, str("%"+spec))
		}
		out.WriteString(Text(v))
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
