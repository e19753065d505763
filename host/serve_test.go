package host_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/host/internal/endpoint/mcptest"
)

// bearer sends a token with each request. The tests' tokens are tenant names.
type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

func tenantFromToken(r *http.Request) (host.Caller, error) {
	return host.Caller{Tenant: strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), User: "ann"}, nil
}

type mcpClient struct {
	mcptest.Client
	t *testing.T
}

func connectMCP(t *testing.T, transport mcp.Transport, version string) mcpClient {
	return mcpClient{mcptest.Connect(t, transport, version), t}
}

func overHTTP(url, token string) mcp.Transport {
	return &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: bearer(token)}}
}

// shown is all that a client learns from a call: the result as JSON, or the error.
func shown[T any](result T, err error) string {
	if failure, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return fmt.Sprint(failure.Code, " ", failure.Message, " ", string(failure.Data))
	} else if err != nil {
		return err.Error()
	}
	text, _ := json.Marshal(result)
	return string(text)
}

func (c mcpClient) get(name string, arguments args) string {
	return shown(c.GetPrompt(c.t.Context(), &mcp.GetPromptParams{Name: name, Arguments: arguments}))
}

func (c mcpClient) list() string {
	return shown(c.ListPrompts(c.t.Context(), nil))
}

func (c mcpClient) complete(name, argument string) string {
	return shown(c.Complete(c.t.Context(), &mcp.CompleteParams{
		Ref: &mcp.CompleteReference{Type: "ref/prompt", Name: name}, Argument: mcp.CompleteParamsArgument{Name: argument},
	}))
}

func (c mcpClient) awaitChange() {
	c.t.Helper()
	mcptest.Await(c.t, c.Changes)
}

// promptsOf returns a folder in which everything says whose it is.
func promptsOf(owner, edition string) files {
	return files{
		"greet.j2":              "+++\ndescription = \"of " + owner + "\"\n[[arguments]]\nname = \"who\"\nenum = [\"" + owner + "-team\"]\n+++\nHello from " + owner + edition,
		"only-" + owner + ".md": "Private",
	}
}

func TestServedTenantsAreIsolated(t *testing.T) {
	for _, version := range []string{"2025-11-25", "2026-07-28"} {
		t.Run(version, func(t *testing.T) {
			h := newHost(t, host.Options{Limits: patient})
			server := httptest.NewServer(h.Handler(host.ServeOptions{Authenticate: tenantFromToken}))
			t.Cleanup(server.Close)
			clients := map[string]mcpClient{}
			for _, name := range []string{"acme", "zenith"} {
				addTenant(t, h, name, host.TenantOptions{}, promptsOf(name, ""))
				clients[name] = connectMCP(t, overHTTP(server.URL+"/mcp", name), version)
			}
			for own, other := range map[string]string{"acme": "zenith", "zenith": "acme"} {
				c := clients[own]
				for got, want := range map[string]string{
					c.list():                              "only-" + own,
					c.get("greet", nil):                   "Hello from " + own,
					c.complete("greet", "who"):            own + "-team",
					c.get("greet", args{"who": "nobody"}): "-32602",
					c.get("only-", nil):                   "unknown prompt",
				} {
					if !strings.Contains(got, want) || strings.Contains(got, other) {
						t.Errorf("%s got %s, want %s and nothing of %s", own, got, want, other)
					}
				}
				wantWords(t, c.get("only-"+other, nil), "-32602", "unknown prompt")
			}

			// Had zenith been told of acme's changes, that would be ahead of its own in its stream.
			for _, edition := range []string{"!", "!!"} {
				load(t, h.Tenant("acme"), promptsOf("acme", edition))
				clients["acme"].awaitChange()
			}
			load(t, h.Tenant("zenith"), promptsOf("zenith", "!"))
			clients["zenith"].awaitChange()
			h.RemoveTenant("acme")
			if _, err := clients["acme"].ListPrompts(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "Forbidden") {
				t.Errorf("a removed tenant's client got %v", err)
			}
			wantWords(t, clients["zenith"].get("greet", nil), "Hello from zenith!")
			if extra := len(clients["acme"].Changes) + len(clients["zenith"].Changes); extra > 0 {
				t.Errorf("%d notifications too many", extra)
			}
		})
	}
}

func TestServeStdio(t *testing.T) {
	folder := files{"echo.j2": echoTemplate, "staff.j2": "+++\nscope = \"staff\"\n+++\nFor staff"}
	tenant := addTenant(t, newHost(t, host.Options{Limits: patient}), "", host.TenantOptions{}, folder)
	inRead, inWrite := io.Pipe()
	outRead, outWrite := io.Pipe()
	stopped := make(chan error, 1)
	go func() {
		stopped <- tenant.ServeStdio(t.Context(), inRead, outWrite, host.ServeOptions{StdioCaller: host.Caller{Scopes: []string{"staff"}}})
	}()
	c := connectMCP(t, &mcp.IOTransport{Reader: outRead, Writer: inWrite, MaxLineLength: -1}, "2025-11-25")
	wantWords(t, c.get("staff", nil), "For staff")

	largest := strings.Repeat("\x01", 4<<20)
	if testing.Short() { // the official client takes seconds over that much JSON under the race detector
		largest = largest[:256<<10]
	}
	if result, err := c.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "echo", Arguments: args{"text": largest}}); err != nil {
		t.Error(err)
	} else if result.Messages[0].Content.(*mcp.TextContent).Text != largest {
		t.Error("the largest value came back changed")
	}
	wantWords(t, c.get("echo", args{"text": strings.Repeat("a", 4<<20+1)}), "-32602", "input limit")
	_ = inWrite.Close()
	if err := <-stopped; err != nil {
		t.Error(err)
	}
}

func TestListenAndServeRefusesAnOpenNetwork(t *testing.T) {
	h := newHost(t, host.Options{})
	ended, end := context.WithCancel(t.Context())
	end()
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		if err := h.ListenAndServe(ended, address, host.ServeOptions{}); !errors.Is(err, host.ErrUnprotected) {
			t.Errorf("%s: got %v", address, err)
		}
	}
	wantWords(t, fmt.Sprint(h.ListenAndServe(ended, "8080", host.ServeOptions{})), "127.0.0.1:8080")
}

func TestListenAndServeWithTLS(t *testing.T) {
	certified := httptest.NewUnstartedServer(nil) // for its certificate, and a client that trusts it
	certified.EnableHTTP2 = true
	certified.StartTLS()
	certified.Close()
	h := newHost(t, host.Options{Limits: patient})
	tenant := addTenant(t, h, "", host.TenantOptions{}, promptsOf("acme", ""))
	ctx, stop := context.WithCancel(t.Context())
	urls, stopped := make(chan string, 1), make(chan error, 1)
	go func() {
		stopped <- h.ListenAndServe(ctx, "127.0.0.1:0", host.ServeOptions{TLS: certified.TLS, Listening: func(url string) { urls <- url }})
		close(urls)
	}()
	c := connectMCP(t, &mcp.StreamableClientTransport{Endpoint: <-urls, HTTPClient: certified.Client()}, "2026-07-28")
	load(t, tenant, promptsOf("acme", "!"))
	c.awaitChange()
	wantWords(t, c.get("greet", nil), "Hello from acme!")
	stop()
	if err := <-stopped; err != nil {
		t.Error(err)
	}
}
