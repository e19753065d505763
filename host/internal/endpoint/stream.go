package endpoint

import (
	"context"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/promptcell/promptcell/host/internal/endpoint/message"
	"github.com/promptcell/promptcell/host/internal/model"
)

const (
	recheckTime = time.Second
	// keepAliveTime is below the idle timeouts of common proxies. Writing also finds dead clients.
	keepAliveTime = 15 * time.Second
)

// A stream is a response of server-sent events.
type stream struct {
	*exchange
	ctx   context.Context
	end   context.CancelFunc
	watch *watch

	mu     sync.Mutex
	opened bool
}

// withStream runs serve if the tenant has room for another stream.
func (x *exchange) withStream(id jsonrpc.ID, serve func(*stream)) {
	if !x.mustAccept(streamType) {
		return
	}
	if !x.streams.take(x.caller.Tenant, 1, x.options.MaxStreams) {
		x.refuseForNow(id, "too many streams are open")
		return
	}
	defer x.streams.give(x.caller.Tenant, 1)
	s := &stream{exchange: x, watch: x.watch(x.peer)}
	defer s.watch.stop()
	s.ctx, s.end = context.WithCancel(x.r.Context())
	defer s.end()
	defer context.AfterFunc(x.open, s.end)()
	defer context.AfterFunc(x.shutdownOf(x.r), s.end)()
	serve(s)
}

// shutdownOf returns a context that ends when the request's server shuts down, which
// would otherwise wait for streams for ever.
func (h *Handler) shutdownOf(r *http.Request) context.Context {
	server, ok := r.Context().Value(http.ServerContextKey).(*http.Server)
	if !ok {
		return context.Background()
	}
	ctx, cancel := context.WithCancel(context.Background())
	if known, loaded := h.shutdowns.LoadOrStore(server, ctx); loaded {
		cancel()
		return known.(context.Context)
	}
	server.RegisterOnShutdown(cancel)
	return ctx
}

// listen serves a subscriptions/listen, which the SDK acknowledges and ends.
func (x *exchange) listen(m *message.Message) {
	x.withStream(m.ID, func(s *stream) {
		l := x.connect(afterHandshake(), s.sendMessage)
		defer l.Close()
		c := x.newCall(s.ctx, m, x.peer)
		c.finish = func(*call) { s.end() }
		s.watch.look(s.ctx)
		l.listen(c)
		s.run(func() { l.notifyListens(s.ctx) })
		<-c.done
		if s.opened {
			s.sendMessage(c.reply.bytes)
		} else {
			x.write(httpStatus(c.code, x.client.Protocol), c.reply.bytes)
		}
	})
}

// streamToSession serves the GET on which a client with a session hears of changes. Each
// event's ID stands for the list, so any replica can tell a returning client what it missed.
func (x *exchange) streamToSession() {
	x.withStream(jsonrpc.ID{}, func(s *stream) {
		// It runs as the session's call without an ID. A client that opens another has given this one up.
		c := &call{Message: &message.Message{}, peer: x.peer, cancel: func(error) { s.end() }}
		x.running.replace(c)
		defer x.running.remove(c)
		if x.deleted.has(x.session) { // since the request was let in
			s.end()
		}
		if s.watch.seen = x.r.Header.Get("Last-Event-ID"); s.watch.seen != "" {
			s.watch.wake()
		}
		s.watch.look(s.ctx)
		// Older clients fail on an event without a message.
		if s.watch.seen != "" && model.Protocol(x.client.Protocol) >= model.Protocol20251125 {
			s.send("id: " + s.watch.seen + "\ndata: \n\n")
		} else {
			s.send(": ok\n\n")
		}
		s.run(func() { s.send("event: message\nid: " + s.watch.seen + "\ndata: " + listChanged + "\n\n") })
	})
}

// run announces changes until the stream ends, or the caller's right to it does.
func (s *stream) run(announce func()) {
	var watching sync.WaitGroup
	watching.Go(func() { s.watch.run(s.ctx, announce) })
	defer watching.Wait()
	defer s.end()
	recheck, keepAlive := time.NewTicker(recheckTime), time.NewTicker(keepAliveTime)
	defer recheck.Stop()
	defer keepAlive.Stop()
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-s.catalog.Done():
			return
		case <-keepAlive.C:
			s.send(":\n\n")
		case <-recheck.C:
			if !s.isSameCaller() {
				return
			}
		}
	}
}

func (s *stream) isSameCaller() bool {
	now, err := s.identify(s.r)
	return err == nil && now.Tenant == s.caller.Tenant && now.User == s.caller.User &&
		slices.Equal(slices.Sorted(slices.Values(now.Scopes)), slices.Sorted(slices.Values(s.caller.Scopes)))
}

// send writes an event, and ends the stream if the client does not take it.
func (s *stream) send(event string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.opened {
		s.opened = true
		s.w.Header().Set("Content-Type", streamType)
		s.w.Header().Set("Cache-Control", "no-store, no-transform")
		s.w.Header().Set("X-Accel-Buffering", "no")
	}
	control := http.NewResponseController(s.w)
	_ = control.SetWriteDeadline(time.Now().Add(transferTime)) // not every writer has deadlines
	if _, err := io.WriteString(s.w, event); err != nil || control.Flush() != nil {
		s.end()
	}
}

func (s *stream) sendMessage(data []byte) { s.send("event: message\ndata: " + string(data) + "\n\n") }
