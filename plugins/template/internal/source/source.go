// Package source ties failures and warnings to the lines of a prompt's file.
package source

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/promptcell/promptcell/sdk/wire"
)

// File is a whole file, header included.
type File struct {
	Path string // below the root
	Text string
}

// At returns a failure of the author's at a byte offset.
func (f *File) At(offset int, message string) *wire.Failure {
	offset = min(max(offset, 0), len(f.Text))
	start := strings.LastIndexByte(f.Text[:offset], '\n') + 1
	line, _, _ := strings.Cut(f.Text[start:], "\n")
	return &wire.Failure{
		Kind: wire.Faulty, Message: message, File: f.Path,
		Line: 1 + strings.Count(f.Text[:start], "\n"), Excerpt: excerpt(line, offset-start),
	}
}

// OnLine returns a failure of the author's on a line, counted from 1.
func (f *File) OnLine(line int, message string) *wire.Failure {
	offset := 0
	for text := range strings.Lines(f.Text) {
		if line--; line <= 0 || offset+len(text) == len(f.Text) {
			break
		}
		offset += len(text)
	}
	return f.At(offset, message)
}

// CheckName judges a name that comes from the file's path. The remedy is for one that is too long.
func (f *File) CheckName(name, remedy string) (warnings []wire.Failure, err error) {
	if length := utf8.RuneCountInString(name); length > wire.MaxNameLength {
		return nil, &wire.Failure{Kind: wire.Faulty, File: f.Path, Message: fmt.Sprintf(
			"the path gives a name of %d characters, and the limit is %d; %s", length, wire.MaxNameLength, remedy)}
	}
	if strings.ContainsFunc(f.Path, func(r rune) bool { return r != '/' && !wire.IsNameRune(r) }) {
		warnings = append(warnings, wire.Failure{Kind: wire.Faulty, File: f.Path, Message: "the path has characters that a name cannot hold, " +
			"so it gives the name " + wire.Quote(name) + "; rename it in snake_case or kebab-case"})
	}
	return warnings, nil
}

// Unexpected names the character at the start of text, for parsers that report only its
// first byte. It gives nothing for ASCII, where they are right.
func Unexpected(text string) string {
	r, size := utf8.DecodeRuneInString(text)
	switch {
	case size < 2:
		return ""
	case unicode.IsSpace(r):
		return fmt.Sprintf("unexpected %U, which only looks like a space; retype it", r)
	case unicode.Is(unicode.Quotation_Mark, r):
		return fmt.Sprintf("unexpected character %#U; use straight quotes", r)
	}
	return fmt.Sprintf("unexpected character %#U", r)
}

// excerpt keeps the part of a long line that lies around column.
func excerpt(line string, column int) string {
	const longest = 200
	if len(line) <= longest {
		return line
	}
	start := max(0, min(column-longest/2, len(line)-longest))
	end := start + longest
	for start > 0 && !utf8.RuneStart(line[start]) {
		start--
	}
	for end < len(line) && !utf8.RuneStart(line[end]) {
		end++
	}
	part := line[start:end]
	if start > 0 {
		part = "…" + part
	}
	if end < len(line) {
		part += "…"
	}
	return part
}
