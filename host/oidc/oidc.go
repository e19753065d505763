// Package oidc authenticates requests by the JWTs of an OpenID Connect issuer.
// Give [Authenticator.Authenticate] to [host.ServeOptions].
package oidc

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	gooidc "github.com/coreos/go-oidc/v3/oidc"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/host/internal/secure"
)

// Options say whose tokens are accepted and how their claims are read. A claim's name may be a
// path into nested objects, such as "realm_access.roles".
type Options struct {
	// Issuer is the tokens' iss, to the letter. It is an https URL, or an http one on this machine.
	Issuer string
	// Audience must be in a token's aud. For MCP it is the endpoint's public URL.
	Audience string
	// TenantClaim names the caller's tenant, and a token without it is refused. If it is
	// empty, all callers belong to [host.DefaultTenant].
	TenantClaim string
	// UserClaim is "sub" by default.
	UserClaim string
	// ScopesClaim holds a list, or words with spaces between. The default is "scope", or else "scp".
	ScopesClaim string
	// Transport reaches the issuer. The default is http.DefaultTransport.
	Transport http.RoundTripper
	// Logger is told when the issuer's keys cannot be fetched.
	Logger *slog.Logger
}

// Authenticator checks the signature, issuer, audience and lifetime of tokens. It is safe for
// concurrent use and needs no closing.
type Authenticator struct {
	options  Options
	keys     *keyring
	verified verifiedTokens
}

// New does not contact the issuer; the first token does.
func New(options Options) (*Authenticator, error) {
	if _, err := secure.URL(options.Issuer); err != nil {
		return nil, fmt.Errorf("the OIDC issuer: %w", err)
	}
	if options.Audience == "" {
		return nil, errors.New("OIDC needs an audience, or tokens meant for any other service would be accepted")
	}
	return &Authenticator{options: options, keys: newKeyring(options)}, nil
}

// Authenticate returns the caller behind a request's bearer token. A token seen before costs a
// hash and a map lookup. The error is [host.ErrOverloaded] when it cannot be decided without
// the issuer, and that is down.
func (a *Authenticator) Authenticate(r *http.Request) (host.Caller, error) {
	const longest = 64 << 10
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	token = strings.TrimSpace(token)
	if !strings.EqualFold(scheme, "Bearer") || len(token) > longest || strings.Count(token, ".") != 2 {
		return host.Caller{}, errors.New("the request has no bearer JWT")
	}
	keys := a.keys.current(r.Context())
	hash := sha256.Sum256([]byte(token))
	known, ok := a.verified.get(hash)
	if !ok || known.keys != keys || time.Now().After(known.expiry) {
		var err error
		if known, err = a.verify(r.Context(), token, keys); err != nil {
			return host.Caller{}, err
		}
		a.verified.put(hash, known)
	}
	known.caller.Scopes = slices.Clone(known.caller.Scopes)
	return known.caller, nil
}

func (a *Authenticator) verify(ctx context.Context, token string, keys *keySet) (verifiedToken, error) {
	check := signatureCheck{ring: a.keys, keys: keys}
	config := gooidc.Config{ClientID: a.options.Audience}
	for _, algorithm := range algorithms() {
		config.SupportedSigningAlgs = append(config.SupportedSigningAlgs, string(algorithm))
	}
	verified, err := gooidc.NewVerifier(a.options.Issuer, &check, &config).Verify(ctx, token)
	if err != nil {
		return verifiedToken{}, cmp.Or(check.outage, err)
	}
	var all claims
	if err := verified.Claims(&all); err != nil {
		return verifiedToken{}, err
	}
	caller, err := all.caller(a.options)
	return verifiedToken{caller: caller, expiry: verified.Expiry, keys: check.keys}, err
}
