package pgstore

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// A connection that moves no byte for this long is given up. A deadline for the whole would
// have to allow for the largest folder on the slowest link.
const (
	longestSilence = 15 * time.Second
	// A commit may also wait for a vanished replica's lock, which the database takes back after 30 s.
	commitPatience = 3
)

var errSilent = errors.New("the database stopped answering")

// A meteredConn notes that bytes have moved.
type meteredConn struct {
	net.Conn
	moved atomic.Bool
}

func metered(dial pgconn.DialFunc) pgconn.DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &meteredConn{Conn: conn}, nil
	}
}

func (c *meteredConn) Read(p []byte) (int, error) {
	defer c.moved.Store(true)
	return c.Conn.Read(p)
}

// Write goes in pieces, so that a long message shows progress.
func (c *meteredConn) Write(p []byte) (written int, err error) {
	const piece = 64 << 10
	for written < len(p) && err == nil {
		var n int
		n, err = c.Conn.Write(p[written:min(len(p), written+piece)])
		written += n
		c.moved.Store(true)
	}
	return written, err
}

// untilSilent returns a context that ends when a connection from [metered] has been silent for limit.
func untilSilent(ctx context.Context, conn net.Conn, limit time.Duration) (context.Context, context.CancelFunc) {
	if encrypted, ok := conn.(*tls.Conn); ok {
		conn = encrypted.NetConn()
	}
	meter := conn.(*meteredConn)
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for last, ticks := time.Now(), time.Tick(limit/8); time.Since(last) < limit; {
			select {
			case <-ticks:
			case <-ctx.Done():
				return
			}
			if meter.moved.Swap(false) {
				last = time.Now()
			}
		}
		cancel(errSilent)
	}()
	return ctx, func() { cancel(nil) }
}
