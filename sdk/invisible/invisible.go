// Package invisible finds characters that a model reads and a reviewer does not see.
package invisible

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Find returns the offset of the first such character and a message, or -1. It passes over
// joiners and selectors that do their usual work in emoji and in scripts that need them.
func Find(text string) (offset int, message string) {
	for i := 0; i < len(text); {
		if b := text[i]; b-' ' < 0x7f-' ' || b == '\n' || b == '\t' || b == '\r' {
			i++
			continue
		}
		if flag := subdivisionFlag(text[i:]); flag > 0 {
			i += flag
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		if Is(r) && !isHonest(text[:i], r, text[i+size:]) {
			kind := "invisible"
			if unicode.Is(unicode.Bidi_Control, r) {
				kind = "bidirectional control"
			}
			return i, fmt.Sprintf("the %s character %U can hide text from a reviewer", kind, r)
		}
		i += size
	}
	return -1, ""
}

// Finding is the first such character on a line, which is counted from 1.
type Finding struct {
	Offset, Line int
	Message      string
}

// Lines is [Find] for each line, up to the twentieth that has such a character.
func Lines(text string) (found []Finding) {
	const most = 20
	for from, line := 0, 1; len(found) < most; {
		at, message := Find(text[from:])
		if at < 0 {
			break
		}
		line += strings.Count(text[from:from+at], "\n")
		found = append(found, Finding{from + at, line, message})
		rest := strings.IndexByte(text[from+at:], '\n')
		if rest < 0 {
			break
		}
		from += at + rest
	}
	return found
}

// Is reports whether r shows as nothing, or changes the order of the text around it.
func Is(r rune) bool {
	if r == '\t' || r == '\n' || r == '\r' || unicode.Is(unicode.Prepended_Concatenation_Mark, r) {
		return false
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp,
		unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// isHonest reports whether r does its usual work between its neighbours: choosing a
// glyph, joining emoji, or shaping a script that is written with joiners.
func isHonest(before string, r rune, after string) bool {
	const nonJoiner, joiner, textStyle, emojiStyle, keycap = 0x200c, 0x200d, 0xfe0e, 0xfe0f, 0x20e3
	previous, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	switch {
	case r == textStyle || r == emojiStyle:
		return isPictograph(previous) || next == keycap
	case unicode.Is(unicode.Variation_Selector, r):
		return unicode.In(previous, unicode.Han, unicode.Mongolian) && unicode.IsLetter(previous)
	case r == joiner && (isPictograph(previous) || previous == emojiStyle):
		return isPictograph(next)
	case r == joiner || r == nonJoiner:
		return unicode.In(previous, unicode.L, unicode.M) && (unicode.Is(unicode.Arabic, previous) ||
			(previous >= 0x0700 && previous <= 0x109f)) // Syriac to Myanmar, the Indic scripts among them
	}
	return false
}

func isPictograph(r rune) bool {
	if r < utf8.RuneSelf || r == utf8.RuneError {
		return false
	}
	// The range covers emoji newer than Go's tables.
	return unicode.IsSymbol(r) || (r >= 0x1f000 && r <= 0x1faff) || strings.ContainsRune("‼⁉ℹ〰〽", r)
}

// subdivisionFlag returns the length of the flag of England, Scotland or Wales at the start
// of text. They are the only emoji made of tag characters, which can otherwise spell anything.
func subdivisionFlag(text string) int {
	const start, end = "\U0001f3f4\U000e0067\U000e0062", "\U000e007f"
	if !strings.HasPrefix(text, start) {
		return 0
	}
	for _, region := range [...]string{"\U000e0065\U000e006e\U000e0067", "\U000e0073\U000e0063\U000e0074", "\U000e0077\U000e006c\U000e0073"} {
		if flag := start + region + end; strings.HasPrefix(text, flag) {
			return len(flag)
		}
	}
	return 0
}

// Reveal writes each such character as <U+200B>.
func Reveal(line string) string {
	var shown strings.Builder
	for _, r := range line {
		if Is(r) {
			fmt.Fprintf(&shown, "<%U>", r)
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}
