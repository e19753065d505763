package endpoint

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/promptcell/promptcell/host/internal/endpoint/mcptest"
	"github.com/promptcell/promptcell/host/internal/endpoint/message"
	"github.com/promptcell/promptcell/host/internal/model"
)

func TestHostAndOrigin(t *testing.T) {
	options := HTTPOptions{AllowedHosts: []string{"Prompts.example", "other.example:8443"}, AllowedOrigins: []string{"https://app.example/"}}
	c := dialHTTP(t, newHandler(t, options, newFixture("a")), newest, "")
	c.ctx = context.WithValue(c.ctx, http.LocalAddrContextKey, &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)})
	for site, want := range map[[2]string]string{
		{"localhost:80", ""}:                      "200",
		{"[::1]:80", "http://127.0.0.1:6274"}:     "200",
		{"prompts.example:443", ""}:               "200",
		{"other.example:8443", ""}:                "200",
		{"192.0.2.1:80", ""}:                      "200",
		{"localhost", "https://app.example"}:      "200https://app.example",
		{"other.example", ""}:                     "403",
		{"192.0.2.2", ""}:                         "403",
		{"localhost.example", ""}:                 "403",
		{"", ""}:                                  "403",
		{"localhost", "null"}:                     "403",
		{"localhost", "http://app.example"}:       "403",
		{"localhost", "http://localhost.example"}: "403",
	} {
		r := c.with("Origin", site[1]).request(http.MethodPost, get(newest, 1, "echo"))
		r.Host = site[0]
		reply := c.serve(r)
		if got := fmt.Sprint(reply.Code, reply.Header().Get("Access-Control-Allow-Origin")); got != want {
			t.Errorf("%q: got %s, want %s", site, got, want)
		}
	}
}

func TestAuthentication(t *testing.T) {
	oauth := &OAuthResource{URL: "https://prompts.example/mcp", AuthorizationServers: []string{"https://id.example"}, Scopes: []string{"read"}}
	h := newHandler(t, HTTPOptions{Authenticate: byToken, OAuth: oauth, AllowedOrigins: []string{"https://app.example"}}, newFixture("a"))
	h.Route("/extra", func(w http.ResponseWriter, _ *http.Request, caller model.Caller) { fmt.Fprint(w, caller.User) })
	c := dialHTTP(t, h, newest, "a/ann")
	line := get(newest, 1, "echo")

	refused := c.with("Authorization", "Bearer wrong").do(http.MethodPost, line)
	equal(t, refused.Code, http.StatusUnauthorized)
	equal(t, refused.Body.String(), "a valid bearer token is needed\n")
	equal(t, refused.Header().Get("WWW-Authenticate"),
		`Bearer realm="promptcell", error="invalid_token", resource_metadata="https://prompts.example/.well-known/oauth-protected-resource/mcp", scope="read"`)
	c.with("Authorization", "Bearer gone/ann").expect(http.StatusForbidden, http.MethodPost, line, "not served")

	preflight := c.with("Authorization").with("Origin", "https://app.example").with("Access-Control-Request-Headers", "mcp-name").do(http.MethodOptions, "")
	equal(t, fmt.Sprint(preflight.Code, preflight.Header()["Access-Control-Allow-Headers"]), "204 [mcp-name]")

	for url, want := range map[string]string{
		"http://localhost/extra":                                    "a valid bearer token",
		"http://elsewhere.example/extra":                            "is not allowed",
		"http://10.1.2.3/healthz":                                   "ok",
		"https://prompts.example" + metadataPath:                    `"resource":"https://prompts.example/mcp"`,
		"https://prompts.example" + metadataPath + "/mcp":           `"authorization_servers":["https://id.example"]`,
		"https://prompts.example" + metadataPath + "/other-service": "not found",
	} {
		contains(t, c.serve(httptest.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)).Body.String(), want)
	}
	r := c.request(http.MethodGet, "")
	r.URL.Path = "/extra"
	equal(t, c.serve(r).Body.String(), "ann")
}

func TestOAuthCheck(t *testing.T) {
	issuers := []string{"https://id.example"}
	equal(t, (&OAuthResource{URL: "https://a.example/mcp", AuthorizationServers: issuers}).Check(), nil)
	contains(t, (&OAuthResource{URL: "a.example/mcp", AuthorizationServers: issuers}).Check().Error(), "must look like")
	contains(t, (&OAuthResource{URL: "https://a.example/mcp"}).Check().Error(), "no authorization server")
}

func TestAuthenticateHasTheLastWord(t *testing.T) {
	catalog := newFixture("a")
	h := newHandler(t, HTTPOptions{Authenticate: func(r *http.Request) (model.Caller, error) {
		if r.Header.Get("Panic") != "" {
			panic("secret of the host")
		}
		return model.Caller{ModelRoute: "gateway", InContext: new(true)}, nil
	}}, catalog)
	c := dialHTTP(t, h, oldest, "")
	c.ask(request(oldest, 1, "prompts/get", `"name":"echo","_meta":{"promptcell/model_route":"mine","promptcell/in_context":false}`))
	caller := catalog.lastRequest().Caller
	equal(t, fmt.Sprintf("%s %s %v", caller.Tenant, caller.ModelRoute, *caller.InContext), "default gateway true")
	c.with("Panic", "yes").expect(http.StatusServiceUnavailable, http.MethodPost, get(oldest, 1, "echo"), "try again")
}

func TestReadiness(t *testing.T) {
	ready := false
	h := newHandler(t, HTTPOptions{Ready: func() bool { return ready }})
	status := func() int {
		return dialHTTP(t, h, newest, "").serve(httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/readyz", nil)).Code
	}
	equal(t, status(), http.StatusServiceUnavailable)
	ready = true
	equal(t, status(), http.StatusOK)
	h.Close()
	equal(t, status(), http.StatusServiceUnavailable)
}

func TestStatuses(t *testing.T) {
	const post, bad = http.MethodPost, http.StatusBadRequest
	h := newHandler(t, HTTPOptions{}, newFixture("a"))
	modern, line := dialHTTP(t, h, newest, ""), get(newest, 1, "echo")
	modern.expect(bad, post, get(newest, 1, "absent"), "-32602")
	modern.expect(http.StatusOK, post, get(newest, 1, "slow"), "-32603")
	modern.expect(http.StatusNotFound, post, request(newest, 1, "ping", ""), "-32601")
	modern.expect(bad, post, get(oldest, 1, "echo"), "-32602", "protocolVersion")
	modern.expect(bad, post, request(newest, 1, "subscriptions/listen", ""), "-32602")
	modern.expect(bad, post, "["+line+"]", "no batches")
	modern.expect(http.StatusAccepted, post, cancellation(1))
	modern.expect(http.StatusMethodNotAllowed, http.MethodGet, "")
	modern.with(versionHeader, "2999-01-01").expect(bad, post, get("2999-01-01", 1, "echo"), "-32022", `"supported":["2026-07-28"`)
	modern.with(nameHeader, encodeHeader("écho")).expect(http.StatusOK, post, get(newest, 1, "écho"))
	for _, name := range []string{versionHeader, methodHeader, nameHeader} {
		modern.with(name).expect(bad, post, line, "-32020", name)
		modern.with(name, lastWithSessions).expect(bad, post, line, "-32020", name)
	}
	modern.with(nameHeader, "echo", "other").expect(bad, post, line, "-32020")

	old, line := dialHTTP(t, h, lastWithSessions, ""), get(oldest, 1, "echo")
	old.expect(http.StatusOK, post, get(oldest, 1, "absent"), "-32602")
	old.expect(bad, post, "", "-32700")
	old.expect(http.StatusMethodNotAllowed, http.MethodPut, line)
	old.with(sessionHeader).expect(http.StatusOK, post, line, "a: hi")
	old.with(sessionHeader).expect(http.StatusMethodNotAllowed, http.MethodGet, "", sessionHeader)
	old.with(versionHeader, "1999-01-01").expect(bad, post, line, "-32022")
	old.with("Content-Type", "text/plain").expect(http.StatusUnsupportedMediaType, post, line)
	old.with("Content-Type", "Application/JSON; charset=utf-8").expect(http.StatusOK, post, line)
	old.with("Accept", "text/html").expect(http.StatusNotAcceptable, post, line)
	old.with("Accept", jsonType).expect(http.StatusNotAcceptable, http.MethodGet, "")
	dialHTTP(t, h, batching, "").expect(http.StatusAccepted, post, "["+initialized+"]")
}

func TestASessionIsItsUsers(t *testing.T) {
	c := dialHTTP(t, newHandler(t, HTTPOptions{Authenticate: byToken}, newFixture("a"), newFixture("b")), lastWithSessions, "a/ann")
	line := get(oldest, 1, "echo")
	unknown := c.with(sessionHeader, "made-up").ask(line)
	for _, method := range []string{http.MethodPost, http.MethodGet, http.MethodDelete} {
		c.with("Authorization", "Bearer a/bob").expect(http.StatusNotFound, method, line, unknown)
		c.with("Authorization", "Bearer b/ann").expect(http.StatusNotFound, method, line, unknown)
	}
	c.expect(http.StatusOK, http.MethodPost, line, "a: hi")
	c.expect(http.StatusNoContent, http.MethodDelete, "")
	c.expect(http.StatusNotFound, http.MethodPost, line, unknown)
}

func TestACursorIsItsTenants(t *testing.T) {
	a := newFixture("a")
	a.set(manyPrompts(pageSize + 1)...)
	h := newHandler(t, HTTPOptions{Authenticate: byToken}, a, newFixture("b"))
	for _, version := range eras {
		cursor := listPage(t, dialHTTP(t, h, version, "a/ann").ask, version, "").NextCursor
		contains(t, dialHTTP(t, h, version, "b/ann").ask(request(version, 1, "prompts/list", `"cursor":"`+cursor+`"`)), "invalid cursor")
	}
}

func TestHTTPCancellation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		catalog := newFixture("a")
		h := newHandler(t, HTTPOptions{}, catalog)
		start := func(c *webClient) {
			go c.ask(get(c.version, 1, "block"))
			mcptest.Await(t, catalog.started)
		}
		for _, version := range eras {
			c := dialHTTP(t, h, version, "")
			var disconnect context.CancelFunc
			c.ctx, disconnect = context.WithCancel(c.ctx)
			start(c)
			disconnect()
			mcptest.Await(t, catalog.cancelled)
		}
		c := dialHTTP(t, h, oldest, "")
		start(c)
		dialHTTP(t, h, oldest, "").ask(cancellation(1))
		synctest.Wait()
		equal(t, len(catalog.cancelled), 0)
		c.ask(cancellation(1))
		mcptest.Await(t, catalog.cancelled)
		synctest.Wait()
		start(c)
		c.do(http.MethodDelete, "")
		mcptest.Await(t, catalog.cancelled)
		synctest.Wait()
		equal(t, len(h.running.sessions), 0)
	})
}

func TestOnlyACancelledCallGoesWithoutAReply(t *testing.T) {
	line := get(batching, 1, "block")
	for _, body := range []string{line, "[" + line + "]"} {
		catalog := newFixture("a")
		c := dialHTTP(t, newHandler(t, HTTPOptions{}, catalog), batching, "")
		interrupted := func(method, interruption string) string {
			replies := make(chan *httptest.ResponseRecorder, 1)
			go func() { replies <- c.do(http.MethodPost, body) }()
			mcptest.Await(t, catalog.started)
			c.do(method, interruption)
			reply := mcptest.Await(t, replies)
			return fmt.Sprint(reply.Code, " ", reply.Header().Get("Content-Type"), reply.Body)
		}
		equal(t, interrupted(http.MethodPost, cancellation(1)), "200 "+streamType)
		contains(t, interrupted(http.MethodDelete, ""), "200 "+jsonType, `"id":1,"error"`)
	}
}

func TestOversizedBodies(t *testing.T) {
	c := dialHTTP(t, newHandler(t, HTTPOptions{}, newFixture("a")), oldest, "")
	for _, declared := range []int64{-1, 1 << 40, 10} {
		r := c.request(http.MethodPost, "")
		r.Body, r.ContentLength = io.NopCloser(zeros{}), declared
		reply := c.serve(r)
		equal(t, reply.Code, http.StatusRequestEntityTooLarge)
		contains(t, reply.Body.String(), "input limit")
	}
}

func TestStalledUploadsUseOnlyTheirTenantsRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHandler(t, HTTPOptions{Authenticate: byToken}, newFixture("a"), newFixture("b"))
		a, b := dialHTTP(t, h, oldest, "a/ann"), dialHTTP(t, h, oldest, "b/bob")
		stall, release := io.Pipe()
		size := int64(message.MaxSize(testInputLimit))
		for range largestBodies {
			r := a.request(http.MethodPost, "")
			r.Body, r.ContentLength = io.NopCloser(io.MultiReader(io.LimitReader(zeros{}, size-2), stall)), size-1
			go a.serve(r)
			synctest.Wait()
		}
		large := get(oldest, 1, "echo") + strings.Repeat(" ", 2*smallBody)
		a.expect(http.StatusTooManyRequests, http.MethodPost, large, `"retryable":true`)
		a.expect(http.StatusOK, http.MethodPost, get(oldest, 1, "echo"))
		b.expect(http.StatusOK, http.MethodPost, large)
		release.Close()
		synctest.Wait()
		equal(t, len(h.bodies.held), 0)
	})
}

func TestUnreadRepliesUseOnlyTheirTenantsRoom(t *testing.T) {
	h := newHandler(t, HTTPOptions{Authenticate: byToken}, newFixture("a"), newFixture("b"))
	a, b := dialHTTP(t, h, batching, "a/ann"), dialHTTP(t, h, batching, "b/bob")
	large := request(batching, 1, "prompts/get", `"name":"echo","arguments":{"text":"`+strings.Repeat("a", smallBody)+`"}`)
	h.replies.take("a", replyRoom-3*smallBody/2, replyRoom)
	unread, write := io.Pipe()
	defer unread.Close()
	go h.ServeHTTP(pipeResponse{httptest.NewRecorder(), write}, a.request(http.MethodPost, large))
	must(unread.Read(make([]byte, 1)))

	a.expect(http.StatusTooManyRequests, http.MethodPost, large, `"retryable":true`)
	a.expect(http.StatusTooManyRequests, http.MethodPost, "["+large+","+get(batching, 2, "block")+"]")
	a.expect(http.StatusOK, http.MethodPost, get(batching, 1, "echo"))
	b.expect(http.StatusOK, http.MethodPost, large)
}
