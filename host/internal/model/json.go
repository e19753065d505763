package model

import (
	"strconv"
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
