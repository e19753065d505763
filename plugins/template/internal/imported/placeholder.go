package imported

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/promptcell/promptcell/sdk"
	"github.com/promptcell/promptcell/sdk/wire"
)

const inputOpening = "${input:"

func (d *document) parse(dialect wire.Dialect) (body, []sdk.Argument) {
	text := strings.TrimSpace(d.text)
	if dialect == wire.DialectVSCode {
		if parts, arguments := cutInputs(text); len(arguments) > 0 {
			return parts, arguments
		}
	}
	placeholder := "$ARGUMENTS"
	if dialect == wire.DialectGemini {
		placeholder = "{{args}}"
	}
	parts, description := cutArguments(text, placeholder), "Text to insert into the prompt"
	if len(parts) == 1 {
		// The blank line is the file's own white space, and so goes when there is no input.
		parts, description = append(parts, part{"\n\n", inputName, whole}), "Text to add after the prompt"
	}
	return parts, []sdk.Argument{{Name: inputName, Description: cmp.Or(d.hint, description)}}
}

func cutArguments(text, placeholder string) body {
	var parts body
	for {
		before, rest, found := strings.Cut(text, placeholder)
		if !found {
			return append(parts, part{text: text, word: whole})
		}
		index := whole
		if placeholder[0] == '$' {
			index, rest = cutIndex(rest)
		}
		parts, text = append(parts, part{before, inputName, index}), rest
	}
}

// cutIndex reads a leading [N].
func cutIndex(text string) (index int, rest string) {
	inside, opened := strings.CutPrefix(text, "[")
	beyond := strings.TrimLeft(inside, "0123456789")
	rest, closed := strings.CutPrefix(beyond, "]")
	if !opened || !closed || len(beyond) == len(inside) {
		return whole, text
	}
	index, err := strconv.Atoi(inside[:len(inside)-len(beyond)])
	if err != nil {
		index = math.MaxInt
	}
	return index, rest
}

// cutInputs finds VS Code's ${input:name} and ${input:name:placeholder}.
func cutInputs(text string) (parts body, arguments []sdk.Argument) {
	// One more than the limit is enough for the catalog's check to refuse the file.
	for from := 0; len(arguments) <= wire.MaxArguments; {
		at := strings.Index(text[from:], inputOpening)
		if at < 0 {
			break
		}
		at += from
		name, placeholder, length := readInput(text[at:])
		if from = at + length; name == "" {
			continue
		}
		i := slices.IndexFunc(arguments, func(a sdk.Argument) bool { return a.Name == name })
		if i < 0 {
			i, arguments = len(arguments), append(arguments, sdk.Argument{Name: name, Required: true})
		}
		arguments[i].Description = cmp.Or(arguments[i].Description, placeholder)
		parts, text, from = append(parts, part{text[:at], name, whole}), text[from:], 0
	}
	return append(parts, part{text: text, word: whole}), arguments
}

// readInput reads the variable at the start of text. The name is empty if it has another form.
func readInput(text string) (name, placeholder string, length int) {
	inside := text[len(inputOpening):]
	end := strings.IndexAny(inside, "}\n")
	if end < 0 {
		return "", "", len(text)
	}
	name, placeholder, _ = strings.Cut(inside[:end], ":")
	if length = len(inputOpening) + end + 1; inside[end] != '}' || (&wire.Description{Name: name}).Check() != nil {
		return "", "", length
	}
	return name, strings.TrimSpace(placeholder), length
}
