package endpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/promptcell/promptcell/host/internal/model"
)

// Path is where a Handler serves MCP.
const Path = "/mcp"

// DefaultTenant serves callers who name no tenant.
const DefaultTenant = "default"

// HTTPOptions configure a Handler. Package host documents those that it passes on.
type HTTPOptions struct {
	Options
	// Catalog returns a tenant's catalog, or nil if there is no such tenant.
	Catalog func(tenant string) Catalog
	// Ready answers /readyz. Nil means always.
	Ready func() bool

	Authenticate                 func(*http.Request) (model.Caller, error)
	AllowedHosts, AllowedOrigins []string
	OAuth                        *OAuthResource
	MaxStreams                   int
}

// Handler serves Streamable HTTP for every version of MCP.
//
// It keeps nothing for a client between requests, so any replica can answer any of them.
type Handler struct {
	*server
	options HTTPOptions
	routes  *http.ServeMux

	idleLinks chan *link
	deleted   recentSet
	// By tenant: open streams, and the bytes of large bodies and replies in transit.
	streams, bodies, replies quota

	open      context.Context // ends with Close
	close     context.CancelFunc
	shutdowns sync.Map // of *http.Server to a context that ends with its Shutdown
}

// NewHandler returns a handler of Path, /healthz, /readyz and the OAuth metadata.
func NewHandler(options HTTPOptions) *Handler {
	options.MaxStreams = cmp.Or(options.MaxStreams, 1000)
	h := &Handler{server: newServer(options.Options), options: options, routes: http.NewServeMux(), idleLinks: make(chan *link, 64)}
	h.open, h.close = context.WithCancel(context.Background())
	// Probes name the server by whatever address they have, and learn nothing private.
	h.routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	h.routes.HandleFunc("GET /readyz", h.serveReady)
	h.routeMetadata()
	h.Route(Path, h.serveMCP)
	h.Route(Path+"/{$}", h.serveMCP)
	return h
}

// Route serves a path, for all methods, behind the checks of Host and Origin and
// authentication. The caller's Tenant is never empty, but it may not exist.
func (h *Handler) Route(path string, serve func(http.ResponseWriter, *http.Request, model.Caller)) {
	h.routes.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
		if !h.checkSite(w, r) {
			return
		}
		caller, err := h.identify(r)
		if err != nil {
			h.challenge(w, r, err)
			return
		}
		serve(w, r, caller)
	})
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) { h.routes.ServeHTTP(w, r) }

// Close ends the streams and frees what the handler keeps. Calls are still answered.
func (h *Handler) Close() {
	h.close()
	for {
		select {
		case l := <-h.idleLinks:
			_ = l.Close()
		default:
			return
		}
	}
}

func (h *Handler) serveReady(w http.ResponseWriter, _ *http.Request) {
	if h.open.Err() != nil || (h.options.Ready != nil && !h.options.Ready()) {
		http.Error(w, "not ready", http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ok\n")
}

func (h *Handler) identify(r *http.Request) (caller model.Caller, err error) {
	defer h.recoverTo(&err)
	if h.options.Authenticate != nil {
		caller, err = h.options.Authenticate(r)
	}
	caller.Tenant = cmp.Or(caller.Tenant, DefaultTenant)
	return caller, err
}

// challenge answers a request that could not be authenticated. The reason stays on the server.
func (h *Handler) challenge(w http.ResponseWriter, r *http.Request, err error) {
	h.logger.DebugContext(r.Context(), "authentication failed", "error", err)
	if errors.Is(err, model.ErrOverloaded) || errors.Is(err, model.ErrInternal) {
		w.Header().Set("Retry-After", "1")
		http.Error(w, "credentials cannot be checked now; try again later", http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("WWW-Authenticate", h.options.OAuth.challenge(r.Header.Get("Authorization") != ""))
	http.Error(w, "a valid bearer token is needed", http.StatusUnauthorized)
}

func (h *Handler) serveMCP(w http.ResponseWriter, r *http.Request, caller model.Caller) {
	x := &exchange{Handler: h, w: w, r: r, catalog: h.adapt(h.options.Catalog(caller.Tenant)), caller: caller}
	version := r.Header.Get(versionHeader)
	switch {
	case x.catalog == nil:
		x.refuse(http.StatusForbidden, fmt.Sprintf("the tenant %q is not served here", caller.Tenant))
	case r.Method == http.MethodPost:
		if x.resume(version) {
			x.post()
		}
	case isSessionless(version):
		x.refuseMethod("POST")
	case r.Method != http.MethodGet && r.Method != http.MethodDelete:
		x.refuseMethod("GET, POST, DELETE")
	case r.Header.Get(sessionHeader) == "":
		// Clients take this status to mean that there is no stream. At any other they report an error and try again.
		w.Header().Set("Allow", "POST")
		x.refuse(http.StatusMethodNotAllowed, r.Method+" needs the "+sessionHeader+" header that initialize returns")
	case !x.resume(version):
	case r.Method == http.MethodGet:
		x.streamToSession()
	default:
		x.deleteSession()
	}
}
