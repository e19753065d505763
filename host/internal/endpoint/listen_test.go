package endpoint

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/promptcell/promptcell/host/internal/endpoint/mcptest"
)

// pipeListener is a network in memory, so that a real server's timeouts run on a fake clock.
type pipeListener struct {
	conns   chan net.Conn
	closed  chan struct{}
	closing sync.Once
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	l.closing.Do(func() { close(l.closed) })
	return nil
}

func (l *pipeListener) Addr() net.Addr { return &net.TCPAddr{} }

func (l *pipeListener) dial() net.Conn {
	client, server := net.Pipe()
	l.conns <- server
	return client
}

func (l *pipeListener) send(r *http.Request) net.Conn {
	conn := l.dial()
	_ = r.Write(conn)
	return conn
}

func serveInMemory(t *testing.T, h *Handler) (l *pipeListener, stop func(), stopped chan error) {
	l, stopped = &pipeListener{conns: make(chan net.Conn), closed: make(chan struct{})}, make(chan error, 1)
	ctx, stop := context.WithCancel(t.Context())
	go func() { stopped <- h.Serve(ctx, l, nil) }()
	return l, stop, stopped
}

func TestSlowClientsAreDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHandler(t, HTTPOptions{}, newFixture("a"))
		l, stop, _ := serveInMemory(t, h)
		defer stop()
		c := dialHTTP(t, h, oldest, "")
		head := "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: 100\r\n"
		for _, sent := range []string{"", head, head + "\r\n{"} {
			conn, start := l.dial(), time.Now()
			must(io.WriteString(conn, sent))
			must(io.ReadAll(conn))
			equal(t, time.Since(start) <= transferTime+time.Second, true)
		}
		for _, r := range []*http.Request{c.request(http.MethodPost, get(oldest, 1, "echo")), c.request(http.MethodGet, "")} {
			conn := l.send(r)
			time.Sleep(transferTime + time.Second)
			equal(t, string(must(io.ReadAll(conn))), "")
		}
		synctest.Wait()
		equal(t, len(h.streams.held), 0)
	})
}

func TestServeDrains(t *testing.T) {
	for _, finishes := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			catalog := newFixture("a")
			h := newHandler(t, HTTPOptions{}, catalog)
			l, stop, stopped := serveInMemory(t, h)
			c := dialHTTP(t, h, newest, "")
			streamed, answered := make(chan []byte, 1), make(chan []byte, 1)
			go func() { streamed <- must(io.ReadAll(l.send(c.request(http.MethodPost, listen(1))))) }()
			session := dialHTTP(t, h, oldest, "").request(http.MethodGet, "")
			ended := make(chan int64, 1)
			go func() { ended <- must(io.Copy(io.Discard, l.send(session))) }()
			time.Sleep(time.Hour)
			equal(t, len(streamed)+len(ended), 0)
			go func() { answered <- must(io.ReadAll(l.send(c.request(http.MethodPost, get(newest, 2, "block"))))) }()
			l.dial()
			mcptest.Await(t, catalog.started)
			synctest.Wait()

			start := time.Now()
			stop()
			contains(t, string(mcptest.Await(t, streamed)), `"id":1,"result"`)
			if finishes {
				close(catalog.proceed)
				contains(t, string(mcptest.Await(t, answered)), "a: hi")
			} else {
				mcptest.Await(t, catalog.cancelled)
			}
			equal(t, mcptest.Await(t, stopped), nil)
			equal(t, time.Since(start) < time.Second, finishes)
		})
	}
}

func TestStreamsDoNotHoldUpAnEmbeddersShutdown(t *testing.T) {
	h := newHandler(t, HTTPOptions{}, newFixture("a"))
	server := httptest.NewServer(h)
	defer server.Close()
	r := must(http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+Path, nil))
	r.Header = dialHTTP(t, h, oldest, "").header
	response, err := server.Client().Do(r)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	equal(t, response.Header.Get("Content-Type"), streamType)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	equal(t, server.Config.Shutdown(ctx), nil)
}
