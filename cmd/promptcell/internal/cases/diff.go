package cases

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

// These bound what one complaint prints.
const (
	mostLines   = 60
	longestLine = 160
)

// transcript indents text, so that no text can pass for the start of a message.
func transcript(messages []message) []string {
	var lines []string
	for _, m := range messages {
		heading := m[roleField]
		for field := typeField; field < textField; field++ {
			if m.states(field) {
				heading += " " + messageKeys()[field] + "=" + m[field]
			}
		}
		lines = append(lines, "["+heading+"]")
		if m[textField] != "" {
			for line := range strings.SplitSeq(m[textField], "\n") {
				lines = append(lines, "  "+line)
			}
		}
	}
	return lines
}

func quoted(values []string) []string {
	lines := make([]string, len(values))
	for i, value := range values {
		lines[i] = strconv.Quote(value)
	}
	return lines
}

func (r *result) preview() string {
	lines := append(transcript(r.messages), quoted(r.values)...)
	if len(lines) == 0 {
		return "  (nothing)"
	}
	for i := range lines[:min(len(lines), mostLines)] {
		lines[i] = "  " + window([]rune(lines[i]), 0)
	}
	return shorten(lines)
}

// difference is a unified diff in which what the eye would miss is spelt out.
func difference(want, got []string) string {
	unified := diff.Diff("expected", []byte(strings.Join(append(want, ""), "\n")), "got", []byte(strings.Join(append(got, ""), "\n")))
	lines := strings.Split(strings.TrimSuffix(string(unified), "\n"), "\n")
	const headings = 4 // three for the files, and the first hunk's
	lines = lines[min(headings, len(lines)):]
	focus := map[int]int{}
	for i := range lines {
		// A run of removed lines is followed by the added lines that take their places.
		if i > 0 && lines[i][0] == '+' && lines[i-1][0] == '-' {
			first := i
			for first > 0 && lines[first-1][0] == '-' {
				first--
			}
			for old, now := first, i; old < i && now < len(lines) && lines[now][0] == '+'; old, now = old+1, now+1 {
				focus[old] = sharedRunes(lines[old][1:], lines[now][1:])
				focus[now] = focus[old]
			}
		}
	}
	for i, line := range lines[:min(len(lines), mostLines)] {
		switch mark, text := line[:1], line[1:]; mark {
		case "@":
			lines[i] = "  ⋮"
		case " ":
			lines[i] = "  " + window([]rune(text), 0)
		default:
			lines[i] = mark + " " + reveal(window([]rune(text), focus[i]))
		}
	}
	return "--- expected\n+++ got\n" + shorten(lines)
}

func sharedRunes(a, b string) int {
	shared := 0
	for shared < min(len(a), len(b)) && a[shared] == b[shared] {
		shared++
	}
	return len([]rune(a[:shared]))
}

// window cuts a long line to the part around focus.
func window(line []rune, focus int) string {
	start := max(0, min(focus-longestLine/4, len(line)-longestLine))
	end := min(len(line), start+longestLine)
	text := string(line[start:end])
	if start > 0 {
		text = "  …" + text
	}
	if end < len(line) {
		text += "…"
	}
	return text
}

// reveal marks spaces at the end of a line, and escapes tabs and characters that do not show.
func reveal(line string) string {
	body, indented := strings.CutPrefix(line, "  ")
	var out strings.Builder
	if indented {
		out.WriteString("  ")
	}
	kept := strings.TrimRight(body, " ")
	for _, r := range kept {
		if strconv.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String() + strings.Repeat("·", len(body)-len(kept))
}

func shorten(lines []string) string {
	if len(lines) > mostLines {
		lines = append(lines[:mostLines], fmt.Sprintf("  (%d more lines)", len(lines)-mostLines))
	}
	return strings.Join(lines, "\n")
}
