package text

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Error says where and why bytes are not text.
type Error struct {
	Line   int
	Reason string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Reason) }

// Decode returns a file's text with LF line ends and no byte-order mark. The file is UTF-8, or
// UTF-16 with a mark; anything else gives a *Error. Decoding the result changes nothing.
func Decode(data []byte) (string, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", &Error{1, "the text cannot be decoded; save the file as UTF-8"}
	}
	text := withLF(strings.TrimLeft(string(decoded), "\ufeff"))
	fail := func(at int, reason string) (string, error) {
		return "", &Error{1 + strings.Count(text[:at], "\n"), reason + "; save the file as UTF-8"}
	}
	if at := strings.IndexByte(text, 0); at >= 0 {
		return fail(at, "there is a zero byte, so this is binary data, UTF-32, or UTF-16 without a byte-order mark")
	}
	if at := firstInvalid(text); at >= 0 {
		return fail(at, fmt.Sprintf("the byte 0x%02X is not UTF-8, so this may be an older encoding such as Windows-1252", text[at]))
	}
	// The decoder puts U+FFFD for broken UTF-16; a file that means that character holds its bytes.
	if at := strings.IndexRune(text, utf8.RuneError); at >= 0 && !utf8.Valid(data) &&
		!bytes.Contains(data, []byte{0xFD, 0xFF}) && !bytes.Contains(data, []byte{0xFF, 0xFD}) {
		return fail(at, "the UTF-16 text is damaged or cut short")
	}
	return text, nil
}

func withLF(text string) string {
	if !strings.Contains(text, "\r") {
		return text
	}
	if !strings.Contains(text, "\n") {
		return strings.ReplaceAll(text, "\r", "\n")
	}
	var out strings.Builder
	out.Grow(len(text))
	for line := range strings.Lines(text) {
		if body, ended := strings.CutSuffix(line, "\n"); ended {
			out.WriteString(strings.TrimRight(body, "\r"))
			out.WriteByte('\n')
		} else {
			out.WriteString(line)
		}
	}
	return out.String()
}

func firstInvalid(text string) int {
	if utf8.ValidString(text) {
		return -1
	}
	for at := 0; ; {
		r, size := utf8.DecodeRuneInString(text[at:])
		if r == utf8.RuneError && size == 1 {
			return at
		}
		at += size
	}
}
