package host

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"

	"github.com/promptcell/promptcell/host/internal/endpoint"
	"github.com/promptcell/promptcell/host/internal/endpoint/profile"
)

// ServeOptions configure an MCP endpoint.
type ServeOptions struct {
	// Profile adapts lists and results to a client that handles only part of MCP.
	Profile ClientProfile
	// StdioCaller is the user and scopes of a stdio client. The other options are for HTTP.
	StdioCaller Caller

	// Authenticate says who sends each request, and is asked again every second while a
	// stream is open. It must not read the body. An error gives status 401, or 503 if it is
	// [ErrOverloaded] or [ErrInternal]; its text is not sent. Nil serves [DefaultTenant] to anyone.
	Authenticate func(*http.Request) (Caller, error)
	// OAuth tells clients where to get a token.
	OAuth *OAuthResource
	// AllowedHosts are the names, such as "prompts.example.com", by which clients may know
	// the server, besides loopback names and its own IP address.
	AllowedHosts []string
	// AllowedOrigins are the web pages, such as "https://app.example.com", that may call it.
	AllowedOrigins []string
	// MaxStreams bounds each tenant's open streams of changes. The default is 1,000.
	MaxStreams int

	// AllowUnauthenticated lets ListenAndServe listen beyond loopback without Authenticate.
	AllowUnauthenticated bool
	// TLS makes ListenAndServe speak HTTPS.
	TLS *tls.Config
	// Listening is told the endpoint's URL once ListenAndServe has its address.
	Listening func(url string)
}

type (
	// OAuthResource is the endpoint's public URL, the issuers of its tokens and the scopes to ask for.
	OAuthResource = endpoint.OAuthResource
	// ClientProfile names a client with known limits. As text it is "gemini-cli", "zed" or empty.
	ClientProfile = profile.Profile
)

// The client profiles.
const (
	AnyClient = profile.Any
	GeminiCLI = profile.GeminiCLI
	Zed       = profile.Zed
)

// ErrUnprotected is ListenAndServe's refusal to serve a network without authentication.
var ErrUnprotected = errors.New("anyone who can reach this address could use the server")

// ClientWarnings says where a known client would hide a prompt or cut it short, unless it
// is served with that client's profile. The sample is a result of the prompt, or nil.
func ClientWarnings(prompt *Prompt, sample *Result) []Problem {
	return profile.Warnings(prompt, sample)
}

// ServeStdio serves one MCP client, a message a line, until its input or ctx ends or the
// tenant is removed. It answers the calls in flight, then returns nil unless in or out
// failed. It closes neither, so a read of in may still be waiting.
func (t *Tenant) ServeStdio(ctx context.Context, in io.Reader, out io.Writer, options ServeOptions) error {
	caller := options.StdioCaller
	caller.Tenant = t.name
	return endpoint.ServeStdio(ctx, localTenant{servedTenant{t}}, caller, in, out, t.host.endpointOptions(options))
}

// Handler serves MCP's Streamable HTTP at /mcp, with /healthz, /readyz, the OAuth metadata and
// the publishing API under /v1/. Its streams end when their http.Server shuts down or the host is closed.
func (h *Host) Handler(options ServeOptions) http.Handler {
	handler := h.newHandler(options)
	context.AfterFunc(h.life, handler.Close)
	return handler
}

// ListenAndServe serves [Host.Handler] on a TCP address, with timeouts for slow clients.
// When ctx ends it gives calls in flight three seconds, and returns nil.
func (h *Host) ListenAndServe(ctx context.Context, address string, options ServeOptions) error {
	listener, err := listen(address, options)
	if err != nil {
		return err
	}
	if options.Listening != nil {
		scheme := "http://"
		if options.TLS != nil {
			scheme = "https://"
		}
		options.Listening(scheme + listener.Addr().String() + endpoint.Path)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(h.life, stop)()
	return h.newHandler(options).Serve(ctx, listener, options.TLS)
}

func listen(address string, options ServeOptions) (net.Listener, error) {
	if err := options.OAuth.Check(); err != nil {
		return nil, err
	}
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %q, which should look like 127.0.0.1:8080: %w", address, err)
	}
	if !resolved.IP.IsLoopback() && options.Authenticate == nil && !options.AllowUnauthenticated {
		return nil, fmt.Errorf("%q is not a loopback address and there is no authentication: %w", address, ErrUnprotected)
	}
	return net.ListenTCP("tcp", resolved)
}

func (h *Host) newHandler(options ServeOptions) *endpoint.Handler {
	handler := endpoint.NewHandler(endpoint.HTTPOptions{
		Options: h.endpointOptions(options), Catalog: h.servedTenant, Ready: h.ready,
		Authenticate: options.Authenticate, OAuth: options.OAuth, MaxStreams: options.MaxStreams,
		AllowedHosts: slices.Clone(options.AllowedHosts), AllowedOrigins: slices.Clone(options.AllowedOrigins),
	})
	h.routePublishing(handler)
	return handler
}

func (h *Host) endpointOptions(options ServeOptions) endpoint.Options {
	return endpoint.Options{Version: h.version, Logger: h.telemetry.log, Profile: options.Profile}
}

func (h *Host) servedTenant(name string) endpoint.Catalog {
	if t := h.Tenant(name); t != nil {
		return servedTenant{t}
	}
	return nil
}

// servedTenant adds the methods that only an endpoint needs.
type servedTenant struct{ *Tenant }

func (t servedTenant) InputLimit() int64 { return t.inputLimit() }

func (t servedTenant) AdmitList(ctx context.Context) error { return t.settings.Load().lists.await(ctx) }

func (t servedTenant) ChargeList(size int) { t.settings.Load().lists.spend(size / listUnit) }

func (t servedTenant) Idle() { t.owner.Wipe() }

func (t servedTenant) Reject(ctx context.Context, request Request, cause error) error {
	return t.reject(ctx, request, cause)
}

// localTenant lists without a limit, since whoever is on stdio started the server.
type localTenant struct{ servedTenant }

func (localTenant) AdmitList(context.Context) error { return nil }

func (localTenant) ChargeList(int) {}
