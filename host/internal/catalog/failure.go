package catalog

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/internal/text"
	"github.com/promptcell/promptcell/sandbox"
	"github.com/promptcell/promptcell/sdk/wire"
)

func (c *call) fail(kind error, message string) *model.Error {
	return &model.Error{Kind: kind, Prompt: c.Prompt.Name, Message: message, Usage: c.usage}
}

// explain words a failure of the sandbox for the caller.
func (c *call) explain(ctx context.Context, cause error) error {
	if ctx.Err() != nil && errors.Is(cause, ctx.Err()) {
		return ctx.Err()
	}
	var err *model.Error
	stopped, _ := errors.AsType[*sandbox.Error](cause)
	switch {
	case errors.Is(cause, sandbox.ErrTimeLimit):
		err = c.fail(model.ErrTimeLimit, "stopped at the time limit of "+c.Limits.Time.String())
	case errors.Is(cause, sandbox.ErrMemoryLimit):
		err = c.fail(model.ErrMemoryLimit, "stopped at the memory limit of "+model.Size(c.Limits.Memory))
		if c.usage.Memory > c.Limits.Memory {
			const mib = 1 << 20
			err.Message += "; it needs " + model.Size((c.usage.Memory+mib-1)/mib*mib) + " just to start"
		}
	case errors.Is(cause, sandbox.ErrStackLimit):
		err = c.fail(model.ErrStackLimit, "stopped at the call stack limit: the recursion is too deep")
	case errors.Is(cause, sandbox.ErrOutputLimit):
		err = c.fail(model.ErrOutputLimit, "stopped at the output limit of "+model.Size(c.Limits.Output))
	case errors.Is(cause, sandbox.ErrInputLimit):
		err = c.fail(model.ErrInputLimit, "stopped at the input limit of "+model.Size(c.Limits.Input))
	case errors.Is(cause, sandbox.ErrOverloaded):
		err = c.fail(model.ErrOverloaded, "the server is overloaded; try again shortly")
	case errors.Is(cause, sandbox.ErrClosed):
		err = c.fail(model.ErrClosed, "the server is shutting down")
	case errors.Is(cause, sandbox.ErrTrap) && stopped != nil:
		err = c.fail(model.ErrTrap, "the module stopped with a trap: "+text.Line(stopped.Detail))
	default:
		err = c.fail(model.ErrInternal, "internal error")
	}
	if stopped != nil {
		err.Stack = boundedText(stopped.Guest)
	}
	err.Cause = cause
	return err
}

// refusal words a module's own failure for the caller.
func (c *call) refusal(f *wire.Failure) *model.Error {
	message := text.Line(f.Message)
	var err *model.Error
	switch {
	case f.Kind == wire.Rejected:
		err = c.fail(model.ErrInvalidArgument, naming(f.Argument, message))
		err.Argument = text.Line(f.Argument)
	case f.Kind == wire.Faulty && c.Prompt.Dialect != wire.DialectPlugin:
		where := c.unit.locate(f)
		err = c.fail(model.ErrTemplate, "template error at "+where.String()+": "+message)
		err.Location = where
	case f.Kind == wire.Faulty:
		err = c.fail(model.ErrInvalidResult, "invalid result: "+message)
	default:
		err = c.fail(model.ErrTrap, "the module stopped with a trap: it panicked")
		err.Stack = boundedText(strings.TrimSpace("panic: " + strings.TrimPrefix(f.Message, "panic: ") + "\n\n" + f.Stack))
	}
	return err
}

// naming makes sure that a message names the argument it is about.
func naming(argument, message string) string {
	if message == "" {
		message = "the value is not valid"
	}
	if quoted := wire.Quote(argument); argument != "" && !strings.Contains(message, quoted) {
		return "argument " + quoted + ": " + message
	}
	return message
}

// boundedText makes a module's stack or last words fit to print.
func boundedText(words string) string {
	const longest = 16 << 10
	return text.Printable(words[:min(len(words), longest)])
}

// tooLargeToParse rewords a limit that the engine met. It drops the log, which is the
// engine's own stack and says nothing about the file.
func tooLargeToParse(err error, limits sandbox.Limits) error {
	const advice = "%w: reading the file takes more than %s; split it, or raise %s under [limits]"
	switch {
	case errors.Is(err, sandbox.ErrTimeLimit):
		return fmt.Errorf(advice, sandbox.ErrTimeLimit, limits.Time, "time")
	case errors.Is(err, sandbox.ErrMemoryLimit):
		return fmt.Errorf(advice, sandbox.ErrMemoryLimit, model.Size(limits.Memory), "memory")
	}
	return err
}

// A loggedError is a failure to load, with what the module said before it.
type loggedError struct {
	error
	log string
}

func (e *loggedError) Unwrap() error { return e.error }

func withLog(err error, log []byte) error {
	words := string(log)
	if stopped, ok := errors.AsType[*sandbox.Error](err); ok {
		words += stopped.Guest
	}
	return &loggedError{err, boundedText(words)}
}
