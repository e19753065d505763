package endpoint

import (
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// lingerTime is how long a client may go on sending a body that has been refused.
const lingerTime = 30 * time.Second

// A lingeringConn can discard what is still arriving before it closes. Many clients read
// nothing until they have sent all, and would get a reset in place of the refusal.
type lingeringConn struct {
	*net.TCPConn
	lingers atomic.Bool
}

func (c *lingeringConn) Close() error {
	if !c.lingers.Swap(false) {
		return c.TCPConn.Close()
	}
	go func() {
		defer c.TCPConn.Close()
		if c.CloseWrite() == nil && c.SetReadDeadline(time.Now().Add(lingerTime)) == nil {
			_, _ = io.Copy(io.Discard, c.TCPConn)
		}
	}()
	return nil
}

// lingerAfter has a connection linger if it closes after a request whose body may be large.
// HTTP/2 can refuse a body without closing.
func lingerAfter(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r)
		if (r.ContentLength < 0 || r.ContentLength > smallBody) && r.ProtoMajor == 1 {
			setLinger(r.Context().Value(connKey{}).(net.Conn), true)
		}
	}
}

func setLinger(conn net.Conn, lingers bool) {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	if c, ok := conn.(*gatheringConn); ok {
		c.lingers.Store(lingers)
	}
}
