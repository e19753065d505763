package server

import (
	"crypto/sha256"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/config"
	"github.com/promptcell/promptcell/host"
)

type tokenHash = [sha256.Size]byte

// NeedTokens reports whether callers must say who they are: anything but one open PATH.
func NeedTokens(all []config.Tenant) bool {
	return len(all) == 0 || slices.ContainsFunc(all, func(t config.Tenant) bool { return t.Declared || len(t.Tokens) > 0 })
}

func callersOf(all []config.Tenant) map[tokenHash]host.Caller {
	callers := map[tokenHash]host.Caller{}
	for _, tenant := range all {
		for _, token := range tenant.Tokens {
			callers[token.SHA256] = host.Caller{Tenant: tenant.Name, User: token.User, Scopes: token.Scopes}
		}
	}
	return callers
}

// Authenticate returns the caller whose bearer token a request has, under the current configuration.
func (t *Tenants) Authenticate(r *http.Request) (host.Caller, error) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if !t.guarded {
		return host.Caller{}, nil
	}
	token, ok := BearerToken(r)
	if !ok {
		return host.Caller{}, errors.New("the request has no bearer token")
	}
	// The time that a lookup takes tells at most something of a hash, and nothing of a token.
	caller, known := t.callers[sha256.Sum256([]byte(token))]
	if !known {
		return host.Caller{}, errors.New("the bearer token is not in the configuration")
	}
	return caller, nil
}

// BearerToken returns the token of a request's Authorization header.
func BearerToken(r *http.Request) (token string, ok bool) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	token = strings.TrimSpace(token)
	return token, strings.EqualFold(scheme, "Bearer") && token != ""
}
