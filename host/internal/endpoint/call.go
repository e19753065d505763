package endpoint

import (
	"context"
	"errors"
	"fmt"
	"sync"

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
}

func (s *server) newCall(ctx context.Context, m *message.Message, p peer) *call {
	c := &call{Message: m, peer: p, server: s, reply: s.buffer(), done: make(chan struct{})}
	c.ctx, c.cancel = context.WithCancelCause(ctx)
	if isSessionless(m.Client.Protocol) {
		c.client = m.Client
	}
	s.running.add(c)
	return c
}

// isSessionless reports whether a version has each request say who the client is.
func isSessionless(version string) bool { return model.Protocol(version) >= model.Protocol20260728 }

func hasBatches(version string) bool { return model.Protocol(version) < model.Protocol20250618 }

func (c *call) fail(err *jsonrpc.Error) {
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

// running holds the calls that a client can cancel, by session and ID.
type running struct {
	mu       sync.Mutex
	sessions map[string]map[jsonrpc.ID]*call
}

// add enters a call, or refuses it if its ID is in use.
func (r *running) add(c *call) {
	if c.Err != nil || c.session == "" {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if calls := r.of(c.session); calls[c.ID] == nil {
		calls[c.ID] = c
	} else {
		c.Refuse("another request with this ID is still running")
	}
}

// replace enters a call, and withdraws any other with its ID.
func (r *running) replace(c *call) {
	r.mu.Lock()
	defer r.mu.Unlock()
	calls := r.of(c.session)
	if old := calls[c.ID]; old != nil {
		old.cancel(errWithdrawn)
	}
	calls[c.ID] = c
}

func (r *running) of(session string) map[jsonrpc.ID]*call {
	if r.sessions[session] == nil {
		r.sessions[session] = map[jsonrpc.ID]*call{}
	}
	return r.sessions[session]
}

func (r *running) remove(c *call) {
	if c.session == "" {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if calls := r.sessions[c.session]; calls[c.ID] == c {
		if delete(calls, c.ID); len(calls) == 0 {
			delete(r.sessions, c.session)
		}
	}
}

func (r *running) withdraw(session string, id jsonrpc.ID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c := r.sessions[session][id]; c != nil {
		c.cancel(errWithdrawn)
	}
}

func (r *running) withdrawAll(session string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.sessions[session] {
		c.cancel(errWithdrawn)
	}
}
