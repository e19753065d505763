package model

import (
	"errors"
	"fmt"

	"github.com/promptcell/promptcell/internal/text"
	"github.com/promptcell/promptcell/sdk/wire"
)

// The kinds of failure, for errors.Is. The first three are the caller's mistake.
var (
	ErrUnknownPrompt   = errors.New("unknown prompt")
	ErrInvalidArgument = errors.New("invalid argument")
	ErrInputLimit      = errors.New("input limit")

	ErrTimeLimit     = errors.New("time limit")
	ErrMemoryLimit   = errors.New("memory limit")
	ErrStackLimit    = errors.New("stack limit")
	ErrOutputLimit   = errors.New("output limit")
	ErrTrap          = errors.New("trap")
	ErrTemplate      = errors.New("template error")
	ErrInvalidResult = errors.New("invalid result")

	// ErrOverloaded means that the call did not run, and may be tried again.
	ErrOverloaded = errors.New("overloaded")
	ErrClosed     = errors.New("closed")
	// ErrInternal is a failure of the host itself, such as an audit log that cannot be written.
	ErrInternal = errors.New("internal error")
)

// Error is a failed call. Its text is one line that is safe to send to the caller;
// the other fields are for the prompt's author.
type Error struct {
	Kind     error
	Prompt   string
	Argument string // the argument at fault, if any
	Message  string
	Location Location
	Stack    string // of a Go plugin's panic
	Usage    Usage
	// Cause may hold host paths or a module's own words: it is for the operator.
	Cause error
}

func (e *Error) Error() string {
	if e.Prompt == "" {
		return e.Message
	}
	return "prompt " + wire.Quote(e.Prompt) + ": " + e.Message
}

func (e *Error) Unwrap() error { return e.Kind }

// Location is a place in a prompt folder.
type Location struct {
	File    string // below the root, with "/" between names
	Line    int    // from 1; 0 if unknown
	Excerpt string // the text of that line
}

func (l Location) String() string {
	if l.Line == 0 {
		return text.Line(l.File)
	}
	return fmt.Sprintf("%s:%d", text.Line(l.File), l.Line)
}

// Problem is something wrong with a file. Unless it is a warning, the file is not served
// as it stands.
type Problem struct {
	Location Location
	Warning  bool
	// Message is one line that names the cause and, where there is one, the next step.
	Message string
	// Detail is a stack or a log, if there is one.
	Detail string
}

func (p Problem) String() string {
	severity := "error"
	if p.Warning {
		severity = "warning"
	}
	if p.Location.File == "" {
		return severity + ": " + p.Message
	}
	return fmt.Sprintf("%s: %s: %s", p.Location, severity, p.Message)
}
