// Package wire holds the values that cross the sandbox boundary, their encoding in
// the native calling convention, and the checks that both sides apply to them.
// Plugin authors use package sdk, which names these types too.
package wire

import (
	"maps"
	"slices"

	"github.com/promptcell/promptcell/sdk/spell"
)

// Catalog is what a module's describe export reports, as JSON.
type Catalog struct {
	Prompts []Description `json:"prompts"`
}

// Description is what clients and reviewers are told about a prompt.
type Description struct {
	Name        string   `json:"name"`
	Title       string   `json:"title,omitempty"`
	Description string   `json:"description,omitempty"`
	Version     string   `json:"version,omitempty"`
	Icons       []Icon   `json:"icons,omitempty"`
	Tags        []string `json:"tags,omitempty"`
	Deprecated  bool     `json:"deprecated,omitempty"`
	// Authors, Source and Purpose say who wrote the prompt, where it comes from and why.
	Authors []string `json:"authors,omitempty"`
	Source  string   `json:"source,omitempty"`
	Purpose string   `json:"purpose,omitempty"`
	// Scope, when set, hides the prompt from callers who do not hold it.
	Scope     string     `json:"scope,omitempty"`
	Meta      Meta       `json:"_meta,omitempty"`
	Arguments []Argument `json:"arguments,omitempty"`
}

// Meta is free-form JSON for clients. Keys under "promptcell/" and MCP's reserved
// prefixes are refused.
type Meta map[string]any

// Icon is an image that a client may show; Src is an https: or data: URI.
type Icon struct {
	Src      string   `json:"src"`
	MIMEType string   `json:"mimeType,omitempty"`
	Sizes    []string `json:"sizes,omitempty"`
	Theme    string   `json:"theme,omitempty"`
}

// Type says how an argument's text is read. The zero value is String.
type Type string

// The argument types.
const (
	String  Type = "string"
	Integer Type = "integer"
	Number  Type = "number"
	Boolean Type = "boolean"
)

// Argument is one input of a prompt, with the rules that its value must meet.
type Argument struct {
	Name        string `json:"name"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
	Required    bool   `json:"required,omitempty"`
	// Default stands in for an absent value.
	Default string `json:"default,omitempty"`
	// Enum lists the only values allowed; Suggestions lists values to offer. Both complete.
	Enum        []string `json:"enum,omitempty"`
	Suggestions []string `json:"suggestions,omitempty"`
	// Pattern is an RE2 expression that must match the whole value.
	Pattern string `json:"pattern,omitempty"`
	// MaxLength counts characters; zero means no bound.
	MaxLength int  `json:"max_length,omitempty"`
	Type      Type `json:"type,omitempty"`
	// Min and Max bound an Integer or Number, inclusively.
	Min *float64 `json:"min,omitempty"`
	Max *float64 `json:"max,omitempty"`
	// Sensitive keeps the value out of error messages, logs and audit records.
	Sensitive bool `json:"sensitive,omitempty"`
}

// HasRules reports whether the argument asks for more than presence.
func (a *Argument) HasRules() bool {
	return a.Default != "" || len(a.Enum) > 0 || a.Pattern != "" || a.MaxLength != 0 ||
		(a.Type != "" && a.Type != String) || a.Min != nil || a.Max != nil
}

// Argument returns the argument with that name, or nil.
func (d *Description) Argument(name string) *Argument {
	for i := range d.Arguments {
		if d.Arguments[i].Name == name {
			return &d.Arguments[i]
		}
	}
	return nil
}

// CheckPresence refuses unknown arguments and missing required ones.
// An empty value is an absent one.
func (d *Description) CheckPresence(values map[string]string) *Failure {
	known := 0
	var missing *Argument
	for i := range d.Arguments {
		a := &d.Arguments[i]
		value, given := values[a.Name]
		if given {
			known++
		}
		if value == "" && a.Required && a.Default == "" && missing == nil {
			missing = a
		}
	}
	if known < len(values) {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if values[name] != "" && d.Argument(name) == nil {
				return d.UnknownArgument(name)
			}
		}
	}
	if missing != nil {
		return &Failure{Argument: missing.Name, Message: "missing required argument " + Quote(missing.Name)}
	}
	return nil
}

// UnknownArgument is the failure for a name that the prompt does not declare.
func (d *Description) UnknownArgument(name string) *Failure {
	names := make([]string, len(d.Arguments))
	for i := range d.Arguments {
		names[i] = d.Arguments[i].Name
	}
	return &Failure{Argument: name, Message: "unknown argument " + Quote(name) + spell.Hint(name, names)}
}
