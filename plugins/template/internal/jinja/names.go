package jinja

import (
	"cmp"
	"slices"
	"strings"

	"github.com/promptcell/promptcell/plugins/template/internal/source"
	"github.com/promptcell/promptcell/sdk/spell"
	"github.com/promptcell/promptcell/sdk/wire"
)

// mostNames bounds the lists in names, which are searched. A template with more gets no advice.
const mostNames = 256

// names holds the variables that a template sets and reads, each once.
type names struct {
	bound []string
	used  []mention
}

type mention struct {
	name    string
	offset  int
	guarded bool // by "is defined" or default
}

func (n *names) bind(name string) string {
	if len(n.bound) < mostNames && !slices.Contains(n.bound, name) {
		n.bound = append(n.bound, name)
	}
	return name
}

func (n *names) use(m mention) {
	if len(n.used) < mostNames && !slices.ContainsFunc(n.used, func(other mention) bool { return other.name == m.name }) {
		n.used = append(n.used, m)
	}
}

// Undeclared warns of variables that no render of these templates could find, so that a
// mistake in a rare branch shows before a user meets it. A name that is first tested with
// "is defined" or given a default is reported only if it looks like a misspelt global.
func Undeclared(templates []*Template, globals []string) (warnings []wire.Failure) {
	known := map[string]bool{"loop": true, "caller": true}
	for _, t := range templates {
		if len(t.names.bound) == mostNames {
			return nil
		}
		for _, name := range t.names.bound {
			known[name] = true
		}
	}
	for _, t := range templates {
		for _, m := range t.names.used {
			if known[m.name] || slices.Contains(globals, m.name) || len(warnings) == source.MostWarnings {
				continue
			}
			if hint := nameHint(m.name, globals); hint != "" || !m.guarded {
				hint = cmp.Or(hint, "; declare it under arguments in the header")
				warnings = append(warnings, *t.At(m.offset, "the variable "+wire.Quote(m.name)+" is not an argument and is never set"+hint))
			}
		}
	}
	return warnings
}

// nameHint also knows that a name such as due-date is read as a subtraction.
func nameHint(name string, known []string) string {
	for _, other := range known {
		if strings.Contains(other, "-") && slices.Contains(strings.Split(other, "-"), name) {
			return "; for " + other + ", write arguments[" + wire.Quote(other) + "]"
		}
	}
	return spell.Hint(name, known)
}

// filterHint is for a function, method or attribute of Python or JavaScript that is a filter here.
func filterHint(name string) string {
	switch name {
	case "enumerate":
		return "; in a loop, use loop.index or loop.index0"
	case "len":
		name = "length"
	case "str":
		name = "string"
	case "sorted":
		name = "sort"
	}
	if len(name) == 1 || filterNamed(name) == nil {
		return ""
	}
	return "; use the filter, as in value | " + name
}
