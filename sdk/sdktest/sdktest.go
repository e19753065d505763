// Package sdktest runs a prompt under plain go test, with the argument rules, the encoding
// and the result checks that it meets in the sandbox. It sets no limits, and it does not
// undo what a call writes to globals.
package sdktest

import (
	"fmt"
	"strings"
	"time"

	"github.com/promptcell/promptcell/sdk"
	"github.com/promptcell/promptcell/sdk/guest"
	"github.com/promptcell/promptcell/sdk/wire"
)

// Arguments are the values of a call, by name.
type Arguments = map[string]string

// Failure is the type of every error from this package; get it with [errors.As].
type Failure = wire.Failure

// The kinds of [Failure].
const (
	Rejected = wire.Rejected // the arguments will not do
	Faulty   = wire.Faulty   // a declaration or the result is invalid
	Panicked = wire.Panicked // Failure.Stack says where
)

// Host stands in for the server. The zero value is ready to use.
type Host struct {
	// Now is the call's time. The default is the start of 2025, UTC.
	Now time.Time
	// Seed determines the numbers from [sdk.Call.Rand].
	Seed [32]byte
	// Config holds the prompt's configured values.
	Config map[string]string
	// Lookups holds the lookups that are granted.
	Lookups map[string]func(input string) (string, error)
}

// Render renders a prompt on the zero [Host].
func Render(prompt sdk.Prompt, arguments Arguments) (sdk.Result, error) {
	return Host{}.Render(prompt, arguments)
}

// Complete completes an argument on the zero [Host].
func Complete(prompt sdk.Prompt, argument, typed string, others Arguments) ([]string, error) {
	return Host{}.Complete(prompt, argument, typed, others)
}

// Render renders a prompt.
func (h Host) Render(prompt sdk.Prompt, arguments Arguments) (sdk.Result, error) {
	reply, err := h.call(prompt, wire.ExportRender, wire.Request{Arguments: arguments})
	return sdk.Result{Description: reply.Description, Messages: reply.Messages, Files: reply.Files}, err
}

// Complete returns the values offered for an argument, given what was typed of it and
// the other arguments.
func (h Host) Complete(prompt sdk.Prompt, argument, typed string, others Arguments) ([]string, error) {
	reply, err := h.call(prompt, wire.ExportComplete, wire.Request{Argument: argument, Value: typed, Arguments: others})
	return reply.Values, err
}

func (h Host) call(prompt sdk.Prompt, export string, request wire.Request) (wire.Reply, error) {
	plugin, err := sdk.NewPlugin(prompt)
	if err != nil {
		return wire.Reply{}, guest.Fail(err, Faulty).Failure
	}
	if _, err := h.exchange(plugin, wire.ExportDescribe, ""); err != nil {
		return wire.Reply{}, err
	}
	request.Name, request.Config = prompt.Name, h.Config
	var input strings.Builder
	request.Encode(&input)
	return h.exchange(plugin, export, input.String())
}

func (h Host) exchange(plugin *sdk.Plugin, export, input string) (wire.Reply, error) {
	var output strings.Builder
	reply := guest.Answer(module{plugin}, export, input, fake{h})
	guest.Write(&output, &reply)
	reply, err := wire.DecodeReply(output.String())
	if err == nil {
		err = reply.Check()
	}
	if err != nil {
		reply = *guest.Fail(fmt.Errorf("invalid result: %w", err), Faulty)
	}
	if reply.Failure != nil {
		return wire.Reply{}, reply.Failure
	}
	return reply, nil
}

type module struct{ *sdk.Plugin }

func (module) Warm() {}

type fake struct{ host Host }

func (f fake) Now() time.Time {
	if f.host.Now.IsZero() {
		return time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	return f.host.Now.UTC()
}

func (f fake) Seed() [32]byte { return f.host.Seed }

func (f fake) Lookup(name, input string) (string, error) {
	lookup := f.host.Lookups[name]
	if lookup == nil {
		return "", fmt.Errorf("the lookup %s is not granted to this prompt", wire.Quote(name))
	}
	return lookup(input)
}
