package endpoint

import (
	"bufio"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/promptcell/promptcell/host/internal/endpoint/mcptest"
	"github.com/promptcell/promptcell/host/internal/endpoint/message"
	"github.com/promptcell/promptcell/host/internal/model"
)

// byToken reads a bearer token of the form tenant/user/scope/scope.
func byToken(r *http.Request) (model.Caller, error) {
	token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	parts := strings.Split(token, "/")
	if !ok || len(parts) < 2 {
		return model.Caller{}, errors.New("secret of the host")
	}
	return model.Caller{Tenant: parts[0], User: parts[1], Scopes: parts[2:]}, nil
}

func newHandler(t *testing.T, options HTTPOptions, catalogs ...*fixture) *Handler {
	options.Version = "1.2"
	options.Catalog = func(tenant string) Catalog {
		for i, catalog := range catalogs {
			if catalog.name == tenant || (i == 0 && tenant == DefaultTenant) {
				return catalog
			}
		}
		return nil
	}
	h := NewHandler(options)
	t.Cleanup(h.Close)
	return h
}

// A webClient speaks raw HTTP to a handler, with no network between, so that it works in a synctest bubble.
type webClient struct {
	t       *testing.T
	ctx     context.Context
	handler http.Handler
	version string
	header  http.Header
}

func dialHTTP(t *testing.T, handler http.Handler, version, token string) *webClient {
	c := &webClient{t: t, ctx: t.Context(), handler: handler, version: version, header: http.Header{
		"Content-Type": {jsonType}, "Accept": {jsonType + ", " + streamType}, "Authorization": {"Bearer " + token},
	}}
	if !isSessionless(version) {
		reply := c.do(http.MethodPost, initialize(version))
		contains(t, reply.Body.String(), `"protocolVersion":"`+version+`"`)
		c.header.Set(sessionHeader, reply.Header().Get(sessionHeader))
		equal(t, c.do(http.MethodPost, initialized).Code, http.StatusAccepted)
	}
	if !hasBatches(version) { // older versions have no such header
		c.header.Set(versionHeader, version)
	}
	return c
}

// with returns a client that sends other values of a header, or none.
func (c *webClient) with(name string, values ...string) *webClient {
	other := *c
	other.header = c.header.Clone()
	other.header[name] = values
	return &other
}

func (c *webClient) request(method, body string) *http.Request {
	r := httptest.NewRequestWithContext(c.ctx, method, "http://localhost"+Path, strings.NewReader(body))
	if messages, _ := new(message.Parser).Parse([]byte(body)); isSessionless(c.version) {
		r.Header.Set(methodHeader, messages[0].Method)
		r.Header.Set(nameHeader, messages[0].Name)
	}
	maps.Copy(r.Header, c.header)
	return r
}

func (c *webClient) serve(r *http.Request) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	c.handler.ServeHTTP(reply, r)
	return reply
}

func (c *webClient) do(method, body string) *httptest.ResponseRecorder {
	return c.serve(c.request(method, body))
}

func (c *webClient) ask(body string) string { return c.do(http.MethodPost, body).Body.String() }

func (c *webClient) expect(status int, method, body string, wants ...string) {
	c.t.Helper()
	reply := c.do(method, body)
	equal(c.t, reply.Code, status)
	contains(c.t, reply.Body.String(), wants...)
}

type pipeResponse struct {
	*httptest.ResponseRecorder
	body io.Writer
}

func (p pipeResponse) Write(data []byte) (int, error)       { return p.body.Write(data) }
func (p pipeResponse) WriteString(text string) (int, error) { return p.Write([]byte(text)) }

// subscribe opens the version's stream of changes, and returns its first event and the later ones.
// The channel closes with the stream.
func (c *webClient) subscribe() (first string, events chan string) {
	r := c.request(http.MethodGet, "")
	if isSessionless(c.version) {
		r = c.request(http.MethodPost, listen(1))
	}
	read, write := io.Pipe()
	go func() {
		defer write.Close()
		c.handler.ServeHTTP(pipeResponse{httptest.NewRecorder(), write}, r)
	}()
	events = make(chan string, 100)
	go readEvents(read, events)
	return mcptest.Await(c.t, events), events
}

func readEvents(body io.Reader, events chan<- string) {
	defer close(events)
	var event string
	for lines := bufio.NewScanner(body); lines.Scan(); {
		if lines.Text() != "" {
			event += lines.Text() + "\n"
			continue
		}
		if event != ":\n" {
			events <- event
		}
		event = ""
	}
	if event != "" {
		events <- event
	}
}
