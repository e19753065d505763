package endpoint

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestARefusalReachesAClientThatSendsAllFirst(t *testing.T) {
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	trusting := certified.Client().Transport.(*http.Transport).TLSClientConfig
	body := make([]byte, 12<<20) // more than the system's buffers take
	for _, c := range []struct {
		token       string
		length      int
		closes, tls bool
		want        int
	}{
		{"a/ann", len(body), false, false, http.StatusRequestEntityTooLarge},
		{"a/ann", -1, true, false, http.StatusRequestEntityTooLarge},
		{"expired", len(body), true, false, http.StatusUnauthorized},
		{"expired", len(body), false, true, http.StatusUnauthorized},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			listener := must(net.Listen("tcp", "127.0.0.1:0"))
			conn := must(net.Dial("tcp", listener.Addr().String()))
			defer conn.Close()
			var config *tls.Config
			if c.tls {
				config, conn = certified.TLS, tls.Client(conn, &tls.Config{RootCAs: trusting.RootCAs, ServerName: "127.0.0.1"})
			}
			h := newHandler(t, HTTPOptions{Authenticate: byToken}, newFixture("a"))
			go func() { _ = h.Serve(t.Context(), listener, config) }()

			r := dialHTTP(t, h, newest, c.token).request(http.MethodPost, "")
			r.Body, r.ContentLength, r.Close = io.NopCloser(bytes.NewReader(body)), int64(c.length), c.closes
			if err := r.Write(conn); err != nil {
				t.Fatal(err)
			}
			response, err := http.ReadResponse(bufio.NewReader(conn), r)
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			equal(t, response.StatusCode, c.want)
		})
	}
}
