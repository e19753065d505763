package endpoint

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/promptcell/promptcell/internal/loopback"
	"github.com/promptcell/promptcell/sdk/wire"
)

// checkSite keeps web pages from using the server through a visitor's browser, by DNS
// rebinding or across origins. It reports whether the request is still to be answered.
func (h *Handler) checkSite(w http.ResponseWriter, r *http.Request) bool {
	if !h.allowsHost(r) {
		http.Error(w, fmt.Sprintf("the host %s is not allowed: add it to the server's allowed hosts", wire.Quote(r.Host)), http.StatusForbidden)
		return false
	}
	origin := r.Header.Get("Origin")
	switch {
	case origin == "":
		return true
	case h.allowsOrigin(origin):
		return !serveCORS(w, r, origin)
	case isLoopbackOrigin(origin):
		return true // without CORS headers, so another local page still cannot read or post JSON
	}
	http.Error(w, fmt.Sprintf("the origin %s is not allowed: add it to the server's allowed origins", wire.Quote(origin)), http.StatusForbidden)
	return false
}

func (h *Handler) allowsHost(r *http.Request) bool {
	name := hostname(r.Host)
	return loopback.Is(name) || isOwnAddress(r, name) || h.options.OAuth.isAt(name) ||
		slices.ContainsFunc(h.options.AllowedHosts, func(allowed string) bool {
			return allowed == "*" || strings.EqualFold(allowed, r.Host) || strings.EqualFold(strings.Trim(allowed, "[]"), name)
		})
}

func (h *Handler) allowsOrigin(origin string) bool {
	return slices.ContainsFunc(h.options.AllowedOrigins, func(allowed string) bool {
		return allowed == "*" || strings.EqualFold(strings.TrimSuffix(allowed, "/"), origin)
	})
}

func hostname(hostPort string) string { return (&url.URL{Host: hostPort}).Hostname() }

func isLoopbackOrigin(origin string) bool {
	parsed, err := url.Parse(origin)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && loopback.Is(parsed.Hostname())
}

// isOwnAddress reports whether name is the IP address that the request came to. No DNS is involved then.
func isOwnAddress(r *http.Request, name string) bool {
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return ok && local.IP.Equal(net.ParseIP(name))
}

// serveCORS lets a page read the answer. It reports whether the request was only a preflight.
func serveCORS(w http.ResponseWriter, r *http.Request, origin string) bool {
	header := w.Header()
	header.Add("Vary", "Origin")
	header.Set("Access-Control-Allow-Origin", origin)
	if r.Method != http.MethodOptions {
		header.Set("Access-Control-Expose-Headers", sessionHeader+", WWW-Authenticate, Retry-After")
		return false
	}
	header.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
	header.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	header.Set("Access-Control-Max-Age", "600")
	w.WriteHeader(http.StatusNoContent)
	return true
}
