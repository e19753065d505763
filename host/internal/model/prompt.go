// Package model holds the values that the parts of the host pass to each other,
// and their form as MCP JSON. Package host exports them under the same names.
package model

import (
	"slices"
	"time"

	"github.com/promptcell/promptcell/sdk/wire"
)

// Prompt is an entry of a catalog. It is shared: do not change it.
type Prompt struct {
	wire.Description
	// Path is the prompt's file, below the root, with "/" between names.
	Path    string
	Dialect wire.Dialect
	// Digest covers everything that determines the output, as "sha256:" and hex.
	Digest string
	// ContentDigest covers the same, less the engine: it survives an upgrade of promptcell.
	ContentDigest string
	// SourceDigest covers the prompt's file alone.
	SourceDigest string
	// EngineDigest names the template engine, when it takes part in a call.
	EngineDigest string
	// Files are the other files that the prompt can read, by path.
	Files []File
	// Config and Lookups are the values and the lookups granted by the operator.
	Config  map[string]string
	Lookups []string
	// Scopes must all be held by a caller, or the prompt does not exist for them.
	Scopes []string
}

// File names a file and its content.
type File struct {
	Path   string `json:"path"`
	Digest string `json:"digest"`
}

// VisibleTo reports whether the caller may know of the prompt.
func (p *Prompt) VisibleTo(caller Caller) bool {
	for _, scope := range p.Scopes {
		if !slices.Contains(caller.Scopes, scope) {
			return false
		}
	}
	return true
}

// Caller is who makes a request.
type Caller struct {
	Tenant string
	User   string
	Scopes []string
	// ModelRoute and InContext are for the audit record. Only a client knows which model
	// gets the messages and whether they enter its context window; zero means unknown.
	ModelRoute string
	InContext  *bool
}

// Client is what an MCP client says of itself.
type Client struct {
	Name     string
	Version  string
	Protocol string
}

// Request asks for one prompt's messages.
type Request struct {
	Name      string
	Arguments map[string]string
	Caller    Caller
	Client    Client
}

// Result is a rendered prompt.
type Result struct {
	Prompt      *Prompt
	Description string
	Messages    []wire.Message
	// Files are those of Prompt.Files that went into the messages.
	Files []File
	Usage Usage
}

// Resources returns the URIs that the messages embed or link to.
func (r *Result) Resources() []string {
	var uris []string
	for i := range r.Messages {
		if c := &r.Messages[i].Content; c.Type == wire.Resource || c.Type == wire.ResourceLink {
			uris = append(uris, c.URI)
		}
	}
	return uris
}

// Usage is what a call took in the sandbox, beside what it was allowed.
type Usage struct {
	Time, TimeLimit     time.Duration
	Memory, MemoryLimit int64
	// Log is what the module printed, cut at the limit, with control characters escaped.
	Log string
}

// CompletionRequest asks for values of one argument.
type CompletionRequest struct {
	Name     string
	Argument string
	// Value is what was typed so far; Arguments holds the other arguments.
	Value     string
	Arguments map[string]string
	Caller    Caller
}

// Completion holds at most 100 values out of Total.
type Completion struct {
	Values []string
	Total  int
}
