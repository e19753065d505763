package endpoint

import (
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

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

// cancelAll stops a session's calls. They are answered, since the client may still wait for them.
func (r *running) cancelAll(session string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.sessions[session] {
		c.cancel(nil)
	}
}
