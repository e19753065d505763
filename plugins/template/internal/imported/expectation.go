package imported

import (
	"strings"

	"github.com/promptcell/promptcell/plugins/template/internal/source"
	"github.com/promptcell/promptcell/sdk/wire"
)

const (
	expectsCommand = " expects a command to run; nothing is run, and the text is served as written"
	expectsFile    = " expects a file to be read; nothing is read, and the text is served as written"
	expectsEditor  = " expects a value from the editor; the text is served as written"
	unreadInput    = " is not ${input:name} or ${input:name:placeholder}; the text is served as written"
)

// expectations warns, once a line, where the file's own program would have done something.
func (d *document) expectations(dialect wire.Dialect) []wire.Failure {
	var warnings []wire.Failure
	number, fence := d.line, ""
	for line := range strings.Lines(d.text) {
		var message string
		switch dialect {
		case wire.DialectGemini:
			message = geminiExpectation(line)
		case wire.DialectVSCode:
			message = vscodeExpectation(line)
		default:
			message = markdownExpectation(line, fence != "")
			fence = fenceAfter(line, fence)
		}
		if message != "" {
			if warnings = append(warnings, *d.file.OnLine(number, message)); len(warnings) == source.MostWarnings {
				break
			}
		}
		number++
	}
	return warnings
}

// span returns the quoted part of a line from opening to closing, or nothing.
func span(line, opening, closing string) string {
	_, rest, _ := strings.Cut(line, opening)
	inside, _, closed := strings.Cut(rest, closing)
	if !closed || inside == "" {
		return ""
	}
	return wire.Quote(opening + inside + closing)
}

func geminiExpectation(line string) string {
	switch {
	case strings.Contains(line, "!{"):
		return "!{…}" + expectsCommand
	case span(line, "@{", "}") != "":
		return span(line, "@{", "}") + expectsFile
	}
	return ""
}

func vscodeExpectation(line string) string {
	if at := strings.Index(line, "#file:"); at >= 0 {
		return wire.Quote(strings.Fields(line[at:])[0]) + expectsFile
	}
	if !strings.Contains(line, "${") {
		return ""
	}
	for _, variable := range [...]string{"${selection}", "${selectedText}", "${file}", "${fileBasename}", "${fileDirname}", "${fileBasenameNoExtension}"} {
		if strings.Contains(line, variable) {
			return variable + expectsEditor
		}
	}
	for at := strings.Index(line, inputOpening); at >= 0; at = strings.Index(line, inputOpening) {
		name, _, length := readInput(line[at:])
		if name == "" {
			return wire.Quote(strings.TrimSpace(line[at:at+length])) + unreadInput
		}
		line = line[at+length:]
	}
	return ""
}

func markdownExpectation(line string, inCode bool) string {
	if strings.IndexByte(line, '!') < 0 && strings.IndexByte(line, '@') < 0 {
		return ""
	}
	if !inCode && strings.TrimSpace(line) == "```!" {
		return "the ```! block" + expectsCommand
	}
	inSpan := false
	for i := range len(line) {
		startsWord := i == 0 || strings.IndexByte(" \t(:*\"'", line[i-1]) >= 0
		switch {
		case line[i] == '`':
			inSpan = !inSpan
		case !startsWord || inSpan:
		case strings.HasPrefix(line[i:], "!`") && span(line[i:], "!`", "`") != "":
			return span(line[i:], "!`", "`") + expectsCommand
		case line[i] == '@' && !inCode:
			if path := mentionedPath(line[i+1:]); path != "" {
				return wire.Quote("@"+path) + expectsFile
			}
		}
	}
	return ""
}

// mentionedPath tells @src/main.go and @$ARGUMENTS from @someone.
func mentionedPath(text string) string {
	if end := strings.IndexAny(text, " \t\n()@"); end >= 0 {
		text = text[:end]
	}
	text = strings.TrimRight(text, ".,;:!?*\"'")
	if strings.ContainsAny(text, "./") || strings.HasPrefix(text, "$") {
		return text
	}
	return ""
}

// fenceAfter returns the fence of the code block that is open after a line.
func fenceAfter(line, open string) string {
	line = strings.TrimSpace(line)
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return open
	}
	info := strings.TrimLeft(line, line[:1])
	switch {
	case open == "" && !strings.Contains(info, "`"):
		return line[:len(line)-len(info)]
	case info == "" && strings.HasPrefix(line, open):
		return ""
	}
	return open
}
