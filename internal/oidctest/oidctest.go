// Package oidctest is an OpenID Connect issuer for tests.
package oidctest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
)

// Audience is that of the issuer's tokens.
const Audience = "https://prompts.example.com/mcp"

// Issuer is the handler of a discovery document and its keys.
type Issuer struct {
	URL string
	// Down makes it answer 503. Fetches counts the requests for its keys.
	Down    atomic.Bool
	Fetches atomic.Int64
	keys    atomic.Pointer[jose.JSONWebKeySet]
}

// NewKey returns a private key.
func NewKey(t testing.TB, id string) jose.JSONWebKey {
	t.Helper()
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	return jose.JSONWebKey{Key: private, KeyID: id, Algorithm: string(jose.ES256)}
}

// Publish replaces the issuer's keys.
func (i *Issuer) Publish(keys ...jose.JSONWebKey) {
	set := jose.JSONWebKeySet{Keys: []jose.JSONWebKey{}}
	for _, key := range keys {
		set.Keys = append(set.Keys, key.Public())
	}
	i.keys.Store(&set)
}

func (i *Issuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case i.Down.Load():
		http.Error(w, "down", http.StatusServiceUnavailable)
	case r.URL.Path == "/keys":
		i.Fetches.Add(1)
		_ = json.NewEncoder(w).Encode(i.keys.Load())
	default:
		_ = json.NewEncoder(w).Encode(map[string]string{"issuer": i.URL, "jwks_uri": i.URL + "/keys"})
	}
}

// Claims are a token's. Nil removes one.
type Claims map[string]any

// Token signs a token of the user "ann" that lasts two days, with some claims changed.
func (i *Issuer) Token(t testing.TB, key jose.JSONWebKey, changes Claims) string {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	claims := Claims{"iss": i.URL, "aud": Audience, "sub": "ann", "exp": time.Now().Add(48 * time.Hour).Unix()}
	maps.Copy(claims, changes)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	payload, err := json.Marshal(claims)
	must(err)
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.SignatureAlgorithm(key.Algorithm), Key: key}, nil)
	must(err)
	signed, err := signer.Sign(payload)
	must(err)
	token, err := signed.CompactSerialize()
	must(err)
	return token
}
