package endpoint

import (
	"context"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/promptcell/promptcell/host/internal/endpoint/message"
	"github.com/promptcell/promptcell/host/internal/model"
)

// A peer is who sends a message, and to which catalog.
type peer struct {
	catalog Catalog
	caller  model.Caller
	client  model.Client
	// session is where the IDs of its calls are unique. If empty, no message can cancel them.
	session string
}

func (p peer) clientOf(m *message.Message) model.Client {
	if isSessionless(m.Client.Protocol) {
		return m.Client
	}
	return p.client
}

// A call is a request on its way through the SDK, with what travels beside it.
type call struct {
	*message.Message
	peer
	server *server
	ctx    context.Context
	cancel context.CancelCauseFunc

	// finish, when set, runs once the reply is complete, on the SDK's goroutine.
	finish func(*call)
	// done is closed after that.
	done chan struct{}

	reply   *buffer
	code    int64        // of the reply's error, if it is one
	greeted model.Client // set by an initialize that succeeds
	// isRecorded is set once a prompts/get has gone to the catalog, which records it.
	isRecorded bool
}

func (s *server) newCall(ctx context.Context, m *message.Message, p peer) *call {
	c := &call{Message: m, peer: p, server: s, reply: s.buffer(), done: make(chan struct{})}
	c.ctx, c.cancel = context.WithCancelCause(ctx)
	c.client = p.clientOf(m)
	s.running.add(c)
	return c
}

// notice takes a message that gets no answer. Only one kind has any effect on a server of prompts.
func (s *server) notice(m *message.Message, p peer) {
	if m.Method == message.Cancelled && m.Cancels.IsValid() {
		s.running.withdraw(p.session, m.Cancels)
	}
}

// isSessionless reports whether a version has each request say who the client is.
func isSessionless(version string) bool { return model.Protocol(version) >= model.Protocol20260728 }

func hasBatches(version string) bool { return model.Protocol(version) < model.Protocol20250618 }

func (c *call) fail(err *jsonrpc.Error) {
	if !c.isRecorded {
		c.server.recordRefusal(c.ctx, c.peer, c.Message, err)
	}
	c.code = err.Code
	c.reply.bytes = appendError(c.reply.bytes[:0], c.ID, err)
	c.end()
}

func (c *call) end() {
	c.server.running.remove(c)
	if c.finish != nil {
		c.finish(c)
	}
	c.cancel(nil)
	close(c.done)
}

// isWithdrawn reports whether the client cancelled the call, and so wants no answer.
func (c *call) isWithdrawn() bool { return errors.Is(context.Cause(c.ctx), errWithdrawn) }

var errWithdrawn = fmt.Errorf("%w by the client", context.Canceled)
