// Package sdk is for writing promptcell plugins in Go. Declare prompts, pass them to
// [Register] from an init function, and build with
//
//	GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -o plugin.wasm
//
// Every call starts from the state that initialisation left: what a call writes to a
// global is gone by the next. Package sdktest runs the same prompts under go test.
package sdk

import (
	"fmt"

	"github.com/promptcell/promptcell/sdk/rules"
	"github.com/promptcell/promptcell/sdk/wire"
)

// Prompt is one prompt of a plugin. Only Name and Render are required.
type Prompt struct {
	Name        string
	Title       string
	Description string
	Version     string
	Icons       []Icon
	Tags        []string
	Deprecated  bool
	// Authors, Source and Purpose say who wrote the prompt, where it comes from and why.
	Authors []string
	Source  string
	Purpose string
	// Scope, when set, hides the prompt from callers who do not hold it.
	Scope     string
	Meta      Meta
	Arguments []Argument

	// Render adds the prompt's messages to result. It runs only on arguments that meet
	// their rules. The text of an error goes to the caller, as a refusal of the arguments.
	Render func(call *Call, result *Result) error
	// Complete offers values for an argument that has no Enum or Suggestions, given what
	// was typed of it; [Match] filters a list. The call holds those of the other arguments
	// that are filled in and valid.
	Complete func(call *Call, argument, typed string) ([]string, error)
}

func (p *Prompt) describe() wire.Description {
	return wire.Description{
		Name: p.Name, Title: p.Title, Description: p.Description, Version: p.Version, Icons: p.Icons,
		Tags: p.Tags, Deprecated: p.Deprecated, Authors: p.Authors, Source: p.Source, Purpose: p.Purpose,
		Scope: p.Scope, Meta: p.Meta, Arguments: p.Arguments,
	}
}

type (
	// Argument is one input of a prompt, with the rules that its value must meet.
	Argument = wire.Argument
	// Icon is an image that a client may show.
	Icon = wire.Icon
	// Meta is free-form JSON for clients.
	Meta = wire.Meta
)

// The types of an [Argument].
const (
	String  = wire.String
	Integer = wire.Integer
	Number  = wire.Number
	Boolean = wire.Boolean
)

// Reject returns the error with which Render refuses one argument. The message continues
// `argument "name" `, as in Reject("fen", "has %d ranks, not 8", n).
func Reject(argument, format string, args ...any) error {
	return &wire.Failure{Argument: argument, Message: "argument " + wire.Quote(argument) + " " + fmt.Sprintf(format, args...)}
}

// Match returns the candidates that contain typed, ignoring case, with those that start
// with it first.
func Match(typed string, candidates []string) []string { return rules.Match(typed, candidates) }
