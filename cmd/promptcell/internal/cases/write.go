package cases

import (
	"fmt"
	"strconv"
	"strings"
)

// tomlString writes text so that it reads as it will be shown, line by line, and so that an
// editor which trims lines or changes their ends cannot change it.
func tomlString(text string) string {
	if !strings.Contains(text, "\n") {
		return tomlLine(text)
	}
	trimmable := strings.Contains(text, " \n") || strings.Contains(text, "\t\n")
	if !trimmable && !strings.Contains(text, "'''") && !strings.ContainsFunc(text, needsEscape) {
		return "'''\n" + text + "'''"
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = escape(line)
		if trimmed, found := strings.CutSuffix(lines[i], " "); found {
			lines[i] = trimmed + `\u0020`
		}
	}
	return "\"\"\"\n" + strings.Join(lines, "\n") + `"""`
}

func needsEscape(r rune) bool { return r != '\n' && r != '\t' && !strconv.IsPrint(r) }

func tomlLine(text string) string {
	if strings.ContainsAny(text, `"\`) && !strings.ContainsAny(text, "'\n") && !strings.ContainsFunc(text, needsEscape) {
		return "'" + text + "'"
	}
	return `"` + escape(text) + `"`
}

func escape(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch short := strings.IndexRune("\"\\\n\r\t", r); {
		case short >= 0:
			out.WriteString(`\` + `"\nrt`[short:short+1])
		case !needsEscape(r):
			out.WriteRune(r)
		case r <= 0xffff:
			fmt.Fprintf(&out, `\u%04X`, r)
		default:
			fmt.Fprintf(&out, `\U%08X`, r)
		}
	}
	return out.String()
}

func tomlArray[T any](items []T, write func(T) string) string {
	written := make([]string, len(items))
	for i, item := range items {
		written[i] = write(item)
	}
	if line := strings.Join(written, ", "); len(line) <= 80 {
		return "[" + line + "]"
	}
	return "[\n  " + strings.Join(written, ",\n  ") + ",\n]"
}

func statements(m message, write func(string) string) []string {
	var lines []string
	for field, key := range messageKeys() {
		if m.states(field) {
			lines = append(lines, key+" = "+write(m[field]))
		}
	}
	return lines
}

func inlineMessage(m message) string {
	return "{ " + strings.Join(statements(m, tomlLine), ", ") + " }"
}
