package catalog

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/internal/text"
	"github.com/promptcell/promptcell/sandbox"
	"github.com/promptcell/promptcell/sdk/wire"
)

// MaxCompletions is the most values that MCP allows in one answer.
const MaxCompletions = 100

// World is all that a call gets from outside, besides its arguments. The same entry,
// arguments and World give the same result.
type World struct {
	Now  time.Time
	Seed [32]byte
	// Lookup is asked only for the lookups that the prompt was granted. Its error's text
	// reaches the module.
	Lookup func(ctx context.Context, name string, input []byte) ([]byte, error)
}

// Render runs the prompt and checks its messages. Errors are *model.Error, or ctx's.
func (e *Entry) Render(ctx context.Context, arguments map[string]string, world World) (*model.Result, error) {
	c := e.newCall(world)
	request := wire.Request{Name: e.Prompt.Name, Arguments: arguments, Config: e.Prompt.Config}
	if err := c.checkInput(&request); err != nil {
		return nil, err
	}
	if failure := e.Prompt.CheckPresence(arguments); failure != nil {
		return nil, c.refusal(failure)
	}
	if err := c.applyRules(ctx, &request); err != nil {
		return nil, err
	}
	reply, err := c.run(ctx, e.unit.module, wire.ExportRender, &request)
	if err != nil {
		return nil, err
	}
	return &model.Result{
		Prompt: e.Prompt, Description: reply.Description, Messages: reply.Messages,
		Files: e.filesNamed(reply.Files), Usage: c.usage,
	}, nil
}

// applyRules does for an Extism plugin what the SDK does inside every other module.
func (c *call) applyRules(ctx context.Context, request *wire.Request) error {
	if !c.unit.isExtism() || !slices.ContainsFunc(c.Prompt.Arguments, func(a wire.Argument) bool { return a.HasRules() }) {
		return nil
	}
	reply, err := c.run(ctx, c.unit.rules, wire.ExportCheck, request)
	request.Arguments = reply.Arguments
	return err
}

func (e *Entry) filesNamed(paths []string) []model.File {
	var files []model.File
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if i, found := slices.BinarySearchFunc(e.Prompt.Files, path, func(f model.File, path string) int {
			return strings.Compare(f.Path, path)
		}); found {
			files = append(files, e.Prompt.Files[i])
		}
	}
	return files
}

// Complete suggests values for one argument.
func (e *Entry) Complete(ctx context.Context, asked model.CompletionRequest, world World) (*model.Completion, error) {
	c := e.newCall(world)
	request := wire.Request{
		Name: e.Prompt.Name, Argument: asked.Argument, Value: asked.Value,
		Arguments: asked.Arguments, Config: e.Prompt.Config,
	}
	if err := c.checkInput(&request); err != nil {
		return nil, err
	}
	argument := e.Prompt.Argument(asked.Argument)
	if argument == nil {
		return nil, c.refusal(e.Prompt.UnknownArgument(asked.Argument))
	}
	module := e.unit.module
	if e.unit.isExtism() && len(argument.Enum)+len(argument.Suggestions) > 0 {
		module = e.unit.rules
	}
	if !module.HasExport(wire.ExportComplete) {
		return &model.Completion{}, nil
	}
	reply, err := c.run(ctx, module, wire.ExportComplete, &request)
	if err != nil {
		return nil, err
	}
	values := reply.Values
	return &model.Completion{Values: values[:min(len(values), MaxCompletions)], Total: max(reply.Total, len(values))}, nil
}

// A call is one request's passage through one or two modules.
type call struct {
	*Entry
	world World
	usage model.Usage
}

func (e *Entry) newCall(world World) call {
	return call{Entry: e, world: world, usage: model.Usage{TimeLimit: e.Limits.Time, MemoryLimit: e.Limits.Memory}}
}

func (c *call) checkInput(request *wire.Request) error {
	size := int64(len(request.Value))
	for _, value := range request.Arguments {
		size += int64(len(value))
	}
	if size > c.Limits.Input {
		return c.fail(model.ErrInputLimit, fmt.Sprintf("the arguments take %d bytes, over the input limit of %s", size, model.Size(c.Limits.Input)))
	}
	for name, value := range request.Arguments {
		if !utf8.ValidString(value) {
			return c.refusal(notText(name))
		}
	}
	if !utf8.ValidString(request.Value) {
		return c.refusal(notText(request.Argument))
	}
	return nil
}

func notText(argument string) *wire.Failure {
	return &wire.Failure{Argument: argument, Message: "argument " + wire.Quote(argument) + " is not valid UTF-8 text"}
}

// run calls one export and returns its checked reply.
func (c *call) run(ctx context.Context, module *sandbox.Module, export string, request *wire.Request) (wire.Reply, error) {
	extism := module.Convention() == sandbox.Extism
	request.Arguments = c.declaredOnly(request.Arguments, extism)
	input := borrowBuffer()
	defer returnBuffer(input)
	if extism {
		encodeExtism(input, export, request)
	} else {
		request.Encode(input)
	}
	result, err := module.Call(ctx, c.sandboxCall(module, export, input.Bytes()))
	c.count(module, result)
	if err != nil {
		return wire.Reply{}, c.explain(ctx, err)
	}
	var reply wire.Reply
	if extism {
		reply, err = decodeExtism(export, ownedString(result.Output))
	} else {
		reply, err = wire.DecodeReply(ownedString(result.Output))
	}
	if err == nil {
		err = reply.Check()
	}
	switch {
	case err != nil:
		return wire.Reply{}, c.fail(model.ErrInvalidResult, "invalid result: "+text.Line(err.Error()))
	case reply.Failure != nil:
		return wire.Reply{}, c.refusal(reply.Failure)
	}
	return reply, nil
}

// declaredOnly leaves out empty and unknown arguments, so that they cannot take a module's
// memory. It copies only when it must.
func (c *call) declaredOnly(given map[string]string, fillDefaults bool) map[string]string {
	usable := 0
	for i := range c.Prompt.Arguments {
		if given[c.Prompt.Arguments[i].Name] != "" {
			usable++
		}
	}
	if usable == len(given) && !fillDefaults {
		return given
	}
	kept := make(map[string]string, usable)
	for _, a := range c.Prompt.Arguments {
		if value := given[a.Name]; value != "" {
			kept[a.Name] = value
		} else if fillDefaults && a.Default != "" {
			kept[a.Name] = a.Default
		}
	}
	return kept
}

func (c *call) sandboxCall(module *sandbox.Module, export string, input []byte) sandbox.Call {
	limits := sandbox.Limits{
		// Checking the rules and rendering share one time limit. Zero would mean the default.
		Time:   max(c.Limits.Time-c.usage.Time, 1),
		Memory: c.Limits.Memory, Output: c.Limits.Output, Log: c.Limits.Log,
		// The limit is on the values, which checkInput has counted, and not on their framing.
		Input: max(c.Limits.Input, int64(len(input))),
	}
	if module == c.unit.rules {
		// Limits that suit a small plugin are not meant for the engine beside it.
		limits.Memory = max(limits.Memory, sandbox.DefaultLimits().Memory)
		limits.Output = max(limits.Output, sandbox.DefaultLimits().Output) + limits.Input
	}
	call := sandbox.Call{
		Export: export, Input: input, Limits: limits,
		Now: c.world.Now, Seed: c.world.Seed, Config: c.Prompt.Config, Local: c.answerLocally,
	}
	if len(c.Prompt.Lookups) > 0 {
		call.Lookup = c.world.Lookup
	}
	return call
}

// answerLocally serves the engine's files, and stops the lookups that were not granted.
func (e *Entry) answerLocally(name string, input []byte) (answer []byte, handled bool, err error) {
	if slices.Contains(e.Prompt.Lookups, name) {
		return nil, false, nil
	}
	if answer, handled, err = e.unit.reach.answer(name, input); handled {
		return answer, true, err
	}
	return nil, true, fmt.Errorf("the lookup %s is not granted to this prompt", wire.Quote(name))
}

func (c *call) count(module *sandbox.Module, result sandbox.Result) {
	c.usage.Time += result.Elapsed
	if module != c.unit.rules {
		c.usage.Memory = result.Memory
	}
	if len(result.Log) > 0 {
		c.usage.Log += text.Printable(string(result.Log))
	}
	if result.LogCut {
		c.usage.Log += "\n[cut at the log limit of " + model.Size(c.Limits.Log) + "]\n"
	}
}
