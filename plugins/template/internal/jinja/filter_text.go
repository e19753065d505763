package jinja

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mitsuhiko/minijinja/minijinja-go/v2/filters"
)

func textFilter(name string) filter {
	switch name {
	case "upper":
		return onText(library(filters.FilterUpper, 0))
	case "lower":
		return onText(library(filters.FilterLower, 0))
	case "title":
		return onText(func(c *Call, v Value) Value {
			return title(c, Text(v), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("-({[<", r) })
		})
	case "capitalize":
		return onText(capitalizeFilter)
	case "escape", "e":
		return onText(library(filters.FilterEscape, 0))
	case "string", "safe":
		return onText(library(filters.FilterString, 0))
	case "format":
		return onText(formatFilter)
	case "indent":
		return onText(indentFilter)
	case "trim":
		return onText(func(c *Call, v Value) Value { return strip(c, Text(v)) })
	case "replace":
		return onText(replaceFilter)
	case "truncate":
		return onText(truncateFilter)
	case "wordwrap":
		return onText(wordwrapFilter)
	case "center":
		return onText(centerFilter)
	case "fromjson":
		return onText(fromJSONFilter)
	case "fence":
		return func(c *Call, v Value) Value { return fence(v, c.Bind(0, "language")[0]) }
	case "wordcount":
		return wordcountFilter
	case "split":
		return splitFilter
	case "lines":
		return func(c *Call, v Value) Value { return library(filters.FilterLines, 0)(c, str(Text(v))) }
	}
	return nil
}

// onText gives a filter its input as plain text. An absent input stays absent.
func onText(f filter) filter {
	return func(c *Call, v Value) Value {
		if v.IsUndefined() {
			return v
		}
		if _, isPlain := v.Raw().(string); !isPlain {
			v = str(Text(v))
		}
		return f(c, v)
	}
}

// fence returns a code block whose fence is longer than any run of backticks inside it.
func fence(v, language Value) Value {
	if v.IsUndefined() {
		return v
	}
	text, longest := Text(v), 2
	for rest := text; ; {
		at := strings.IndexByte(rest, '`')
		if at < 0 {
			break
		}
		beyond := strings.TrimLeft(rest[at:], "`")
		longest, rest = max(longest, len(rest)-at-len(beyond)), beyond
	}
	ticks, lastBreak := strings.Repeat("`", longest+1), "\n"
	if text == "" || strings.HasSuffix(text, "\n") {
		lastBreak = ""
	}
	// The language may be a value too: a line break or a backtick in it would undo the fence.
	words := strings.FieldsFunc(textOr(language, ""), func(r rune) bool { return r == '`' || unicode.IsSpace(r) || unicode.IsControl(r) })
	return str(ticks + strings.Join(words, "-") + "\n" + text + lastBreak + ticks)
}

// capitalizeFilter and reverseFilter avoid the library's four bytes a character.
func capitalizeFilter(c *Call, v Value) Value {
	c.Bind(0)
	text := Text(v)
	first := byteOffset(text, 1)
	return str(strings.ToUpper(text[:first]) + strings.ToLower(text[first:]))
}

func reverseFilter(c *Call, v Value) Value {
	text, isText := v.AsString()
	if !isText {
		return onList(library(filters.FilterReverse, 0))(c, v)
	}
	c.Bind(0)
	return str(reversed(text))
}

func reversed(text string) string {
	var out strings.Builder
	for out.Grow(len(text)); text != ""; {
		last := byteOffset(text, -1)
		out.WriteString(text[last:])
		text = text[:last]
	}
	return out.String()
}

// title serves Jinja2's filter and Python's method, which differ in what parts two words.
func title(c *Call, text string, parts func(rune) bool) Value {
	c.Bind(0)
	startsWord := true
	return str(strings.Map(func(r rune) rune {
		change := unicode.ToLower
		if startsWord {
			change = unicode.ToTitle
		}
		startsWord = parts(r)
		return change(r)
	}, text))
}

func indentFilter(c *Call, v Value) Value {
	args := c.Bind(0, "width", "first", "blank")
	prefix, isText := args[0].AsString()
	if !isText {
		prefix = strings.Repeat(" ", c.width(args[0], 4))
	}
	text := Text(v)
	size := len(text) + len(prefix)*(strings.Count(text, "\n")+1)
	checkSize(c.at, size)
	var out strings.Builder
	out.Grow(size)
	for line := range strings.Lines(text) {
		if (out.Len() > 0 || args[1].IsTrue()) && (strings.TrimRight(line, "\r\n") != "" || args[2].IsTrue()) {
			out.WriteString(prefix)
		}
		out.WriteString(line)
	}
	return str(out.String())
}

// strip serves the trim filter and the three methods.
func strip(c *Call, text string) Value {
	unwanted := unicode.IsSpace
	if chars, given := c.Bind(0, "chars")[0].AsString(); given {
		unwanted = func(r rune) bool { return strings.ContainsRune(chars, r) }
	} else if c.name == "trim" || c.name == "strip" {
		return str(strings.TrimSpace(text))
	}
	if c.name != "rstrip" {
		text = strings.TrimLeftFunc(text, unwanted)
	}
	if c.name != "lstrip" {
		text = strings.TrimRightFunc(text, unwanted)
	}
	return str(text)
}

func replaceFilter(c *Call, v Value) Value {
	args := c.Bind(2, "old", "new", "count")
	text, old, replacement, most := Text(v), Text(args[0]), Text(args[1]), c.integer(args[2], -1)
	if most < 0 && len(replacement) > len(old) {
		checkSize(c.at, strings.Count(text, old)*len(replacement))
	}
	return str(strings.Replace(text, old, replacement, most))
}

func splitFilter(c *Call, v Value) Value {
	if v.IsUndefined() {
		return list(nil)
	}
	args := c.Bind(0, "sep", "maxsplit")
	text, most := Text(v), c.integer(args[1], -1)
	if !args[0].IsUndefined() && !args[0].IsNone() {
		if most >= 0 {
			most = min(most, len(text)) + 1
		}
		return stringList(strings.SplitN(text, Text(args[0]), most))
	}
	var words []Value
	if most < 0 {
		words = make([]Value, 0, countWords(text))
	}
	for text = strings.TrimLeftFunc(text, unicode.IsSpace); text != ""; text = strings.TrimLeftFunc(text, unicode.IsSpace) {
		end := strings.IndexFunc(text, unicode.IsSpace)
		if end < 0 || len(words) == most {
			end = len(text)
		}
		words, text = append(words, str(text[:end])), text[end:]
	}
	return list(words)
}

func wordcountFilter(c *Call, v Value) Value {
	c.Bind(0)
	return integer(int64(countWords(Text(v))))
}

func countWords(text string) (count int) {
	for range strings.FieldsSeq(text) {
		count++
	}
	return count
}

// truncateFilter follows Jinja2, leeway included.
func truncateFilter(c *Call, v Value) Value {
	args := c.Bind(0, "length", "killwords", "end", "leeway")
	text, length, end := Text(v), c.width(args[0], 255), textOr(args[2], "...")
	room := length - utf8.RuneCountInString(end)
	if room < 0 {
		c.Fail("needs a length that has room for its ending")
	}
	if byteOffset(text, int64(length+c.width(args[3], 5))) == len(text) {
		return v
	}
	text = text[:byteOffset(text, int64(room))]
	if space := strings.LastIndexByte(text, ' '); space >= 0 && !args[1].IsTrue() {
		text = text[:space]
	}
	return str(text + end)
}

func centerFilter(c *Call, v Value) Value {
	args := c.Bind(0, "width", "fillchar")
	text, width, fill := Text(v), c.width(args[0], 80), fillCharacter(args[1])
	spare := max(0, width-utf8.RuneCountInString(text))
	left := spare/2 + (spare & width & 1) // as Python rounds
	return str(strings.Repeat(fill, left) + text + strings.Repeat(fill, spare-left))
}

// wordwrapFilter breaks lines between words, and never inside one. Other white space stays.
func wordwrapFilter(c *Call, v Value) Value {
	args := c.Bind(0, "width", "break_long_words", "wrapstring")
	if args[1].IsTrue() {
		c.Fail("never breaks a word")
	}
	width, lineBreak := c.width(args[0], 79), textOr(args[2], "\n")
	var out strings.Builder
	out.Grow(len(Text(v)))
	for line := range strings.Lines(Text(v)) {
		for column := 0; line != ""; {
			rest := strings.TrimLeft(line, " \t")
			word := rest
			if end := strings.IndexAny(rest, " \t"); end >= 0 {
				word = rest[:end]
			}
			gap, length := line[:len(line)-len(rest)], utf8.RuneCountInString(strings.TrimRight(word, "\r\n"))
			if column > 0 && length > 0 && column+len(gap)+length > width {
				out.WriteString(lineBreak)
				checkSize(c.at, out.Len())
				column, gap = 0, ""
			}
			out.WriteString(gap)
			out.WriteString(word)
			column, line = column+len(gap)+length, rest[len(word):]
		}
	}
	return str(out.String())
}
