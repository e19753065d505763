package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/host/oidc"
	"github.com/promptcell/promptcell/internal/place"
)

// Store says where pushed revisions are kept. Exactly one field is set, unless there is no file.
type Store struct {
	Dir string
	// Postgres is a URL, and PostgresEnv names the environment variable that holds one.
	Postgres, PostgresEnv string
}

func readStore(top table) Store {
	t := top.table("store")
	s := Store{Dir: t.path("dir"), Postgres: read(t, "postgres", "a postgres:// URL in quotes", asText), PostgresEnv: t.word("postgres_env")}
	switch given := slices.DeleteFunc([]string{s.Dir, s.Postgres, s.PostgresEnv}, func(v string) bool { return v == "" }); len(given) {
	case 0:
		s.Dir = filepath.Join(filepath.Dir(top.file.path), "promptcell-store")
	case 1:
	default:
		top.fail("store", "[store] takes only one of dir, postgres and postgres_env")
	}
	return s
}

// checkStore refuses a served folder from which a prompt could read other tenants' revisions,
// or the database's password.
func (c *Config) checkStore(served []Tenant) error {
	inUse := c.Store.Dir != "" && slices.ContainsFunc(c.Tenants, func(t Tenant) bool { return t.Dir == "" })
	for _, tenant := range served {
		if tenant.Dir == "" {
			continue
		}
		for _, dir := range append([]string{tenant.Dir}, tenant.Options.AllowLinks...) {
			if inUse && (place.Inside(c.Store.Dir, dir) || place.SameFile(c.Store.Dir, dir)) {
				return fmt.Errorf("the store %s is inside %s, which prompts can read; set dir under [store] to another place", c.Store.Dir, dir)
			}
			if c.Store.Postgres != "" && place.Inside(c.Path, dir) {
				return fmt.Errorf("the configuration %s has a database's URL and is inside %s, which prompts can read; move it out", c.Path, dir)
			}
		}
	}
	return nil
}

// OIDC is an issuer whose tokens are accepted, and what clients are told of it.
type OIDC struct {
	oidc.Options
	Resource host.OAuthResource
}

// readOIDC returns nil if there is no such table.
func readOIDC(top table, hasTenants bool) *OIDC {
	t := top.table("oidc")
	if t.values == nil {
		return nil
	}
	o := &OIDC{
		Issuer: t.requiredText("issuer"), Audience: t.requiredText("audience"),
		TenantClaim: t.word("tenant_claim"), UserClaim: t.word("user_claim"), ScopesClaim: t.word("scopes_claim"),
	}
	o.Resource = host.OAuthResource{URL: cmp.Or(t.word("resource"), o.Audience), AuthorizationServers: []string{o.Issuer}, Scopes: t.words("scopes")}
	if hasTenants && o.TenantClaim == "" {
		t.fail("tenant_claim", "with [[tenants]], [oidc] needs tenant_claim: the claim that holds a caller's tenant")
	}
	if o.Issuer == "" || o.Audience == "" {
		return o
	}
	if _, err := oidc.New(o.Options); err != nil {
		t.fail("issuer", "%v", err)
	} else if o.Resource.Check() != nil {
		t.fail("resource", `set resource to the endpoint's public URL, as in "https://prompts.example.com/mcp"; only an audience of that form can stand in for it`)
	}
	return o
}
