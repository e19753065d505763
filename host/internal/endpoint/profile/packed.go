package profile

import (
	"slices"
	"strings"
	"unicode"

	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/sdk/spell"
	"github.com/promptcell/promptcell/sdk/wire"
)

// Packs reports whether the client gives all of a prompt's arguments in the value of its
// main one: first name=value or name="some words" for the others, then free text.
func (p Profile) Packs(prompt *model.Prompt) bool { return p == Zed && len(prompt.Arguments) > 1 }

func mainArgument(prompt *model.Prompt) *wire.Argument {
	return &prompt.Arguments[max(0, slices.IndexFunc(prompt.Arguments, isRequired))]
}

func packedArgument(prompt *model.Prompt) wire.Argument {
	main := mainArgument(prompt)
	var usage []string
	for _, a := range prompt.Arguments {
		switch {
		case a.Name == main.Name:
		case isRequired(a):
			usage = append(usage, a.Name+"=…")
		default:
			usage = append(usage, "["+a.Name+"=…]")
		}
	}
	description := strings.Join(append(usage, main.Name), " ")
	if main.Description != "" {
		description += ": " + main.Description
	}
	return wire.Argument{Name: main.Name, Title: main.Title, Description: description, Required: isRequired(*main)}
}

// Unpack returns the arguments that a packed value holds. Arguments that were given
// one by one come back as they are.
func Unpack(prompt *model.Prompt, given map[string]string) map[string]string {
	main := mainArgument(prompt).Name
	if len(given) != 1 || given[main] == "" {
		return given
	}
	arguments, rest := leadingPairs(prompt, given[main])
	if rest != "" {
		arguments[main] = rest
	}
	return arguments
}

// UnpackCompletion turns a request to complete a packed value into one for the argument
// that is being typed. Each suggestion must be passed through repack.
func UnpackCompletion(prompt *model.Prompt, request model.CompletionRequest) (_ model.CompletionRequest, repack func(string) string) {
	typed := request.Value
	if request.Argument != mainArgument(prompt).Name {
		return request, func(value string) string { return value }
	}
	request.Arguments, request.Value = leadingPairs(prompt, typed)
	last := typed[len(strings.TrimRightFunc(typed, isNotSpace)):]
	name, start, _ := strings.Cut(last, "=")
	if _, isPair := request.Arguments[name]; !isPair || request.Value != "" {
		before := strings.TrimSuffix(typed, request.Value)
		return request, func(value string) string { return before + value }
	}
	delete(request.Arguments, name)
	request.Argument, request.Value = name, start
	return request, func(value string) string {
		if strings.ContainsFunc(value, unicode.IsSpace) {
			value = `"` + value + `"`
		}
		return strings.TrimSuffix(typed, start) + value
	}
}

func isNotSpace(r rune) bool { return !unicode.IsSpace(r) }

// leadingPairs reads pairs for as long as they name arguments, other than the main one,
// that have no value yet. The rest is left as it was typed.
func leadingPairs(prompt *model.Prompt, text string) (pairs map[string]string, rest string) {
	pairs = map[string]string{}
	for {
		name, after, found := strings.Cut(text, "=")
		if prompt.Argument(name) == nil && secretAhead(prompt, text) {
			// As free text the secret would reach the model and the audit log. This fails the call.
			pairs[name] = after
			return pairs, ""
		}
		if _, repeated := pairs[name]; !found || repeated || prompt.Argument(name) == nil || name == mainArgument(prompt).Name {
			return pairs, text
		}
		pairs[name], after = cutValue(after)
		text = strings.TrimLeftFunc(after, unicode.IsSpace)
	}
}

// secretAhead reports whether one of the pairs that text starts with names, or nearly
// names, a sensitive argument.
func secretAhead(prompt *model.Prompt, text string) bool {
	var sensitive []string
	for _, a := range prompt.Arguments {
		if a.Sensitive && a.Name != mainArgument(prompt).Name {
			sensitive = append(sensitive, a.Name)
		}
	}
	for i := 0; i < len(prompt.Arguments) && sensitive != nil; i++ {
		name, after, found := strings.Cut(text, "=")
		if !found || strings.ContainsFunc(strings.TrimSpace(name), unicode.IsSpace) {
			break
		}
		if spell.Hint(strings.TrimSpace(name), sensitive) != "" {
			return true
		}
		_, text = cutValue(after)
	}
	return false
}

func cutValue(text string) (value, rest string) {
	if quoted, ok := strings.CutPrefix(text, `"`); ok {
		if value, rest, ok = strings.Cut(quoted, `"`); ok {
			return value, rest
		}
	}
	rest = strings.TrimLeftFunc(text, isNotSpace)
	return text[:len(text)-len(rest)], rest
}
