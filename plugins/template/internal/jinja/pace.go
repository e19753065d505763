package jinja

import (
	"slices"
	"strings"
)

// At every tag, the library's lexer searches the rest of the text for each of "{{", "{%"
// and "{#". That takes quadratic time in a long template that lacks one of them, so pace
// puts all three before a tag now and then, in a form that does nothing.
const (
	paceBytes = 1024
	paceTags  = 8
	// The forms start like the tag that they precede, and so strip the same white space.
	paceBeforeBlock   = ` with %}{##}{{ "" }}{% endwith %}`
	paceBeforeValue   = ` "" }}{##}{% with %}{% endwith %}`
	paceBeforeComment = ` #}{{ "" }}{% with %}{% endwith %}`
	// A required block may hold comments and nothing else, so only a long run of them is split.
	paceComments = 4 * paceTags
	// The library's tokens and tree take many times the memory of the compiled code, so a
	// long template is parsed in parts of about this many insertions.
	pacesInPart = 8
)

// paced is a template's text with those insertions, none of which holds a line break.
type paced struct {
	text  string
	ends  []int // of each insertion, in text
	added []int // bytes inserted up to there
	// cuts are some of the ends that lie outside all blocks. The text between two parses alone.
	cuts []int
}

// pace leaves at least spacing bytes between insertions, and a short text as it is.
func pace(text string, spacing int) paced {
	var p paced
	var out strings.Builder
	copied, tags, comments, depth, uncut := 0, 0, 0, 0, 0
	for at := nextTag(text, 0); at >= 0 && len(text) > paceTags*spacing; at = nextTag(text, tagEnd(text, at)) {
		outside := depth == 0
		if word := firstWord(text[at:]); strings.HasPrefix(word, "end") {
			depth--
		} else if word != "" && opensBlock(word, text[at:tagEnd(text, at)]) {
			depth++
		}
		if comments++; text[at+1] != '#' {
			comments = 0
		}
		if tags++; tags < paceTags || at-copied < spacing || (text[at+1] == '#' && comments < paceComments) {
			continue
		}
		opening, filler := text[at:at+2], paceBeforeValue
		switch opening {
		case "{%":
			filler = paceBeforeBlock
		case "{#":
			filler = paceBeforeComment
		}
		if strings.HasPrefix(text[at+2:], "-") || strings.HasPrefix(text[at+2:], "+") {
			opening = text[at : at+3]
		}
		out.WriteString(text[copied:at])
		out.WriteString(opening)
		out.WriteString(filler)
		copied, tags = at, 0
		p.ends, p.added = append(p.ends, out.Len()), append(p.added, out.Len()-at)
		if uncut++; outside && uncut >= pacesInPart {
			p.cuts, uncut = append(p.cuts, out.Len()), 0
		}
	}
	if p.text = text; copied > 0 {
		out.WriteString(text[copied:])
		p.text = out.String()
	}
	return p
}

// original turns an offset in the paced text into one in the text as written.
func (p *paced) original(offset int) int {
	if before, _ := slices.BinarySearch(p.ends, offset+1); before > 0 {
		return offset - p.added[before-1]
	}
	return offset
}

func nextTag(text string, from int) int {
	for {
		at := strings.IndexByte(text[from:], '{')
		if from += at + 1; at < 0 || from == len(text) {
			return -1
		}
		if strings.IndexByte("{%#", text[from]) >= 0 {
			return from - 1
		}
	}
}

// tagEnd returns the offset after the tag, comment or raw block that starts at start.
func tagEnd(text string, start int) int {
	if text[start+1] == '#' {
		return after(text, start+2, "#}")
	}
	end := expressionEnd(text, start)
	if text[start+1] != '%' || tagWord(text[start:end]) != "raw" {
		return end
	}
	for end < len(text) {
		end = after(text, end, "{%")
		rest := strings.TrimLeft(text[end:], "-+"+tagSpace)
		if rest, found := strings.CutPrefix(rest, "endraw"); found && strings.HasPrefix(strings.TrimLeft(rest, "-+"+tagSpace), "%}") {
			return after(text, end, "%}")
		}
	}
	return end
}

const tagSpace = " \t\n\r"

func tagWord(tag string) string { return strings.Trim(tag, "{}%-+"+tagSpace) }

func expressionEnd(text string, start int) int {
	closing, depth, quote := "}}", 0, byte(0)
	if text[start+1] == '%' {
		closing = "%}"
	}
	for i := start + 2; i < len(text); i++ {
		switch b := text[i]; {
		case quote != 0 && b == '\\':
			i++
		case quote != 0:
			if b == quote {
				quote = 0
			}
		case depth == 0 && strings.HasPrefix(text[i:], closing):
			return i + len(closing)
		case b == '"' || b == '\'':
			quote = b
		case b == '(' || b == '[' || b == '{':
			depth++
		case b == ')' || b == ']' || b == '}':
			depth--
		}
	}
	return len(text)
}

func after(text string, from int, mark string) int {
	if at := strings.Index(text[from:], mark); at >= 0 {
		return from + at + len(mark)
	}
	return len(text)
}
