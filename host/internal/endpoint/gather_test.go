package endpoint

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
)

func numbered(size int) []byte {
	var text []byte
	for len(text) < size {
		text = fmt.Appendln(text, len(text))
	}
	return text[:size]
}

func TestRepliesOfEverySizeArriveWhole(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size := strings.TrimPrefix(r.URL.Path, "/")
		w.Header().Set("Content-Length", size)
		writeWhole(w, r, numbered(must(strconv.Atoi(size))))
	}))
	server.Listener, server.Config.ConnContext = gatheringListener{server.Listener}, withConn
	server.Start()
	defer server.Close()
	conn := must(net.Dial("tcp", server.Listener.Addr().String()))
	defer conn.Close()

	in := bufio.NewReader(conn)
	sizes := []int{0, 1, 8 << 20}
	for size := httpBuffer - 256; size <= httpBuffer+1; size++ {
		sizes = append(sizes, size, size+httpBuffer)
	}
	for _, size := range sizes {
		must(fmt.Fprintf(conn, "GET /%d HTTP/1.1\r\nHost: localhost\r\n\r\n", size))
		response, err := http.ReadResponse(in, nil)
		if err != nil {
			t.Fatal(err)
		}
		if body := must(io.ReadAll(response.Body)); response.Body.Close() != nil || !bytes.Equal(body, numbered(size)) {
			t.Fatalf("a reply of %d bytes came as %d: %.100q", size, len(body), body)
		}
	}
}
