package pgstore_test

import (
	"context"
	"crypto/rand"
	"io"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/promptcell/promptcell/host/internal/storetest"
	"github.com/promptcell/promptcell/internal/pgtest"
)

// hangingProxy returns a URL of the same database, on which each connection passes 1 MiB in
// either direction and then nothing more, without closing.
func hangingProxy(t *testing.T, database string) string {
	address, _ := url.Parse(database)
	target := address.Host
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", target)
			if err != nil {
				return
			}
			hangUp := func() { _, _ = client.Close(), server.Close() }
			context.AfterFunc(t.Context(), hangUp)
			relay := func(to, from net.Conn) {
				if _, err := io.CopyN(to, from, 1<<20); err != nil {
					hangUp()
				}
			}
			go relay(client, server)
			go relay(server, client)
		}
	}()
	address.Host = listener.Addr().String()
	return address.String()
}

func giveUpOnSilence(t *testing.T, _ *pgtest.Server, url string) {
	change := storetest.Change(1, strings.Repeat(rand.Text(), 100_000))
	storetest.Commit(t, open(t, url), "acme", change)
	s := open(t, hangingProxy(t, url))
	s.SetSilence(500 * time.Millisecond)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()

	_, fetchErr := s.Objects(ctx, "acme", slices.Collect(maps.Keys(change.Objects)))
	for _, err := range []error{fetchErr, s.Commit(ctx, "globex", change)} {
		if err == nil || !strings.Contains(err.Error(), "stopped answering") {
			t.Errorf("got %v", err)
		}
	}
	s.SetSilence(time.Minute)
	storetest.WantNumbers(t, s, "acme", 1)
	storetest.WantNumbers(t, s, "globex")
}
