package audit

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/promptcell/promptcell/host/internal/catalog"
	"github.com/promptcell/promptcell/sdk/spell"
	"github.com/promptcell/promptcell/sdk/wire"
)

// withheld is an argument whose value a record does not hold.
type withheld struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// The reasons to withhold a value.
const (
	// isSensitive is also for a value that contains a sensitive one.
	isSensitive = "sensitive"
	// isUndeclared is a value that may have been meant for a sensitive argument, since its
	// name or the prompt's is unknown, or one that contains such a value.
	isUndeclared = "undeclared"
	// isRefused is any value of a call that is too wrong to tell where its secrets are.
	isRefused  = "refused"
	isTooLarge = "too_large"
	isNotText  = "not_text"
)

// maxUndeclared bounds the unknown names in a record, and the search for their values.
const maxUndeclared = 32

// A disclosure says how much of a call may be recorded.
type disclosure struct {
	withheld []withheld
	// sensitive is set if a sensitive value, given or default, may have reached the module.
	sensitive bool
}

// disclose takes a nil entry for a call that found no prompt. A malformed request may have
// held more than values does, such as a secret that was sent as a number.
func disclose(entry *catalog.Entry, values map[string]string, malformed bool) (d disclosure) {
	if entry == nil {
		prompt := &wire.Description{}
		return disclosure{withheld: listUndeclared(prompt, undeclared(prompt, values))}
	}
	prompt := &entry.Prompt.Description
	var size int64
	for _, value := range values {
		size += int64(len(value))
	}
	s, declared := screen{overLimit: size > entry.Limits.Input}, 0
	for i := range prompt.Arguments {
		a := &prompt.Arguments[i]
		if values[a.Name] != "" {
			declared++
		}
		if a.Sensitive && values[a.Name]+a.Default != "" {
			d.sensitive = true
			s.sensitive = append(s.sensitive, values[a.Name], a.Default)
		}
	}
	var unknown []string
	if declared < len(values) {
		unknown = undeclared(prompt, values)
	}
	for _, name := range unknown {
		s.undeclared = append(s.undeclared, values[name])
	}
	s.refused = len(unknown) > maxUndeclared || (malformed || len(unknown) > 0) && takesSecrets(prompt)
	for i := range prompt.Arguments {
		a := &prompt.Arguments[i]
		if reason := s.reasonToWithhold(a, values[a.Name]); reason != "" {
			d.withheld = append(d.withheld, withheld{a.Name, reason})
		}
	}
	d.withheld = append(d.withheld, listUndeclared(prompt, unknown)...)
	return d
}

func takesSecrets(prompt *wire.Description) bool {
	return slices.ContainsFunc(prompt.Arguments, func(a wire.Argument) bool { return a.Sensitive })
}

// A screen holds what a call's declared values are tested against.
type screen struct {
	overLimit, refused    bool
	sensitive, undeclared []string
}

func (s *screen) reasonToWithhold(a *wire.Argument, value string) string {
	switch {
	case value == "":
		return ""
	case s.overLimit:
		return isTooLarge
	case a.Sensitive || containsAny(value, s.sensitive):
		return isSensitive
	case s.refused:
		return isRefused
	case containsAny(value, s.undeclared):
		return isUndeclared
	case !utf8.ValidString(value):
		return isNotText
	}
	return ""
}

// containsAny passes over the space around a secret, which a file or a paste adds.
func containsAny(value string, secrets []string) bool {
	return slices.ContainsFunc(secrets, func(secret string) bool {
		secret = strings.TrimSpace(secret)
		return secret != "" && strings.Contains(value, secret)
	})
}

// undeclared returns, sorted, the names with a value that the prompt does not have.
func undeclared(prompt *wire.Description, values map[string]string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(values)), func(name string) bool {
		return values[name] == "" || prompt.Argument(name) != nil
	})
}

// listUndeclared leaves out a name that could be a secret in the wrong place: one that is
// sent to a prompt which takes secrets, and is no misspelling of any of its arguments.
func listUndeclared(prompt *wire.Description, names []string) (list []withheld) {
	var declared []string
	if len(names) > 0 && takesSecrets(prompt) {
		for _, a := range prompt.Arguments {
			declared = append(declared, a.Name)
		}
	}
	for _, name := range names[:min(len(names), maxUndeclared)] {
		if name = nameOnly(name); declared != nil && spell.Hint(name, declared) == "" {
			name = "…"
		}
		list = append(list, withheld{name, isUndeclared})
	}
	return list
}

// nameOnly cuts a caller's text where it stops being a name, as in "token=1234".
func nameOnly(text string) string {
	if end := strings.IndexFunc(text, func(r rune) bool { return !wire.IsNameRune(r) }); end >= 0 {
		text = text[:end] + "…"
	}
	return cut(text, wire.MaxNameLength)
}

func (d disclosure) withholds(name string) bool {
	return slices.ContainsFunc(d.withheld, func(w withheld) bool { return w.Name == name })
}
