package oidc

import (
	"encoding/json"
	"testing"

	"github.com/promptcell/promptcell/internal/oidctest"
)

// FuzzIssuerJSON reads a document as each of the two things that an issuer sends.
func FuzzIssuerJSON(f *testing.F) {
	key := oidctest.NewKey(f, "k")
	public, _ := key.Public().MarshalJSON()
	private, _ := key.MarshalJSON()
	f.Add(`{"keys":[`+string(public)+`,`+string(private)+`,{"kty":"oct","k":"AA"},{"kty":"RSA","n":"AQ","e":"AQAB"}]}`, "")
	f.Add(`{"sub":"ann","org":{"id":["acme"]},"scp":["a"],"scope":"b c"}`, "org.id")
	f.Fuzz(func(t *testing.T, document, claim string) {
		if set, err := parseKeys([]byte(document)); err == nil {
			for _, key := range set.keys {
				if !key.IsPublic() {
					t.Errorf("a %T was taken for a public key", key.Key)
				}
			}
		}
		var all claims
		_ = json.Unmarshal([]byte(document), &all)
		caller, err := all.caller(Options{TenantClaim: claim})
		if err == nil && (caller.User == "" || (caller.Tenant == "") != (claim == "")) {
			t.Errorf("the caller is %+v", caller)
		}
	})
}
