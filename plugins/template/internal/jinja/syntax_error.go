package jinja

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/promptcell/promptcell/plugins/template/internal/source"
)

const rawAdvice = "; to keep braces as text, put them between {% raw %} and {% endraw %}"

// syntaxError is a fault on a line of the parsed text, counted from 1.
type syntaxError struct {
	line    int
	message string
}

// diagnose says why the library refused a text. The library stops where it notices, which for
// something left open is far below the mistake.
func diagnose(err error, text string) syntaxError {
	fault, column := readSyntaxError(err)
	fault.line = unwrapLine(fault.line, text)
	atCharacter := strings.HasPrefix(fault.message, "unexpected character")
	open, evident := imbalance(text)
	if open.message != "" && (evident < fault.line || (evident == fault.line && !atCharacter) ||
		strings.HasPrefix(fault.message, "unexpected end of input")) {
		return open
	}
	for range fault.line - 1 {
		_, text, _ = strings.Cut(text, "\n")
	}
	line, _, _ := strings.Cut(text, "\n")
	switch advice := habitAdvice(fault.message, line); {
	case advice != "":
		fault.message += "; " + advice
	case atCharacter:
		fault.message = cmp.Or(source.Unexpected(text[byteOffset(text, column):]), fault.message+rawAdvice)
	case strings.HasSuffix(fault.message, "expected end of variable block"), strings.HasPrefix(fault.message, "unexpected `.`"):
		fault.message += rawAdvice
	}
	return fault
}

// habitAdvice recognises what people bring from other languages, by the library's message and the line.
func habitAdvice(message, line string) string {
	for _, habit := range [...]struct{ message, inLine, advice string }{
		{"unexpected character '&'", "&&", `write "and" for &&`},
		{"unexpected `|`", "||", `write "or" for ||`},
		{"unexpected character '!'", "{%", `write "not" for !`},
		{"unexpected character '?'", " : ", `write "a if test else b" for "test ? a : b"`},
		{"unexpected identifier, expected end of block", "else if", "write elif"},
		{"unknown statement els", "", "write elif or else"},
		{"unknown statement role", "", `role is a function: write {{ role("assistant") }}`},
		{"unexpected `:`, expected end of block", "", "a tag has no colon, and a filter takes its arguments in brackets"},
		{"unexpected `=`, expected end of block", "if ", "compare with =="},
		{"unexpected `+`, expected assignment", "+=", "write x = x + 1, with x in a namespace() if it must outlast a loop"},
		{"unexpected `,`, expected end of block", "for ", "put a list in [brackets]"},
	} {
		if strings.HasPrefix(message, habit.message) && strings.Contains(line, habit.inLine) {
			return habit.advice
		}
	}
	return ""
}

func readSyntaxError(err error) (fault syntaxError, column int64) {
	fields := wrap(reflect.ValueOf(err))
	fault = syntaxError{int(fields.fields.FieldByName("Line").Uint()), fields.text("Detail")}
	// The lexer gives its position only in words.
	if rest, found := strings.CutPrefix(fault.message, "syntax error at line "); found {
		digits, rest, _ := strings.Cut(rest, ", col ")
		fault.line, _ = strconv.Atoi(digits)
		digits, fault.message, _ = strings.Cut(rest, ": ")
		column, _ = strconv.ParseInt(digits, 10, 64)
	}
	return fault, column
}

// unwrapLine restores a line number that the library counted in 16 bits. In a copy with
// just every 65,536th line break, the same fault's line gives the bits above those.
func unwrapLine(line int, text string) int {
	const period = 1 << 16
	if strings.Count(text, "\n") < period-1 {
		return line
	}
	sparse, breaks := []byte(text), 0
	for i, b := range sparse {
		if b != '\n' {
			continue
		}
		if breaks++; breaks%period != 0 {
			sparse[i] = ' '
		}
	}
	_, err := parse(string(sparse))
	if err == nil {
		return line
	}
	high, _ := readSyntaxError(err)
	return (high.line-1)*period + (line+period-1)%period + 1
}

// imbalance finds a tag or a block that is not closed, and the line on which that is evident.
func imbalance(text string) (fault syntaxError, evident int) {
	lineAt := func(offset int) int { return 1 + strings.Count(text[:offset], "\n") }
	var blocks []int // where the open ones start
	unclosed := func(next string) syntaxError {
		at := blocks[len(blocks)-1]
		word := firstWord(text[at:])
		return syntaxError{lineAt(at), fmt.Sprintf("this {%% %s %%} has no {%% end%[1]s %%}%s", word, next)}
	}
	// A tag that is closed ends before this addition; one that is not takes it in.
	padded := text + " "
	for at := nextTag(padded, 0); at >= 0; at = nextTag(padded, tagEnd(padded, at)) {
		end := tagEnd(padded, at)
		switch word := firstWord(text[at:]); {
		case end == len(padded):
			return syntaxError{lineAt(at), unclosedTag(text[at:])}, lineAt(at)
		case opensBlock(word, text[at:end]):
			blocks = append(blocks, at)
		case !strings.HasPrefix(word, "end"):
		case len(blocks) == 0:
			return syntaxError{lineAt(at), "this {% " + word + " %} has nothing to close"}, lineAt(at)
		case word != "end"+firstWord(text[blocks[len(blocks)-1]:]):
			return unclosed(" before the {% " + word + " %} that follows"), lineAt(at)
		default:
			blocks = blocks[:len(blocks)-1]
		}
	}
	if len(blocks) > 0 {
		fault = unclosed("")
	}
	return fault, lineAt(len(text)) + 1
}

// firstWord returns the name of the {% tag at the start of text, or nothing for another kind.
func firstWord(text string) string {
	rest, isStatement := strings.CutPrefix(text, "{%")
	if !isStatement {
		return ""
	}
	s := cursor(strings.TrimLeft(rest, "-+"+tagSpace))
	return s.anyOf("abcdefghijklmnopqrstuvwxyz")
}

func opensBlock(word, tag string) bool {
	if word == "set" {
		target, _, _ := strings.Cut(tag, "|")
		return !strings.Contains(target, "=")
	}
	return slices.Contains([]string{"if", "for", "macro", "call", "filter", "with", "block", "autoescape"}, word)
}

func unclosedTag(text string) string {
	switch {
	case text[1] == '#':
		return "{# starts a comment, which has no #}" + rawAdvice
	case text[1] == '{':
		return "this {{ is not closed: a }}, a bracket or a quote is missing" + rawAdvice
	case firstWord(text) == "raw":
		return "this {% raw %} has no {% endraw %}"
	}
	return "this {% is not closed: a %}, a bracket or a quote is missing"
}
