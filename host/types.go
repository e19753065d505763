package host

import "github.com/promptcell/promptcell/host/internal/model"

// The values of calls and catalogs. Messages and argument declarations have the types
// of package sdk.
type (
	// Prompt is an entry of a catalog: what the prompt declares, with its digest and files.
	// As JSON it is an entry of MCP's prompts/list.
	Prompt = model.Prompt
	// File names a file that a prompt can read, with its digest.
	File = model.File
	// Caller is the tenant, user and scopes behind a request.
	Caller = model.Caller
	// Client is an MCP client's name, version and protocol version.
	Client = model.Client
	// Request is a prompt's name and arguments, and who asks.
	Request = model.Request
	// Result is a rendered prompt's messages. As JSON it is MCP's GetPromptResult.
	Result = model.Result
	// Usage is the time and memory that a call took, and its log.
	Usage = model.Usage
	// CompletionRequest is a prompt's name, an argument, and what was typed of it.
	CompletionRequest = model.CompletionRequest
	// Completion is at most 100 values, and how many there are in all.
	Completion = model.Completion
	// Limits bound time, memory, input, output, logs and file sizes. Zero fields are inherited.
	Limits = model.Limits
	// PromptOptions holds one prompt's configured values, limits, scope and granted lookups.
	PromptOptions = model.PromptOptions
	// Error is a failed call. Its text is safe to send to the caller; errors.Is gives its kind.
	Error = model.Error
	// Problem is an error or a warning about a file.
	Problem = model.Problem
	// Location is a file, a line and that line's text.
	Location = model.Location
)

// The kinds of failure that are the caller's mistake.
var (
	ErrUnknownPrompt   = model.ErrUnknownPrompt
	ErrInvalidArgument = model.ErrInvalidArgument
	ErrInputLimit      = model.ErrInputLimit
)

// The kinds of failure that are the prompt's.
var (
	ErrTimeLimit     = model.ErrTimeLimit
	ErrMemoryLimit   = model.ErrMemoryLimit
	ErrStackLimit    = model.ErrStackLimit
	ErrOutputLimit   = model.ErrOutputLimit
	ErrTrap          = model.ErrTrap
	ErrTemplate      = model.ErrTemplate
	ErrInvalidResult = model.ErrInvalidResult
)

// The kinds of failure that are the host's. After ErrOverloaded a call may be tried again.
var (
	ErrOverloaded = model.ErrOverloaded
	ErrClosed     = model.ErrClosed
	ErrInternal   = model.ErrInternal
)

func errClosed() *Error { return &Error{Kind: ErrClosed, Message: "the tenant or its host is closed"} }
