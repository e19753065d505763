package jinja

import (
	"slices"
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
	if !known {
		c.at.fail("%s has no method %s%s", describe(v), wire.Quote(c.name), c.scope.keyHint(v, c.name))
	}
	return c.scope.inherit(v, result)
}

func (c *Call) stringMethod(v Value) (Value, bool) {
	switch text := Text(v); c.name {
	case "upper", "lower", "capitalize", "replace", "split", "center":
		return filterNamed(c.name)(c, v), true
	case "title":
		return title(c, text, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N) && r != '\'' && r != '’' }), true
	case "ljust":
		return justify(c, text, "<"), true
	case "rjust":
		return justify(c, text, ">"), true
	case "zfill":
		digits := strings.TrimLeft(text, "+-")
		sign := text[:len(text)-len(digits)]
		return str(sign + pad(digits, ">", "0", c.width(c.Bind(1, "width")[0], 0)-len(sign))), true
	case "partition":
		separator := Text(c.Bind(1, "sep")[0])
		before, after, _ := strings.Cut(text, separator)
		return stringList([]string{before, text[len(before) : len(text)-len(after)], after}), true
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
		return classify(c.name, text)
	}
}

func classify(method, text string) (Value, bool) {
	all := func(is func(rune) bool) (Value, bool) {
		return boolean(text != "" && strings.TrimLeftFunc(text, is) == ""), true
	}
	switch method {
	case "isdigit":
		return all(unicode.IsDigit)
	case "isnumeric":
		return all(unicode.IsNumber)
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
	choices := oneOrMany(c.Bind(1, "affix")[0])
	return boolean(slices.ContainsFunc(choices, func(affix Value) bool { return has(text, Text(affix)) }))
}

func characterIndex(text string, offset int) Value {
	if offset < 0 {
		return integer(-1)
	}
	return integer(int64(utf8.RuneCountInString(text[:offset])))
}

func justify(c *Call, text, align string) Value {
	args := c.Bind(1, "width", "fillchar")
	return str(pad(text, align, fillCharacter(args[1]), c.width(args[0], 0)))
}

func fillCharacter(v Value) string {
	fill := textOr(v, "") + " "
	return fill[:byteOffset(fill, 1)]
}

// rsplit is split on the mirror image.
func rsplit(c *Call, text string) Value {
	args := c.Bind(0, "sep", "maxsplit")
	if separator, given := args[0].AsString(); given {
		args[0] = str(reversed(separator))
	}
	c.args, c.keywords = args, nil
	mirrored := splitFilter(c, str(reversed(text))).Iter()
	parts := make([]Value, len(mirrored))
	for i, part := range mirrored {
		parts[len(parts)-1-i] = str(reversed(Text(part)))
	}
	return list(parts)
}
