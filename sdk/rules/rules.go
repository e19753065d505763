// Package rules applies the rules that a prompt declares for its arguments. Go plugins,
// templates and plugins in other languages all get theirs from here, inside the sandbox.
package rules

import (
	"fmt"
	"maps"

	"github.com/promptcell/promptcell/sdk/wire"
)

// Set holds the rules of one prompt.
type Set struct {
	prompt *wire.Description
	rules  []rule
}

// Compile checks that a prompt's rules make sense. It keeps prompt, which must not change.
// Its error is a [wire.Failure] that names the argument.
func Compile(prompt *wire.Description) (*Set, error) {
	s := &Set{prompt: prompt, rules: make([]rule, len(prompt.Arguments))}
	for i := range s.rules {
		r := &s.rules[i]
		r.Argument = &prompt.Arguments[i]
		if err := r.compile(); err != nil {
			return nil, &wire.Failure{
				Kind: wire.Faulty, Argument: r.Name, Message: fmt.Sprintf("argument %s: %v", wire.Quote(r.Name), err),
			}
		}
	}
	return s, nil
}

// Apply checks the values of a call. It changes values, and returns it: empty values are
// removed, defaults filled in, and integers and booleans put in their plain form.
func (s *Set) Apply(values map[string]string) (map[string]string, *wire.Failure) {
	if failure := s.prompt.CheckPresence(values); failure != nil {
		return nil, failure
	}
	return s.settle(values, true)
}

// Context is Apply for a form that is still being filled in: a value that is unknown or
// breaks a rule counts as absent, and none is required.
func (s *Set) Context(values map[string]string) map[string]string {
	maps.DeleteFunc(values, func(name, _ string) bool { return s.prompt.Argument(name) == nil })
	values, _ = s.settle(values, false)
	return values
}

func (s *Set) settle(values map[string]string, strict bool) (map[string]string, *wire.Failure) {
	kept := 0
	for i := range s.rules {
		r := &s.rules[i]
		given := values[r.Name]
		value := r.fallback
		if given != "" {
			plain, need := r.admit(given)
			if need == "" {
				value = plain
			} else if strict {
				return nil, &wire.Failure{Argument: r.Name, Message: "argument " + wire.Quote(r.Name) + " " + need}
			}
		}
		if value != "" {
			kept++
		}
		if value != given {
			if values == nil {
				values = map[string]string{}
			}
			values[r.Name] = value
		}
	}
	if kept < len(values) {
		maps.DeleteFunc(values, func(_, value string) bool { return value == "" })
	}
	return values, nil
}
