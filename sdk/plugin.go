package sdk

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/promptcell/promptcell/sdk/guest"
	"github.com/promptcell/promptcell/sdk/rules"
	"github.com/promptcell/promptcell/sdk/spell"
	"github.com/promptcell/promptcell/sdk/wire"
)

// mostCompletions is MCP's bound on one answer.
const mostCompletions = 100

// Plugin is a set of prompts that answers the exports. [Register] makes one; only code
// that runs prompts in another way, such as package sdktest, needs the type.
type Plugin struct {
	catalog wire.Catalog
	entries []entry // in the catalog's order
}

type entry struct {
	description *wire.Description
	rules       *rules.Set
	render      func(*Call, *Result) error
	complete    func(*Call, string, string) ([]string, error)
}

// NewPlugin checks the prompts' declarations.
func NewPlugin(prompts ...Prompt) (*Plugin, error) {
	p := &Plugin{wire.Catalog{Prompts: make([]wire.Description, len(prompts))}, make([]entry, len(prompts))}
	for i := range prompts {
		prompt, description := &prompts[i], &p.catalog.Prompts[i]
		if prompt.Render == nil {
			return nil, fmt.Errorf("prompt %s has no Render function", wire.Quote(prompt.Name))
		}
		*description = prompt.describe()
		set, err := rules.Compile(description)
		if err != nil {
			return nil, fmt.Errorf("prompt %s: %w", wire.Quote(prompt.Name), err)
		}
		p.entries[i] = entry{description, set, prompt.Render, prompt.Complete}
	}
	if err := p.catalog.Check(); err != nil {
		return nil, err
	}
	return p, nil
}

// Answer runs an export on an encoded [wire.Request]. It changes nothing in the plugin.
func (p *Plugin) Answer(export, input string, host guest.Host) wire.Reply {
	if export == wire.ExportDescribe {
		catalog, err := json.Marshal(&p.catalog)
		if err != nil {
			return *guest.Fail(fmt.Errorf("_meta cannot be written as JSON: %w", err), wire.Faulty)
		}
		return wire.Reply{Catalog: string(catalog)}
	}
	request, err := wire.DecodeRequest(input)
	if err != nil {
		return *guest.Fail(err, wire.Faulty)
	}
	at := slices.IndexFunc(p.entries, func(e entry) bool { return e.description.Name == request.Name })
	if at < 0 {
		return wire.Reply{Failure: p.unknownPrompt(request.Name)}
	}
	e := &p.entries[at]
	call := &Call{Config: request.Config, prompt: e.description, host: host}
	if export == wire.ExportComplete {
		return e.answerComplete(call, &request)
	}
	var failure *wire.Failure
	if call.Arguments, failure = e.rules.Apply(request.Arguments); failure != nil {
		return wire.Reply{Failure: failure}
	}
	if export == wire.ExportCheck {
		return wire.Reply{Arguments: call.Arguments}
	}
	return e.answerRender(call)
}

func (p *Plugin) unknownPrompt(name string) *wire.Failure {
	names := make([]string, len(p.entries))
	for i, e := range p.entries {
		names[i] = e.description.Name
	}
	return &wire.Failure{Message: "unknown prompt " + wire.Quote(name) + spell.Hint(name, names)}
}

func (e *entry) answerRender(call *Call) wire.Reply {
	var result Result
	if err := e.render(call, &result); err != nil {
		return *guest.Fail(err, wire.Rejected)
	}
	return wire.Reply{Description: result.Description, Messages: result.Messages, Files: result.Files}
}

func (e *entry) answerComplete(call *Call, request *wire.Request) wire.Reply {
	argument := e.description.Argument(request.Argument)
	if argument == nil {
		return wire.Reply{Failure: e.description.UnknownArgument(request.Argument)}
	}
	var values []string
	if offers := rules.Offers(argument); len(offers) > 0 || e.complete == nil {
		values = rules.Match(request.Value, offers)
	} else {
		call.Arguments = e.rules.Context(request.Arguments)
		var err error
		if values, err = e.complete(call, request.Argument, request.Value); err != nil {
			return *guest.Fail(err, wire.Rejected)
		}
	}
	return wire.Reply{Values: values[:min(len(values), mostCompletions)], Total: len(values)}
}
