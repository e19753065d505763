package sandbox

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/promptcell/promptcell/sandbox/internal/compile"
)

// The kinds of failure. Match them with [errors.Is].
var (
	// ErrTimeLimit means that a call ran, waited or slept past its deadline.
	ErrTimeLimit = errors.New("time limit exceeded")
	// ErrMemoryLimit means that a module needed more memory than it may have.
	ErrMemoryLimit = errors.New("memory limit exceeded")
	// ErrStackLimit means that a module nested its calls too deeply.
	ErrStackLimit = errors.New("stack limit exceeded")
	// ErrInputLimit means that a call's input or a lookup's answer was too large.
	ErrInputLimit = errors.New("input limit exceeded")
	// ErrOutputLimit means that a module wrote too much.
	ErrOutputLimit = errors.New("output limit exceeded")
	// ErrTrap means that a module trapped, exited or reported a failure.
	ErrTrap = errors.New("module failed")
	// ErrOverloaded means that there was no room for the work. It may be retried.
	ErrOverloaded = errors.New("overloaded")
	// ErrRefused means that a module cannot be loaded, or lacks the export called.
	ErrRefused = errors.New("module refused")
	// ErrClosed means that the module, its owner or the runtime was closed.
	ErrClosed = errors.New("sandbox closed")
)

// Error is a failure of a load or a call. A load that fails while the module
// initialises matches both [ErrRefused] and the limit that was hit.
type Error struct {
	// Kind is one of the Err variables.
	Kind error
	// Detail is the sandbox's account, such as "2s" or "unreachable". It is safe to show.
	Detail string
	// Guest holds the module's own words, cut to a few kilobytes. It is
	// untrusted, and so it is not part of the message.
	Guest string

	cause error
}

// Error returns the kind and the detail.
func (e *Error) Error() string {
	if e.Detail == "" {
		return e.Kind.Error()
	}
	return e.Kind.Error() + ": " + e.Detail
}

// Unwrap returns the kind and, if there is one, the failure behind it.
func (e *Error) Unwrap() []error {
	if e.cause == nil {
		return []error{e.Kind}
	}
	return []error{e.Kind, e.cause}
}

func failure(kind error, format string, args ...any) *Error {
	return &Error{Kind: kind, Detail: fmt.Sprintf(format, args...)}
}

// refusedAtStart turns a module's own failure to initialise into a refusal.
func refusedAtStart(err error) error {
	var e *Error
	if !errors.As(err, &e) || slices.Contains([]error{ErrRefused, ErrOverloaded, ErrClosed}, e.Kind) {
		return err
	}
	return &Error{Kind: ErrRefused, Detail: "it failed to initialise: " + e.Error(), Guest: e.Guest, cause: e}
}

// withLog lets a module's log explain a failure that has no Result to hold it.
func withLog(err error, log []byte) error {
	var e *Error
	if !errors.As(err, &e) || e.Guest != "" {
		return err
	}
	return &Error{Kind: e.Kind, Detail: e.Detail, Guest: guestWords(log)}
}

func compileError(err error) error {
	for _, refusal := range []error{compile.ErrRefused, compile.ErrTime, compile.ErrMemory, compile.ErrNoCompiler} {
		if errors.Is(err, refusal) {
			return &Error{Kind: ErrRefused, Detail: err.Error()}
		}
	}
	return err
}

func guestWords(text []byte) string {
	const most = 4 * kib
	return strings.ToValidUTF8(string(text[:min(len(text), most)]), "\uFFFD")
}

// quote makes text that a module chose safe to show.
func quote(text string) string { return fmt.Sprintf("%.200q", text) }
