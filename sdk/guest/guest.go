// Package guest is the module's side of the native calling convention: the exports, the
// imports, and the state in which a module is left for its snapshot. Plugin authors use
// package sdk, which is built on it.
package guest

import (
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/promptcell/promptcell/sdk/wire"
)

// Host is all that a call can learn beyond its request.
type Host interface {
	// Now returns the call's time.
	Now() time.Time
	// Seed returns random bytes that the call's seed determines.
	Seed() [32]byte
	// Lookup asks a lookup that the host has granted.
	Lookup(name, input string) (string, error)
}

// Module is what stands behind the exports.
type Module interface {
	// Answer runs an export on its encoded input.
	Answer(export, input string, host Host) wire.Reply
	// Warm runs the module's own code on made-up input before the snapshot, so that
	// no call has to fill a lazy cache. It is called more than once.
	Warm()
}

// Answer is module.Answer, with a panic turned into a failure.
func Answer(module Module, export, input string, host Host) (reply wire.Reply) {
	defer func() {
		if cause := recover(); cause != nil {
			reply = wire.Reply{Failure: &wire.Failure{
				Kind: wire.Panicked, Message: fmt.Sprint(cause), Stack: string(debug.Stack()),
			}}
		}
	}()
	return module.Answer(export, input, host)
}

// Write encodes a reply, or else the reason why it cannot be encoded.
func Write(w wire.Writer, reply *wire.Reply) {
	if err := reply.Encode(w); err != nil {
		Write(w, Fail(fmt.Errorf("_meta cannot be written as JSON: %w", err), wire.Faulty))
	}
}

// Fail returns the reply for an error. A [wire.Failure] keeps its own kind.
func Fail(err error, kind wire.FailureKind) *wire.Reply {
	failure := wire.Failure{Kind: kind}
	if own, ok := errors.AsType[*wire.Failure](err); ok {
		failure = *own
	}
	failure.Message = err.Error()
	return &wire.Reply{Failure: &failure}
}
