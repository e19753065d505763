package model

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/promptcell/promptcell/sdk/wire"
)

// Protocol is a version of MCP. Later versions compare greater.
type Protocol string

// The versions of MCP, each with what it added.
const (
	Protocol20241105 Protocol = "2024-11-05"
	Protocol20250326 Protocol = "2025-03-26" // audio
	Protocol20250618 Protocol = "2025-06-18" // titles, resource links, _meta in content; batches are gone
	Protocol20251125 Protocol = "2025-11-25" // icons
	Protocol20260728 Protocol = "2026-07-28" // result types and cache hints; sessions are gone

	NewestProtocol = Protocol20260728
)

// Encoding appends values to a buffer as the JSON of one version of MCP.
type Encoding struct {
	Protocol Protocol
	// ServerName and ServerVersion go into each result, in the versions that ask for them.
	ServerName, ServerVersion string
}

// MarshalJSON returns the prompt's entry in a prompts/list result.
func (p Prompt) MarshalJSON() ([]byte, error) {
	return Encoding{Protocol: NewestProtocol}.AppendPrompt(nil, &p)
}

// MarshalJSON returns MCP's GetPromptResult.
func (r Result) MarshalJSON() ([]byte, error) {
	return Encoding{Protocol: NewestProtocol}.AppendResult(nil, &r)
}

// MarshalJSON returns MCP's CompleteResult.
func (c Completion) MarshalJSON() ([]byte, error) {
	return Encoding{Protocol: NewestProtocol}.AppendCompletion(nil, &c)
}

// AppendPrompt appends an entry of a prompts/list result.
func (e Encoding) AppendPrompt(dst []byte, p *Prompt) ([]byte, error) {
	w := mcpWriter{jsonWriter{buf: dst}, e}
	w.prompt(p)
	return w.buf, w.err
}

// AppendList appends a ListPromptsResult. The cursor is empty on the last page.
func (e Encoding) AppendList(dst []byte, prompts []*Prompt, nextCursor string) ([]byte, error) {
	w := mcpWriter{jsonWriter{buf: dst}, e}
	w.openResult()
	w.open("prompts", '[')
	for _, p := range prompts {
		w.comma()
		w.prompt(p)
	}
	w.close(']')
	w.optional("nextCursor", nextCursor)
	if e.Protocol >= Protocol20260728 {
		w.literal("ttlMs", "0")
		w.text("cacheScope", "private")
	}
	w.closeResult(nil)
	return w.buf, w.err
}

// AppendResult appends a GetPromptResult.
func (e Encoding) AppendResult(dst []byte, r *Result) ([]byte, error) {
	w := mcpWriter{jsonWriter{buf: dst}, e}
	w.openResult()
	w.optional("description", r.Description)
	w.open("messages", '[')
	for i := range r.Messages {
		w.item()
		w.text("role", string(r.Messages[i].Role))
		w.content(&r.Messages[i].Content)
		w.close('}')
	}
	w.close(']')
	w.closeResult(r)
	return w.buf, w.err
}

// AppendCompletion appends a CompleteResult.
func (e Encoding) AppendCompletion(dst []byte, c *Completion) ([]byte, error) {
	w := mcpWriter{jsonWriter{buf: dst}, e}
	w.openResult()
	w.open("completion", '{')
	w.texts("values", c.Values)
	w.literal("total", strconv.Itoa(max(c.Total, len(c.Values))))
	w.literal("hasMore", strconv.FormatBool(c.Total > len(c.Values)))
	w.close('}')
	w.closeResult(nil)
	return w.buf, w.err
}

type mcpWriter struct {
	jsonWriter
	Encoding
}

func (w *mcpWriter) openResult() {
	w.buf = append(w.buf, '{')
	if w.Protocol >= Protocol20260728 {
		w.text("resultType", "complete")
	}
}

// closeResult ends a result with its _meta. Only a prompts/get passes a Result.
func (w *mcpWriter) closeResult(r *Result) {
	namesServer := w.Protocol >= Protocol20260728 && w.ServerName != ""
	if r != nil || namesServer {
		w.open("_meta", '{')
		if r != nil {
			w.ingredients(r)
		}
		if namesServer {
			w.open("io.modelcontextprotocol/serverInfo", '{')
			w.text("name", w.ServerName)
			w.text("version", w.ServerVersion)
			w.close('}')
		}
		w.close('}')
	}
	w.close('}')
}

func (w *mcpWriter) ingredients(r *Result) {
	if r.Prompt != nil {
		w.provenance(r.Prompt)
	}
	if len(r.Files) > 0 {
		w.value("promptcell/files", r.Files)
	}
	w.optionalTexts("promptcell/resources", r.Resources())
}

func (w *mcpWriter) provenance(p *Prompt) {
	w.optional("promptcell/digest", p.Digest)
	w.optional("promptcell/version", p.Version)
	w.optionalTexts("promptcell/authors", p.Authors)
	w.optional("promptcell/source", p.Source)
	w.optional("promptcell/purpose", p.Purpose)
	w.flag("promptcell/deprecated", p.Deprecated)
}

func (w *mcpWriter) prompt(p *Prompt) {
	w.buf = append(w.buf, '{')
	w.text("name", p.Name)
	w.labels(p.Title, p.Description.Description)
	w.icons(p.Icons)
	if len(p.Arguments) > 0 {
		w.open("arguments", '[')
		for i := range p.Arguments {
			w.argument(&p.Arguments[i])
		}
		w.close(']')
	}
	// The digest goes to every client: the oldest versions allow members that they do not name.
	w.open("_meta", '{')
	w.provenance(p)
	w.optionalTexts("promptcell/tags", p.Tags)
	w.rules(p.Arguments)
	if len(p.Meta) > 0 {
		for _, key := range slices.Sorted(maps.Keys(p.Meta)) {
			w.comma()
			w.buf = append(AppendString(w.buf, key), ':')
			w.marshal(p.Meta[key])
		}
	}
	w.close('}')
	w.close('}')
}

func (w *mcpWriter) labels(title, description string) {
	if w.Protocol >= Protocol20250618 {
		w.optional("title", title)
	}
	w.optional("description", description)
}

func (w *mcpWriter) icons(icons []wire.Icon) {
	if len(icons) > 0 && w.Protocol >= Protocol20251125 {
		w.value("icons", icons)
	}
}

func (w *mcpWriter) argument(a *wire.Argument) {
	w.item()
	w.text("name", a.Name)
	w.labels(a.Title, a.Description)
	w.literal("required", strconv.FormatBool(a.Required && a.Default == ""))
	w.close('}')
}

// rules writes what MCP's arguments have no field for, for the arguments that have any.
func (w *mcpWriter) rules(arguments []wire.Argument) {
	opened := false
	for i := range arguments {
		a := &arguments[i]
		if !a.HasRules() && len(a.Suggestions) == 0 && !a.Sensitive {
			continue
		}
		if !opened {
			w.open("promptcell/arguments", '{')
			opened = true
		}
		w.comma()
		w.buf = append(AppendString(w.buf, a.Name), ':', '{')
		w.argumentRules(a)
		w.close('}')
	}
	if opened {
		w.close('}')
	}
}

func (w *mcpWriter) argumentRules(a *wire.Argument) {
	w.optional("type", string(a.Type))
	if !a.Sensitive { // these are values of the argument
		w.optional("default", a.Default)
		w.optionalTexts("enum", a.Enum)
		w.optionalTexts("suggestions", a.Suggestions)
	}
	w.optional("pattern", a.Pattern)
	if a.MaxLength != 0 {
		w.literal("max_length", strconv.Itoa(a.MaxLength))
	}
	if a.Min != nil {
		w.value("min", a.Min)
	}
	if a.Max != nil {
		w.value("max", a.Max)
	}
	w.flag("sensitive", a.Sensitive)
}

func (w *mcpWriter) content(c *wire.Content) {
	w.open("content", '{')
	switch {
	case c.Type == wire.Audio && w.Protocol < Protocol20250326, c.Type == wire.ResourceLink && w.Protocol < Protocol20250618:
		w.text("type", string(wire.Text))
		w.text("text", StandIn(c))
	default:
		w.text("type", string(c.Type))
		w.body(c)
	}
	w.annotations(c.Annotations)
	w.meta(c.Meta)
	w.close('}')
}

func (w *mcpWriter) body(c *wire.Content) {
	switch c.Type {
	case wire.Text:
		w.text("text", c.Text)
	case wire.Image, wire.Audio:
		w.text("mimeType", c.MIMEType)
		w.binary("data", c.Data)
	case wire.Resource:
		w.resource(c)
	case wire.ResourceLink:
		w.text("uri", c.URI)
		w.text("name", c.Name)
		w.labels(c.Title, c.Description)
		w.optional("mimeType", c.MIMEType)
		if c.Size != nil {
			w.value("size", c.Size)
		}
		w.icons(c.Icons)
	}
}

func (w *mcpWriter) resource(c *wire.Content) {
	w.open("resource", '{')
	w.text("uri", c.URI)
	w.optional("mimeType", c.MIMEType)
	if c.Data != nil {
		w.binary("blob", c.Data)
	} else {
		w.text("text", c.Text)
	}
	w.meta(c.ResourceMeta)
	w.close('}')
}

func (w *mcpWriter) binary(key string, data []byte) {
	w.open(key, '"')
	w.buf = base64.StdEncoding.AppendEncode(w.buf, data)
	w.close('"')
}

func (w *mcpWriter) annotations(a *wire.Annotations) {
	if a == nil {
		return
	}
	known := *a
	if w.Protocol < Protocol20250618 {
		known.LastModified = ""
	}
	w.value("annotations", known)
}

func (w *mcpWriter) meta(meta wire.Meta) {
	if len(meta) > 0 && w.Protocol >= Protocol20250618 {
		w.value("_meta", meta)
	}
}

// StandIn returns text that tells a client of content that it cannot receive.
func StandIn(c *wire.Content) string {
	if c.Type != wire.ResourceLink {
		return fmt.Sprintf("[%s (%s, %d bytes) that this client cannot receive]", c.Type, c.MIMEType, len(c.Data))
	}
	text := c.Name + ": " + c.URI
	if c.Description != "" {
		text += "\n" + c.Description
	}
	return text
}
