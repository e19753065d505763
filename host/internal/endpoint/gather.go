package endpoint

import (
	"context"
	"net"
	"net/http"
)

// net/http sends a reply of more than 4 KiB in two writes: a full buffer, and the rest. The
// second costs as much as the first, and wakes the client again.
const httpBuffer = 4 << 10

// A gatheringConn can send those as one. It does so only for HTTP/1 without TLS, where nothing
// but a request's handler writes.
type gatheringConn struct {
	lingeringConn
	holding bool
	held    []byte
}

type gatheringListener struct{ net.Listener }

func (l gatheringListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if tcp, ok := conn.(*net.TCPConn); ok {
		return &gatheringConn{TCPConn: tcp}, nil
	}
	return conn, err
}

type connKey struct{}

func withConn(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, conn)
}

func (c *gatheringConn) Write(data []byte) (int, error) {
	if c.holding && len(c.held) == 0 && len(data) <= httpBuffer {
		c.held = append(c.held, data...)
		return len(data), nil
	}
	if len(c.held) == 0 {
		return c.TCPConn.Write(data)
	}
	both, earlier := net.Buffers{c.held, data}, len(c.held)
	c.held = c.held[:0]
	n, err := both.WriteTo(c.TCPConn)
	return max(int(n)-earlier, 0), err
}

// writeWhole writes a body whose length is declared. If that fails, the client is gone.
func writeWhole(w http.ResponseWriter, r *http.Request, body []byte) {
	conn, ok := r.Context().Value(connKey{}).(*gatheringConn)
	if !ok {
		_, _ = w.Write(body)
		return
	}
	conn.holding = true
	_, _ = w.Write(body)
	conn.holding = false
	_ = http.NewResponseController(w).Flush()
	if len(conn.held) > 0 {
		_, _ = conn.Write(nil)
	}
}
