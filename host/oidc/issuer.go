package oidc

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	gooidc "github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"

	"github.com/promptcell/promptcell/host/internal/secure"
)

// algorithms are those with public keys. Neither "none" nor HMAC is among them.
func algorithms() []jose.SignatureAlgorithm {
	return []jose.SignatureAlgorithm{
		jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
	}
}

type issuer struct {
	url    string
	client *http.Client
}

// fetchKeys reads the discovery document each time, since the keys may move.
func (i issuer) fetchKeys(ctx context.Context) (*keySet, error) {
	provider, err := gooidc.NewProvider(gooidc.ClientContext(ctx, i.client), i.url)
	if err != nil {
		return nil, err
	}
	var discovered struct {
		Keys string `json:"jwks_uri"`
	}
	if err := provider.Claims(&discovered); err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, discovered.Keys, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Cache-Control", "no-cache")
	response, err := i.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", discovered.Keys, response.Status)
	}
	document, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	return parseKeys(document)
}

// secureTransport holds every request to the rule for the issuer's URL, redirects included,
// and bounds every answer.
type secureTransport struct{ http.RoundTripper }

func (t secureTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	const longestAnswer = 1 << 20
	if _, err := secure.URL(request.URL.String()); err != nil {
		return nil, err
	}
	response, err := t.RoundTripper.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, longestAnswer)
	}
	return response, err
}

// A keySet is the issuer's keys at one time. Nil has none.
type keySet struct {
	keys   []jose.JSONWebKey
	digest [32]byte
}

// parseKeys passes over the keys that it cannot use, as RFC 7517 says to.
func parseKeys(document []byte) (*keySet, error) {
	var published struct {
		Keys []json.RawMessage `json:"keys"`
	}
	if err := json.Unmarshal(document, &published); err != nil || published.Keys == nil {
		return nil, errors.New("the issuer's jwks_uri does not hold a set of keys")
	}
	set := &keySet{digest: sha256.Sum256(document)}
	for _, text := range published.Keys {
		var key jose.JSONWebKey
		if key.UnmarshalJSON(text) == nil && key.IsPublic() && key.Valid() && key.Use != "enc" {
			set.keys = append(set.keys, key)
		}
	}
	return set, nil
}

func (s *keySet) verify(signed *jose.JSONWebSignature) ([]byte, error) {
	if s != nil {
		header := signed.Signatures[0].Header
		for _, key := range s.keys {
			if (header.KeyID == "" || header.KeyID == key.KeyID) && (key.Algorithm == "" || key.Algorithm == header.Algorithm) {
				if payload, err := signed.Verify(key); err == nil {
					return payload, nil
				}
			}
		}
	}
	return nil, errors.New("none of the issuer's keys signed the token")
}

// names reports whether the token names a key of the set, so that no newer key could help it.
func (s *keySet) names(signed *jose.JSONWebSignature) bool {
	id := signed.Signatures[0].Header.KeyID
	return s != nil && id != "" && slices.ContainsFunc(s.keys, func(key jose.JSONWebKey) bool { return key.KeyID == id })
}
