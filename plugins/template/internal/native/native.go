// Package native makes a prompt of a Jinja template with a header.
package native

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/promptcell/promptcell/plugins/template/internal/header"
	"github.com/promptcell/promptcell/plugins/template/internal/jinja"
	"github.com/promptcell/promptcell/plugins/template/internal/source"
	"github.com/promptcell/promptcell/plugins/template/internal/transcript"
	"github.com/promptcell/promptcell/sdk"
	"github.com/promptcell/promptcell/sdk/guest"
	"github.com/promptcell/promptcell/sdk/wire"
)

// template is a loaded file. Calls do not change it.
type template struct {
	header   *header.Header
	main     *jinja.Template
	files    []string // all that it may read, sorted
	partials map[string]*jinja.Template
}

// Load compiles a template and the partials that it names. Its error is a [wire.Failure].
func Load(from *wire.Source, host guest.Host) (*sdk.Plugin, []wire.Failure, error) {
	file := source.File{Path: from.Path, Text: from.Text}
	h, err := header.Read(&file)
	if err != nil {
		return nil, nil, err
	}
	t := &template{header: h}
	var warnings []wire.Failure
	if h.Prompt.Name == "" {
		h.Prompt.Name = from.Name
		if warnings, err = file.CheckName(from.Name, "shorten the path, or set name in the header"); err != nil {
			return nil, nil, err
		}
	}
	h.Prompt.Render, h.Prompt.Complete = t.render, t.complete
	plugin, err := sdk.NewPlugin(h.Prompt)
	if err != nil {
		return nil, nil, t.locate(&file, err)
	}
	if t.main, err = jinja.Compile(file, h.Body); err != nil {
		return nil, nil, err
	}
	l := loader{template: t, host: host, warnings: slices.Concat(warnings, file.Invisible(), header.Misplaced(&file))}
	if err := l.glob(); err != nil {
		return nil, nil, err
	}
	if err := l.compilePartials(t.main); err != nil {
		return nil, nil, err
	}
	all := []*jinja.Template{t.main}
	for _, name := range slices.Sorted(maps.Keys(t.partials)) {
		all = append(all, t.partials[name])
	}
	return plugin, append(l.warnings, jinja.Undeclared(all, t.variables())...), nil
}

// locate gives a faulty declaration its line.
func (t *template) locate(file *source.File, err error) *wire.Failure {
	if failure, ok := errors.AsType[*wire.Failure](err); ok {
		if i := t.argumentIndex(failure.Argument); i >= 0 {
			return file.OnLine(t.header.Arguments[i].Line, failure.Message)
		}
	}
	return file.OnLine(t.header.Line, err.Error())
}

func (t *template) argumentIndex(name string) int {
	return slices.IndexFunc(t.header.Prompt.Arguments, func(a sdk.Argument) bool { return a.Name == name })
}

func (t *template) render(call *sdk.Call, result *sdk.Result) error {
	r := &render{template: t, call: call}
	var out transcript.Transcript
	if err := t.main.Render(r, &out); err != nil {
		return err
	}
	result.Messages, result.Files = out.Messages(), r.used
	return nil
}

// complete answers for an argument that has no enum or suggestions.
func (t *template) complete(call *sdk.Call, argument, typed string) ([]string, error) {
	declared := t.header.Arguments[t.argumentIndex(argument)]
	if declared.Lookup == "" {
		return nil, nil
	}
	others := call.Arguments
	if others == nil {
		others = map[string]string{}
	}
	input, err := json.Marshal(struct {
		Argument  string            `json:"argument"`
		Value     string            `json:"value"`
		Arguments map[string]string `json:"arguments"`
	}{argument, typed, others})
	if err != nil {
		return nil, err
	}
	answer, err := lookupText(call, declared.Lookup, string(input))
	if err != nil {
		message := "the lookup " + wire.Quote(declared.Lookup) + " failed"
		if !t.hasSecrets(call) && !t.header.Prompt.Arguments[t.argumentIndex(argument)].Sensitive {
			message += fmt.Sprint(": ", err)
		}
		return nil, t.main.OnLine(declared.Line, message)
	}
	return sdk.Match(typed, strings.FieldsFunc(answer, func(r rune) bool { return r == '\n' || r == '\r' })), nil
}

func (t *template) hasSecrets(call *sdk.Call) bool {
	return slices.ContainsFunc(t.header.Prompt.Arguments, func(a sdk.Argument) bool {
		return a.Sensitive && call.Arguments[a.Name] != ""
	})
}

// lookupText keeps a template away from the engine's own lookups, which file() stands for.
func lookupText(call *sdk.Call, name, input string) (string, error) {
	if name == wire.LookupFile || name == wire.LookupGlob {
		return "", errors.New("that name is reserved")
	}
	answer, err := call.Lookup(name, input)
	if err == nil && !utf8.ValidString(answer) {
		return "", errors.New("the answer is not UTF-8 text")
	}
	return answer, err
}
