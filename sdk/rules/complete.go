package rules

import (
	"strings"
	"unicode"

	"github.com/promptcell/promptcell/sdk/wire"
)

// Offers returns the values that an argument's declaration offers for completion.
func Offers(a *wire.Argument) []string {
	switch {
	case len(a.Enum) > 0:
		return a.Enum
	case len(a.Suggestions) == 0 && a.Type == wire.Boolean:
		return []string{"true", "false"}
	}
	return a.Suggestions
}

// Match returns the candidates that contain typed, ignoring case, each once. Those that
// start with it come first; otherwise the order is kept.
func Match(typed string, candidates []string) []string {
	typed = fold(typed)
	var starting, containing []string
	seen := make(map[string]bool)
	for _, candidate := range candidates {
		at := strings.Index(fold(candidate), typed)
		if at < 0 || candidate == "" || seen[candidate] {
			continue
		}
		seen[candidate] = true
		if at == 0 {
			starting = append(starting, candidate)
		} else {
			containing = append(containing, candidate)
		}
	}
	return append(starting, containing...)
}

// fold goes through upper case so that letters with two lower forms, such as σ and ς, meet.
func fold(text string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, text)
}
