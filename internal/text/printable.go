// Package text turns other people's bytes into text, and their text into something safe to print.
package text

import (
	"strconv"
	"strings"
	"unicode"
)

// Printable escapes what could steer a terminal or reorder text on it, and keeps
// line breaks and tabs.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Line makes someone else's words one printable line of bounded length.
func Line(text string) string {
	const longest = 1000
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return strings.ReplaceAll(Printable(strings.TrimRight(text, "\r\n")), "\n", " ")
}
