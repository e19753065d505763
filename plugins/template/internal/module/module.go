// Package module is the template engine behind its exports. It loads one text prompt, and
// is from then on an ordinary plugin that serves it.
package module

import (
	"encoding/json"
	"fmt"

	"github.com/promptcell/promptcell/plugins/template/internal/imported"
	"github.com/promptcell/promptcell/plugins/template/internal/native"
	"github.com/promptcell/promptcell/sdk"
	"github.com/promptcell/promptcell/sdk/guest"
	"github.com/promptcell/promptcell/sdk/wire"
)

// Engine is a [guest.Module]. The zero value has no prompts.
type Engine struct{ plugin *sdk.Plugin }

// Answer implements [guest.Module].
func (e *Engine) Answer(export, input string, host guest.Host) wire.Reply {
	if export == wire.ExportLoad {
		return e.load(input, host)
	}
	if e.plugin == nil {
		return new(sdk.Plugin).Answer(export, input, host)
	}
	return e.plugin.Answer(export, input, host)
}

func (e *Engine) load(input string, host guest.Host) wire.Reply {
	from, err := wire.DecodeSource(input)
	var warnings []wire.Failure
	if err == nil {
		e.plugin, warnings, err = compile(&from, host)
	}
	if err != nil {
		reply := guest.Fail(err, wire.Faulty)
		if reply.Failure.File == "" {
			reply.Failure.File = from.Path
		}
		return *reply
	}
	reply := e.plugin.Answer(wire.ExportDescribe, "", host)
	reply.Warnings = warnings
	return reply
}

func compile(from *wire.Source, host guest.Host) (plugin *sdk.Plugin, warnings []wire.Failure, err error) {
	var prompts []sdk.Prompt
	switch from.Dialect {
	case wire.DialectTemplate:
		return native.Load(from, host)
	case wire.DialectMarkdown, wire.DialectSkill, wire.DialectVSCode, wire.DialectGemini:
		prompts, warnings, err = imported.Load(from)
	case wire.DialectRules:
		prompts, err = rulesOf(from.Text)
	default:
		err = fmt.Errorf("unknown dialect %s", wire.Quote(string(from.Dialect)))
	}
	if err != nil {
		return nil, nil, err
	}
	plugin, err = sdk.NewPlugin(prompts...)
	return plugin, warnings, err
}

// rulesOf makes prompts that check and complete another module's arguments.
func rulesOf(text string) ([]sdk.Prompt, error) {
	var catalog wire.Catalog
	if err := json.Unmarshal([]byte(text), &catalog); err != nil {
		return nil, fmt.Errorf("the catalog is not valid: %w", err)
	}
	prompts := make([]sdk.Prompt, len(catalog.Prompts))
	for i, d := range catalog.Prompts {
		prompts[i] = sdk.Prompt{Name: d.Name, Arguments: d.Arguments, Render: func(*sdk.Call, *sdk.Result) error {
			return &wire.Failure{Kind: wire.Faulty, Message: "only this prompt's rules are loaded"}
		}}
	}
	return prompts, nil
}
