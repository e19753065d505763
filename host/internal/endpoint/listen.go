package endpoint

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"
)

// Serve answers on a listener, which it closes, until ctx ends. It then ends the streams
// and waits briefly for calls. With a config it speaks TLS.
func (h *Handler) Serve(ctx context.Context, listener net.Listener, config *tls.Config) error {
	defer h.Close()
	defer listener.Close()
	var silent silentConns
	server := &http.Server{
		Handler: lingerAfter(h), TLSConfig: config.Clone(), ConnContext: withConn,
		ConnState: func(conn net.Conn, state http.ConnState) {
			silent.track(conn, state)
			if state == http.StateIdle {
				setLinger(conn, false)
			}
		},
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: transferTime, WriteTimeout: 10 * transferTime,
		IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(h.logger.Handler(), slog.LevelDebug), // mostly failed TLS handshakes
	}
	failed := make(chan error, 1)
	go func() {
		if config != nil {
			failed <- server.ServeTLS(gatheringListener{listener}, "", "")
		} else {
			failed <- server.Serve(gatheringListener{listener})
		}
	}()
	select {
	case err := <-failed:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}
	h.Close()
	server.RegisterOnShutdown(silent.close)
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	if server.Shutdown(draining) != nil {
		_ = server.Close() // cancels the calls that are left
	}
	return nil
}

// silentConns are the connections that have sent no request yet. Clients open spare ones,
// and Shutdown would wait five seconds for each.
type silentConns struct{ conns sync.Map }

func (s *silentConns) track(conn net.Conn, state http.ConnState) {
	if state == http.StateNew {
		s.conns.Store(conn, nil)
	} else {
		s.conns.Delete(conn)
	}
}

func (s *silentConns) close() {
	for conn := range s.conns.Range {
		_ = conn.(net.Conn).Close()
	}
}
