package audit

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/promptcell/promptcell/host/internal/catalog"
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
	// isUndeclared is a value that may have been meant for a sensitive argument: its name,
	// or the prompt's, is unknown.
	isUndeclared = "undeclared"
	isTooLarge   = "too_large"
	isNotText    = "not_text"
)

// A disclosure says how much of a call may be recorded.
type disclosure struct {
	withheld []withheld
	// sensitive is set if a sensitive value, given or default, may have reached the module.
	sensitive bool
}

// disclose takes a nil entry for a call that found no prompt.
func disclose(entry *catalog.Entry, values map[string]string) (d disclosure) {
	if entry == nil {
		return disclosure{withheld: undeclared(&wire.Description{}, values)}
	}
	var size int64
	for _, value := range values {
		size += int64(len(value))
	}
	var secrets []string
	for i := range entry.Prompt.Arguments {
		if a := &entry.Prompt.Arguments[i]; a.Sensitive && values[a.Name]+a.Default != "" {
			d.sensitive = true
			secrets = append(secrets, values[a.Name], a.Default)
		}
	}
	declared := 0
	for i := range entry.Prompt.Arguments {
		name := entry.Prompt.Arguments[i].Name
		if values[name] == "" {
			continue
		}
		declared++
		if reason := reasonToWithhold(values[name], secrets, size > entry.Limits.Input); reason != "" {
			d.withheld = append(d.withheld, withheld{name, reason})
		}
	}
	if declared < len(values) {
		d.withheld = append(d.withheld, undeclared(&entry.Prompt.Description, values)...)
	}
	return d
}

func reasonToWithhold(value string, secrets []string, overLimit bool) string {
	switch {
	case overLimit:
		return isTooLarge
	case slices.ContainsFunc(secrets, func(secret string) bool { return secret != "" && strings.Contains(value, secret) }):
		return isSensitive
	case !utf8.ValidString(value):
		return isNotText
	}
	return ""
}

func undeclared(prompt *wire.Description, values map[string]string) (list []withheld) {
	const most = 32
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if values[name] != "" && prompt.Argument(name) == nil && len(list) < most {
			list = append(list, withheld{nameOnly(name), isUndeclared})
		}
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
