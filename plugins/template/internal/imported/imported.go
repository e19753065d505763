// Package imported reads the prompt files of other programs. Their text is not Jinja:
// only placeholders are replaced, once, and nothing is run or read on a file's behalf.
package imported

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/promptcell/promptcell/plugins/template/internal/header"
	"github.com/promptcell/promptcell/plugins/template/internal/source"
	"github.com/promptcell/promptcell/plugins/template/internal/transcript"
	"github.com/promptcell/promptcell/sdk"
	"github.com/promptcell/promptcell/sdk/wire"
)

// inputName is the one argument of a file that declares none.
const inputName = "input"

// document is a file of any of the dialects, taken apart.
type document struct {
	file                     *source.File
	title, description, hint string
	text                     string
	line                     int // of the file, on which text starts
}

// Load returns the prompt in a source, or none for a TOML file that is something else.
// Its error is a [wire.Failure].
func Load(from *wire.Source) ([]sdk.Prompt, []wire.Failure, error) {
	file := &source.File{Path: from.Path, Text: from.Text}
	var doc *document
	var warnings []wire.Failure
	var err error
	if from.Dialect == wire.DialectGemini {
		doc, warnings, err = readGemini(file)
	} else {
		doc, warnings = readMarkdown(file)
	}
	if doc == nil {
		return nil, warnings, err
	}
	advice, err := file.CheckName(from.Name, "shorten the path, or serve a folder further down")
	if err != nil {
		return nil, nil, err
	}
	if strings.TrimSpace(doc.text) == "" {
		warnings = append(warnings, *file.OnLine(doc.line, "the prompt has no text"))
	}
	warnings = slices.Concat(advice, warnings, doc.expectations(from.Dialect))
	body, arguments := doc.parse(from.Dialect)
	return []sdk.Prompt{{
		Name: from.Name, Title: doc.title, Description: cmp.Or(doc.description, summary(doc.text)),
		Arguments: arguments, Render: body.render,
	}}, warnings, nil
}

func readMarkdown(file *source.File) (*document, []wire.Failure) {
	doc, warnings := &document{file: file, text: file.Text, line: 1}, file.Invisible()
	block := header.Split(file.Text)
	if block.Fence == header.YAML && !block.Closed {
		if _, isHeader := header.ReadLoose(strings.TrimLeft(file.Text, "- \t\n")); isHeader {
			warnings = append(warnings, *file.OnLine(block.Line, "the header has no closing --- line, so it is served as text"))
		}
	}
	if block.Fence == header.TOML && block.Closed {
		warnings = append(warnings, *file.OnLine(block.Line, "a +++ header is served as text; if this is a template, end its name in .md.j2"))
	}
	if keys, isHeader := header.ReadLoose(block.Text); block.Fence == header.YAML && block.Closed && isHeader {
		doc.title, doc.description, doc.hint = keys.Get("name"), keys.Get("description"), keys.Get("argument-hint")
		doc.text, doc.line = file.Text[block.Body:], 1+strings.Count(file.Text[:block.Body], "\n")
	}
	return doc, warnings
}

// summary is the first line of text, less the marks of a heading. A comment above it is not text.
func summary(text string) string {
	const longest = 1000
	for strings.HasPrefix(strings.TrimSpace(text), "<!--") {
		_, text, _ = strings.Cut(text, "-->")
	}
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(strings.TrimLeft(strings.TrimSpace(line), "#")); strings.Trim(line, "-") == "" {
			continue
		}
		if len(line) > longest {
			return strings.TrimRightFunc(strings.ToValidUTF8(line[:longest], ""), unicode.IsSpace) + "…"
		}
		return line
	}
	return ""
}

// body is a text cut at its placeholders.
type body []part

// part is some of the file's text, and the placeholder after it.
type part struct {
	text     string
	argument string // empty after the last text
	word     int    // of the argument, or whole
}

const whole = -1

func (b body) render(call *sdk.Call, result *sdk.Result) error {
	var out transcript.Transcript
	words := b.words(call.Arguments[inputName])
	for _, p := range b {
		out.Write(p.text, transcript.OwnEdges(p.text))
		if p.word == whole {
			out.Write(call.Arguments[p.argument], transcript.Edges{})
		} else if p.word < len(words) {
			out.Write(words[p.word], transcript.Edges{})
		}
	}
	result.Messages = out.Messages()
	return nil
}

// words splits off as many words as the placeholders ask for.
func (b body) words(input string) (words []string) {
	last := slices.MaxFunc(b, func(p, q part) int { return cmp.Compare(p.word, q.word) }).word
	if last == whole {
		return nil
	}
	for word := range strings.FieldsSeq(input) {
		if words = append(words, word); len(words) > last {
			break
		}
	}
	return words
}
