package playground

import (
	"net/http"
	"strings"
	"testing"

	"github.com/promptcell/promptcell/internal/loopback"
)

func TestRequests(t *testing.T) {
	server := serve(t, "testdata", nil)
	const call = `{"name":"trip"}`
	for _, test := range []struct {
		name, path, body string
		header           map[string]string
		want             int
	}{
		{"the page", "/", "", nil, 200},
		{"a link to the page", "/", "", map[string]string{"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200},
		{"a link to the catalog", "/api/state", "", map[string]string{"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 403},
		{"a forwarded port", "/api/state", "", map[string]string{"Host": "localhost:9"}, 200},
		{"IPv6", "/api/state", "", map[string]string{"Host": "[::1]"}, 200},
		{"a rebound name", "/api/state", "", map[string]string{"Host": "localhost.example"}, 403},
		{"its own call", "/api/render", call, map[string]string{"Origin": server.URL, "Sec-Fetch-Site": "same-origin"}, 200},
		{"another port", "/api/render", call, map[string]string{"Origin": "http://127.0.0.1:9"}, 403},
		{"no origin", "/api/render", call, map[string]string{"Origin": "null"}, 403},
		{"a form", "/api/render", call, map[string]string{"Content-Type": "text/plain"}, 403},
		{"not a call", "/api/complete", `{"arguments":{"days":7}}`, nil, 400},
		{"too large", "/api/render", `{"name":"` + strings.Repeat("x", 26<<20), nil, 413},
		{"a prompt's file", "/trip.j2", "", nil, 404},
		{"above the page", "/..%2Fapi.go", "", nil, 404},
	} {
		method := http.MethodGet
		if test.body != "" {
			method = http.MethodPost
		}
		request, err := http.NewRequestWithContext(t.Context(), method, server.URL+test.path, strings.NewReader(test.body))
		if err != nil {
			t.Fatal(err)
		}
		request.Header.Set("Content-Type", "application/json")
		for key, value := range test.header {
			request.Header.Set(key, value)
		}
		request.Host = test.header["Host"]
		response, err := server.Client().Do(request)
		if err != nil {
			t.Fatalf("%s: %v", test.name, err)
		}
		_ = response.Body.Close()
		if response.StatusCode != test.want || response.Header.Get("Content-Security-Policy") != policy {
			t.Errorf("%s: got %d with %v, want %d and the policy", test.name, response.StatusCode, response.Header, test.want)
		}
	}
}

func TestOnlyLoopbackCounts(t *testing.T) {
	for name, want := range map[string]bool{"127.0.0.1": true, "::1": true, "LOCALHOST": true, "0.0.0.0": false, "::": false, "localhost.example": false} {
		if loopback.Is(name) != want {
			t.Errorf("loopback.Is(%q) is %v", name, !want)
		}
	}
	listener, err := Listen(":0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if address := listener.Addr().String(); !strings.HasPrefix(address, "127.0.0.1:") {
		t.Errorf("a bare port listens on %s", address)
	}
}
