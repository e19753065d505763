package audit

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/promptcell/promptcell/host/internal/catalog"
	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/sdk/wire"
)

// Call is the record of one prompts/get, while that is under way.
type Call struct {
	trail   *Trail // nil when nothing is recorded
	request model.Request
	entry   *catalog.Entry // nil if no prompt was found
	ran     bool
	world   catalog.World
	tape    *tape // nil for a prompt without lookups
}

// Begin starts a call's record. The log stays open until Release.
func (t *Trail) Begin(request model.Request) Call {
	if t == nil {
		return Call{}
	}
	t.open.RLock()
	return Call{trail: t, request: request}
}

// Release undoes Begin.
func (c *Call) Release() {
	if c.trail != nil {
		c.trail.open.RUnlock()
	}
}

// Names notes the prompt of a request that will not be rendered. entry may be nil.
func (c *Call) Names(entry *catalog.Entry) { c.entry = entry }

// Renders notes what the call is about to run with, and returns the World to give it.
func (c *Call) Renders(entry *catalog.Entry, world catalog.World) catalog.World {
	c.entry, c.world, c.ran = entry, world, true
	if c.trail != nil && world.Lookup != nil {
		c.tape = &tape{room: entry.Limits.Input + entry.Limits.Output}
		world.Lookup = c.tape.around(world.Lookup)
	}
	return world
}

// End writes the record of the call's outcome, and returns that outcome, or a failure in
// its place if there is no record of it.
func (c *Call) End(ctx context.Context, result *model.Result, failure error) (*model.Result, error) {
	if c.trail == nil || c.trail.closed && failure != nil {
		return result, failure
	}
	if err := c.write(ctx, result, failure); err != nil {
		return nil, &model.Error{Kind: model.ErrInternal, Message: "the call could not be recorded in the audit log", Cause: &WriteError{err}}
	}
	return result, failure
}

// WriteError is why a call has no record. It holds nothing of the call.
type WriteError struct{ error }

func (e *WriteError) Unwrap() error { return e.error }

func (c *Call) write(ctx context.Context, result *model.Result, failure error) error {
	t := c.trail
	if err := t.catchUp(ctx); err != nil {
		return err
	}
	prompt, err := c.prompt()
	if err != nil {
		return err
	}
	buffer := t.buffers.Get().(*[]byte)
	// The room behind the record is for the members of the chain.
	record := slices.Grow(c.appendRecord((*buffer)[:0], prompt, result, failure), 256)
	err = t.write(ctx, record)
	if cap(record) <= 1<<20 {
		*buffer = record
		t.buffers.Put(buffer)
	}
	return err
}

func (c *Call) prompt() ([]byte, error) {
	if c.entry == nil {
		return append(appendText([]byte{'{'}, "name", nameOnly(c.request.Name)), '}'), nil
	}
	return c.trail.archived(c.entry)
}

func (c *Call) appendRecord(dst, prompt []byte, result *model.Result, failure error) []byte {
	id, d := newID(), disclose(c.entry, c.request.Arguments, !c.ran)
	var k key
	if d.sensitive {
		k = c.trail.key
	}
	var hash string
	if result != nil {
		hash = resultHash(result, k, id, dst)
	}

	dst = c.appendCaller(c.trail.appendOpening(dst, "prompts/get", id, c.trail.tenant))
	dst = append(appendKey(dst, "prompt"), prompt...)
	dst = c.appendArguments(dst, d, id)
	if c.ran {
		// A tenant may fix its prompts' clock, so this is not the record's time.
		dst = appendTime(dst, "clock", time.Unix(0, c.world.Now.UnixNano()))
		dst = append(hex.AppendEncode(append(appendKey(dst, "seed"), '"'), c.world.Seed[:]), '"')
	}
	if c.tape != nil {
		dst = c.tape.appendTo(dst, d.sensitive)
	}
	dst = appendText(dst, "outcome", model.Outcome(failure))
	if !d.sensitive && len(d.withheld) == 0 {
		dst = c.appendWords(dst, result, failure)
	}
	if result != nil {
		dst = appendResult(dst, result, hash, d.sensitive)
	}
	return dst
}

func (c *Call) appendCaller(dst []byte) []byte {
	const unknown = "unknown"
	caller, client := &c.request.Caller, &c.request.Client
	dst = appendText(dst, "user", cut(caller.User, maxLabel))
	dst = appendText(append(appendKey(dst, "client"), '{'), "name", cut(client.Name, maxLabel))
	dst = appendText(dst, "version", cut(client.Version, maxLabel))
	dst = append(appendText(dst, "protocol", cut(client.Protocol, maxLabel)), '}')
	dst = appendText(dst, "model_route", cut(cmp.Or(caller.ModelRoute, unknown), maxLabel))
	if caller.InContext == nil {
		return appendText(dst, "in_context", unknown)
	}
	return strconv.AppendBool(appendKey(dst, "in_context"), *caller.InContext)
}

func (c *Call) appendArguments(dst []byte, d disclosure, id string) []byte {
	values := c.request.Arguments
	dst = append(appendKey(dst, "arguments"), '{')
	if c.entry != nil {
		for i := range c.entry.Prompt.Arguments {
			// A declared name has nothing that JSON escapes.
			if name := c.entry.Prompt.Arguments[i].Name; values[name] != "" && !d.withholds(name) {
				dst = appendText(dst, name, values[name])
			}
		}
	}
	if dst = append(dst, '}'); len(d.withheld) > 0 {
		dst = append(appendKey(dst, "withheld"), encode(d.withheld)...)
	}
	if d.sensitive {
		dst = appendText(append(appendKey(dst, "sensitive"), '{'), "key", c.trail.keyID)
		dst = append(appendText(dst, "values", valuesHash(c.trail.key, id, d.withheld, values)), '}')
	}
	return dst
}

// appendWords adds the texts that can echo any value of the call.
func (c *Call) appendWords(dst []byte, result *model.Result, failure error) []byte {
	var log string
	if failed, ok := errors.AsType[*model.Error](failure); ok {
		// Before a prompt runs, an error may quote a name that nameOnly would cut.
		if c.ran || failed.Argument == "" && !errors.Is(failed, model.ErrUnknownPrompt) {
			dst = appendText(dst, "error", cut(failed.Message, maxText))
		}
		log = failed.Usage.Log
	} else if result != nil {
		log = result.Usage.Log
	}
	if log != "" {
		dst = appendText(dst, "log", cut(log, maxText))
	}
	return dst
}

func appendResult(dst []byte, r *model.Result, hash string, sensitive bool) []byte {
	dst = appendText(append(appendKey(dst, "result"), '{'), "hash", hash)
	dst = strconv.AppendInt(appendKey(dst, "messages"), int64(len(r.Messages)), 10)
	dst = appendList(dst, "roles", r.Messages, func(m *wire.Message) string { return string(m.Role) })
	dst = appendList(dst, "content_types", r.Messages, func(m *wire.Message) string { return string(m.Content.Type) })
	if !sensitive {
		dst = appendList(dst, "resources", r.Resources(), func(uri *string) string { return *uri })
		dst = appendList(dst, "files", r.Files, func(f *model.File) string { return f.Path })
	}
	return append(dst, '}')
}
