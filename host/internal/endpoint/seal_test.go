package endpoint

import (
	"net/http"
	"testing"

	"github.com/promptcell/promptcell/host/internal/endpoint/message"
	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/internal/loopback"
)

// FuzzHeaders covers what is read from headers and cursors.
func FuzzHeaders(f *testing.F) {
	f.Add("a\nclient", "acme", "ann")
	f.Add(seal("p00001", "cursor", "acme"), "acme", "")
	f.Add("http://[::1]:80, text/*;q=1", "", "")
	f.Fuzz(func(t *testing.T, text, tenant, user string) {
		owner := model.Caller{Tenant: tenant, User: user}
		session := newSession(model.Client{Protocol: oldest, Name: message.Label(text)}, owner)
		if client, ok := openSession(session, owner); !ok || client.Protocol != oldest {
			t.Fatalf("the owner opened %v, %v", client, ok)
		}
		for _, other := range []model.Caller{{Tenant: tenant + user}, {User: tenant + user}, {Tenant: user, User: tenant}, {Tenant: tenant, User: text}} {
			if _, ok := openSession(session, other); ok != (other.Tenant == tenant && other.User == user) {
				t.Fatalf("%v opened the session of %v: %v", other, owner, ok)
			}
		}
		if content, ok := unseal(text, "cursor", tenant); ok {
			equal(t, seal(content, "cursor", tenant), text)
		}
		openSession(seal(text, "session", tenant, user), owner)
		accepts(http.Header{"Accept": {text}}, jsonType)
		isLoopbackOrigin(text)
		loopback.Is(hostname(text))
	})
}
