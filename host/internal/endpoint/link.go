package endpoint

import (
	"bytes"
	"context"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/promptcell/promptcell/host/internal/endpoint/message"
)

// A link is the transport of one SDK session. It takes calls and completes their replies.
type link struct {
	session  *mcp.ServerSession
	notify   func([]byte)
	incoming chan *jsonrpc.Request
	closed   chan struct{}
	closing  sync.Once

	// opening is held until a new listen is acknowledged, which must be its first message.
	opening      sync.Mutex
	acknowledged chan struct{}

	mu       sync.Mutex
	calls    map[jsonrpc.ID]*call
	accepted []byte
}

type linkKey struct{}

// connect opens a session. With a state, it starts after its handshake. Only listens need notify.
func (s *server) connect(state *mcp.ServerSessionState, notify func([]byte)) *link {
	l := &link{
		notify: notify, incoming: make(chan *jsonrpc.Request, 1), closed: make(chan struct{}),
		acknowledged: make(chan struct{}, 1), calls: map[jsonrpc.ID]*call{},
	}
	ctx := context.WithValue(context.Background(), linkKey{}, l)
	l.session, _ = s.sdk.Connect(ctx, l, &mcp.ServerSessionOptions{State: state}) // fails only if link.Connect does
	return l
}

// start sends a call on its way. No other call on the link may have its ID.
func (l *link) start(c *call) {
	if c.Err != nil {
		c.fail(c.Err)
		return
	}
	params := c.ForSDK
	l.mu.Lock()
	l.calls[c.ID] = c
	// A client sends the same _meta with every request, and checking it would be the larger
	// part of the SDK's work. What has passed once on this session need not be shown again.
	if c.IsForCatalog() && (params == nil || bytes.Equal(params, l.accepted)) {
		params = []byte("{}")
	}
	l.mu.Unlock()
	l.incoming <- &jsonrpc.Request{ID: c.ID, Method: c.Method, Params: params}
}

// listen is start for a subscriptions/listen. It returns once that is acknowledged or refused.
func (l *link) listen(c *call) {
	l.opening.Lock()
	defer l.opening.Unlock()
	l.start(c)
	select {
	case <-l.acknowledged:
	case <-c.done:
		select {
		case <-l.acknowledged: // it asked for nothing that this server sends
		default:
		}
	}
}

// accept notes that the SDK found nothing wrong with a request's _meta.
func (l *link) accept(params []byte) {
	if params != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.accepted = params
	}
}

func (l *link) find(id jsonrpc.ID) *call {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.calls[id]
}

func (l *link) take(id jsonrpc.ID) *call {
	l.mu.Lock()
	defer l.mu.Unlock()
	c := l.calls[id]
	delete(l.calls, id)
	return c
}

// notifyListens tells each listen that asked for it that the list has changed.
func (l *link) notifyListens(ctx context.Context) {
	l.opening.Lock()
	defer l.opening.Unlock()
	_ = l.session.NotifyPromptListChanged(ctx, nil) // fails only once the link is closed
}

// Connect implements mcp.Transport.
func (l *link) Connect(context.Context) (mcp.Connection, error) { return l, nil }

// Read implements mcp.Connection.
func (l *link) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case request := <-l.incoming:
		return request, nil
	case <-l.closed:
		return nil, io.EOF
	}
}

// Write implements mcp.Connection.
func (l *link) Write(_ context.Context, msg jsonrpc.Message) error {
	if notification, ok := msg.(*jsonrpc.Request); ok {
		return l.writeNotification(notification)
	}
	response := msg.(*jsonrpc.Response)
	switch c := l.take(response.ID); {
	case response.Error != nil:
		c.fail(sdkError(response.Error))
	case c.IsForCatalog():
		c.end()
	default:
		reply := append(appendReplyHead(c.reply.bytes, c.ID), `,"result":`...)
		c.reply.bytes = append(append(reply, response.Result...), '}')
		c.end()
	}
	return nil
}

func (l *link) writeNotification(notification *jsonrpc.Request) error {
	data, err := jsonrpc.EncodeMessage(notification)
	if err != nil {
		return err
	}
	l.notify(data)
	if notification.Method == message.Acknowledged {
		l.acknowledged <- struct{}{}
	}
	return nil
}

// Close implements mcp.Connection. Calls that still run would never end, so wait for them first.
func (l *link) Close() error {
	l.closing.Do(func() { close(l.closed) })
	return nil
}

// SessionID implements mcp.Connection.
func (l *link) SessionID() string { return "" }
