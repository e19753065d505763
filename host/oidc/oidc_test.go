package oidc_test

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/host/oidc"
	"github.com/promptcell/promptcell/internal/oidctest"
)

type claims = oidctest.Claims

// world is an issuer with one key, reached without a network, and an authenticator that trusts it.
type world struct {
	oidctest.Issuer
	t       testing.TB
	key     jose.JSONWebKey
	handler http.Handler
	auth    *oidc.Authenticator
}

func newWorld(t testing.TB, options oidc.Options) *world {
	t.Helper()
	w := &world{t: t, key: oidctest.NewKey(t, "first")}
	w.URL, w.handler = "https://issuer.example.com", &w.Issuer
	w.Publish(w.key)
	options.Issuer, options.Audience, options.Transport = w.URL, oidctest.Audience, w
	var err error
	if w.auth, err = oidc.New(options); err != nil {
		t.Fatal(err)
	}
	return w
}

func (w *world) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	w.handler.ServeHTTP(recorder, r)
	return recorder.Result(), r.Context().Err()
}

func (w *world) token(changes claims) string { return w.Token(w.t, w.key, changes) }

func (w *world) request(token string) *http.Request {
	r := httptest.NewRequestWithContext(w.t.Context(), http.MethodPost, "/mcp", nil)
	r.Header.Set("Authorization", "Bearer "+token)
	return r
}

// want checks the outcome: "refused", "undecided", or the tenant, user and scopes.
func (w *world) want(what, token, want string) {
	w.t.Helper()
	caller, err := w.auth.Authenticate(w.request(token))
	got := fmt.Sprintf("%s/%s%q", caller.Tenant, caller.User, caller.Scopes)
	if errors.Is(err, host.ErrOverloaded) {
		got = "undecided"
	} else if err != nil {
		got = "refused"
	}
	if got != want {
		w.t.Errorf("%s: got %s (%v), want %s", what, got, err, want)
	}
}

// inWorld runs a test on a clock of its own.
func inWorld(t *testing.T, options oidc.Options, test func(w *world)) {
	synctest.Test(t, func(t *testing.T) {
		test(newWorld(t, options))
		time.Sleep(time.Minute) // for a fetch that no one waited for
	})
}

const ann = "/ann[]"

func TestOnlyTheIssuersCurrentTokensForThisAudiencePass(t *testing.T) {
	inWorld(t, oidc.Options{}, func(w *world) {
		good := w.token(nil)
		w.want("good", good, ann)
		w.want("one of several audiences", w.token(claims{"aud": []string{"other", oidctest.Audience}}), ann)
		parts := strings.Split(good, ".")
		for what, token := range map[string]string{
			"other issuer":     w.token(claims{"iss": w.URL + "/"}),
			"no issuer":        w.token(claims{"iss": nil}),
			"other audience":   w.token(claims{"aud": "https://mail.example.com"}),
			"no audience":      w.token(claims{"aud": nil}),
			"expired":          w.token(claims{"exp": time.Now().Unix() - 1}),
			"never expires":    w.token(claims{"exp": nil}),
			"not yet valid":    w.token(claims{"nbf": time.Now().Add(time.Hour).Unix()}),
			"no user":          w.token(claims{"sub": nil}),
			"stranger's key":   w.Token(t, oidctest.NewKey(t, "other"), nil),
			"key's name taken": w.Token(t, oidctest.NewKey(t, "first"), nil),
			"HMAC":             w.Token(t, jose.JSONWebKey{Key: make([]byte, 32), KeyID: "first", Algorithm: "HS256"}, nil),
			"unsigned":         base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + parts[1] + ".",
			"changed":          parts[0] + "." + strings.Split(w.token(claims{"sub": "root"}), ".")[1] + "." + parts[2],
			"not a JWT":        "pc_static",
			"empty":            "",
		} {
			w.want(what, token, "refused")
		}
	})
}

func TestRSAKeysAndKeysWithoutNames(t *testing.T) {
	private, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	inWorld(t, oidc.Options{}, func(w *world) {
		key := jose.JSONWebKey{Key: private, Algorithm: "RS256"}
		w.Publish(w.key, key)
		w.want("RS256", w.Token(t, key, nil), ann)
		key.Algorithm = "PS256"
		w.want("another algorithm than the key's", w.Token(t, key, nil), "refused")
	})
}

func TestClaims(t *testing.T) {
	org := oidc.Options{TenantClaim: "org"}
	for _, test := range []struct {
		options oidc.Options
		claims  claims
		want    string
	}{
		{org, claims{"org": "acme", "scope": "publish  staff"}, `acme/ann["publish" "staff"]`},
		{org, claims{"org": []string{"acme"}, "scp": []string{"publish"}}, `acme/ann["publish"]`},
		{org, claims{"org": uint64(12345678901234567890), "scp": "a b"}, `12345678901234567890/ann["a" "b"]`},
		{org, claims{"org": "acme", "scope": []any{"publish", 1}}, `acme/ann[]`},
		{org, nil, "refused"},
		{org, claims{"org": ""}, "refused"},
		{org, claims{"ORG": "acme"}, "refused"},
		{org, claims{"org": []string{"acme", "zenith"}}, "refused"},
		{org, claims{"org": claims{"id": "acme"}}, "refused"},
		{oidc.Options{}, claims{"org": "acme"}, ann},
		{oidc.Options{TenantClaim: "https://example.com/org"}, claims{"https://example.com/org": "acme"}, "acme/ann[]"},
		{oidc.Options{UserClaim: "email", ScopesClaim: "realm.roles"},
			claims{"email": "a@example.com", "realm": claims{"roles": []string{"staff"}}, "scope": "publish"}, `/a@example.com["staff"]`},
		{oidc.Options{ScopesClaim: "roles"}, claims{"scope": "publish", "scp": "publish"}, ann},
	} {
		w := newWorld(t, test.options)
		w.want(fmt.Sprint(test.claims), w.token(test.claims), test.want)
	}
}

func TestARememberedTokenStillExpires(t *testing.T) {
	inWorld(t, oidc.Options{}, func(w *world) {
		token := w.token(claims{"exp": time.Now().Unix() + 10})
		w.want("at first", token, ann)
		time.Sleep(11 * time.Second)
		w.want("later", token, "refused")
	})
}

func TestKeysRotate(t *testing.T) {
	inWorld(t, oidc.Options{}, func(w *world) {
		old, second := w.token(nil), oidctest.NewKey(t, "second")
		w.want("before", old, ann)
		w.Publish(w.key, second)
		w.want("a new key, at once", w.Token(t, second, nil), ann)
		w.want("the old key, still published", old, ann)
		w.Publish(second)
		time.Sleep(5 * time.Minute)
		w.want("the old key, withdrawn", old, "refused")
	})
}

func TestTheIssuerIsAskedRarely(t *testing.T) {
	inWorld(t, oidc.Options{}, func(w *world) {
		for i := range 200 {
			w.want("good", w.token(claims{"jti": i}), ann)
			time.Sleep(time.Second)
		}
		if got := w.Fetches.Load(); got != 1 {
			t.Errorf("good tokens caused %d fetches", got)
		}
		var forgers sync.WaitGroup
		for i := range 200 {
			forgers.Go(func() { w.want("forged", w.Token(t, oidctest.NewKey(t, fmt.Sprint(i)), nil), "refused") })
			time.Sleep(10 * time.Millisecond)
		}
		if forgers.Wait(); w.Fetches.Load() > 4 {
			t.Errorf("two seconds of forged tokens caused %d fetches", w.Fetches.Load()-1)
		}
	})
}

func TestAnIssuerThatIsDown(t *testing.T) {
	inWorld(t, oidc.Options{}, func(w *world) {
		token := w.token(nil)
		w.Down.Store(true)
		w.want("down from the start", token, "undecided")
		w.want("a static token", "pc_static", "refused")
		w.Down.Store(false)
		w.want("back", token, ann)

		w.handler = http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
		time.Sleep(time.Hour)
		began := time.Now()
		for range 10 {
			w.want("hanging for an hour", token, ann)
		}
		if waited := time.Since(began); waited > time.Second {
			t.Errorf("requests waited %v for keys that they had", waited)
		}
		w.want("an unknown key", w.Token(t, oidctest.NewKey(t, "new"), nil), "undecided")
		time.Sleep(24 * time.Hour)
		w.want("hanging for a day", token, "undecided")
	})
}

func TestKeysAreNeverFetchedInClear(t *testing.T) {
	for _, path := range []string{"/.well-known/openid-configuration", "/keys"} {
		w := newWorld(t, oidc.Options{})
		w.handler = http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
			if r.URL.Path == path && r.URL.Scheme == "https" {
				http.Redirect(out, r, "http://issuer.example.com"+path, http.StatusFound)
			} else {
				w.ServeHTTP(out, r)
			}
		})
		w.want(path, w.token(nil), "undecided")
	}
	for _, options := range []oidc.Options{
		{Issuer: "http://issuer.example.com", Audience: "a"}, {Issuer: "issuer.example.com", Audience: "a"}, {Issuer: "https://issuer.example.com"},
	} {
		if _, err := oidc.New(options); err == nil {
			t.Errorf("%+v was accepted", options)
		}
	}
}

func BenchmarkKnownToken(b *testing.B) {
	w := newWorld(b, oidc.Options{})
	request := w.request(w.token(claims{"scope": "publish"}))
	for b.Loop() {
		if _, err := w.auth.Authenticate(request); err != nil {
			b.Fatal(err)
		}
	}
}
