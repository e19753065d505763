package host_test

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/host/publish"
	"github.com/promptcell/promptcell/host/store"
)

func TestAFloodOfListsIsRefusedAndNothingElse(t *testing.T) {
	h := newHost(t, host.Options{Limits: patient})
	handler := h.Handler(host.ServeOptions{Authenticate: tenantFromToken})
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	// A list of 4 MB, as 10,000 ordinary prompts give, under the lowest of rates.
	folder := files{"a.md": "fine"}
	for i := range 100 {
		folder[fmt.Sprint(i, ".j2")] = "+++\n[_meta]\npadding = \"" + strings.Repeat("x", 40_000) + "\"\n+++\ntext"
	}
	slow := host.TenantOptions{Quota: host.Quota{Rate: 0.0001, Burst: 1}}
	acme := addTenant(t, h, "acme", slow, folder)
	addTenant(t, h, "globex", slow, files{"a.md": "fine"})
	list := func(tenant string) string {
		request := httptest.NewRequest(http.MethodPost, server.URL+"/mcp", strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"prompts/list"}`))
		request.Header = http.Header{"Authorization": {tenant}, "Content-Type": {"application/json"}, "Accept": {"application/json"}}
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, request)
		return response.Body.String()
	}

	for range 9 { // each counts 123 times
		if reply := list("acme"); len(reply) < 4_000_000 {
			t.Fatalf("the list is %.200s", reply)
		}
	}
	wantWords(t, list("acme"), "-31429", "rate limit", "lists")
	wantWords(t, list("globex"), `"name":"a"`)

	older, newer := connectMCP(t, overHTTP(server.URL+"/mcp", "acme"), "2025-11-25"), connectMCP(t, overHTTP(server.URL+"/mcp", "acme"), "2026-07-28")
	load(t, acme, files{"a.md": "edited"})
	older.awaitChange()
	newer.awaitChange()
	wantWords(t, newer.get("a", nil), "edited")

	inRead, inWrite := io.Pipe()
	outRead, outWrite := io.Pipe()
	go func() { _ = acme.ServeStdio(t.Context(), inRead, outWrite, host.ServeOptions{}) }()
	wantWords(t, connectMCP(t, &mcp.IOTransport{Reader: outRead, Writer: inWrite}, "2025-11-25").list(), `"name":"a"`)
}

func TestATenantAtItsRateLimitCanPublish(t *testing.T) {
	h := newHost(t, host.Options{Store: store.Dir(t.TempDir())})
	server := httptest.NewServer(h.Handler(host.ServeOptions{Authenticate: func(*http.Request) (host.Caller, error) {
		return host.Caller{Scopes: []string{host.PublishScope}}, nil
	}}))
	t.Cleanup(server.Close)
	options := host.TenantOptions{Published: true, Quota: host.Quota{Rate: 0.0001}}
	tenant, err := h.AddTenant("", options)
	if err != nil {
		t.Fatal(err)
	}
	wantFailure(t, tenant, "a", nil, host.ErrUnknownPrompt)
	wantFailure(t, tenant, "a", nil, host.ErrOverloaded, "rate limit")

	client, _ := publish.NewClient(server.URL, "any", publish.Options{})
	_, err = client.Rollback(t.Context(), 1, host.PushOptions{})
	wantKind(t, err, host.ErrInvalidArgument, "nothing is published yet")
	if _, err := client.Push(t.Context(), folderOf(t, files{"a.md": "fine"}), host.PushOptions{}); err != nil {
		t.Fatal(err)
	}

	options.Quota.Rate = math.NaN()
	wantWords(t, fmt.Sprint(tenant.Configure(options)), "must be a number")
	options.Quota = host.Quota{Rate: math.Inf(1), Burst: 1}
	configure(t, tenant, options)
	for range 3 {
		wantText(t, tenant, "a", nil, "fine")
	}
}
