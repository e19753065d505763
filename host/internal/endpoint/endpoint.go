// Package endpoint serves catalogs over MCP, on stdio and Streamable HTTP.
//
// The official SDK runs the protocol: handshakes, version checks, dispatch and subscriptions.
// Both transports reach it through a link, which hands it each request without the bulky
// parts. A middleware answers the prompt methods and leaves the encoded reply beside the
// request, so that a payload is scanned once on its way in and once on its way out.
package endpoint

import (
	"cmp"
	"context"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/promptcell/promptcell/host/internal/endpoint/message"
	"github.com/promptcell/promptcell/host/internal/endpoint/profile"
	"github.com/promptcell/promptcell/host/internal/model"
)

// Catalog is one tenant's prompts. Its errors are *model.Error or the context's.
type Catalog interface {
	// List returns what the caller may see, sorted by name. It waits for the first load.
	List(context.Context, model.Caller) ([]*model.Prompt, error)
	// AdmitList comes before a client's prompts/list, and ChargeList after it, with the reply's
	// size in bytes. What the endpoint lists for itself passes neither.
	AdmitList(context.Context) error
	ChargeList(size int)
	Render(context.Context, model.Request) (*model.Result, error)
	// Reject records a request that is refused before Render, and returns the error to answer with.
	Reject(context.Context, model.Request, error) error
	Complete(context.Context, model.CompletionRequest) (*model.Completion, error)
	// Idle offers the time after an answer for work that the next call would have to do.
	Idle()
	// InputLimit is the largest input limit of any prompt.
	InputLimit() int64
	// Subscribe has changed called after each change but the first load.
	Subscribe(changed func()) (cancel func())
	// Done is closed when the catalog is no longer served.
	Done() <-chan struct{}
}

// Options are common to both transports.
type Options struct {
	// Version is the server's own.
	Version string
	// Logger gets panics. Nil discards them.
	Logger  *slog.Logger
	Profile profile.Profile
}

const (
	serverName = "promptcell"
	// drainTime is how long calls may go on once the server is told to stop.
	// It is above the default time limit.
	drainTime = 3 * time.Second
)

// A server is what all the clients of a transport share. It holds nothing for an idle one.
type server struct {
	sdk     *mcp.Server
	version string
	profile profile.Profile
	logger  *slog.Logger
	buffers sync.Pool
	running running
	pages   pageCache
}

func newServer(options Options) *server {
	s := &server{
		profile: options.Profile,
		version: cmp.Or(options.Version, "devel"),
		logger:  cmp.Or(options.Logger, slog.New(slog.DiscardHandler)),
		buffers: sync.Pool{New: func() any { return new(buffer) }},
		running: running{sessions: map[string]map[jsonrpc.ID]*call{}},
	}
	s.sdk = mcp.NewServer(&mcp.Implementation{Name: serverName, Version: s.version}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{
			Prompts:     &mcp.PromptCapabilities{ListChanged: true},
			Completions: &mcp.CompletionCapabilities{},
		},
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.CacheScope = "private" },
	})
	s.sdk.AddReceivingMiddleware(s.middleware)
	return s
}

// recoverTo, when deferred, turns a panic into an error that tells the client nothing.
func (s *server) recoverTo(err *error) {
	if cause := recover(); cause != nil {
		s.logger.Error("panic while serving a request", "panic", cause, "stack", string(debug.Stack()))
		*err = model.ErrInternal
	}
}

// A buffer holds one request's body or one reply.
type buffer struct {
	bytes  []byte
	parser message.Parser
}

func (s *server) buffer() *buffer { return s.buffers.Get().(*buffer) }

func (s *server) recycle(b *buffer) {
	const largestKept = 1 << 20
	if cap(b.bytes) <= largestKept {
		b.bytes = b.bytes[:0]
		s.buffers.Put(b)
	}
}
