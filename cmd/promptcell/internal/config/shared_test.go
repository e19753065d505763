package config_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/config"
	"github.com/promptcell/promptcell/internal/testenv"
)

const (
	pushedTenant = "[[tenants]]\nname = \"pushed\"\n"
	anIssuer     = "[oidc]\nissuer = \"https://login.example.com\"\n"
)

func TestStoreAndIssuer(t *testing.T) {
	c, err := config.Parse(filepath.Join("etc", "promptcell.toml"), []byte(
		"quota.history = \"2GiB\"\n"+pushedTenant+anIssuer+"audience = \"https://p.example.com/mcp\"\ntenant_claim = \"org\""))
	if err != nil {
		t.Fatal(err)
	}
	if c.Store != (config.Store{Dir: filepath.Join("etc", "promptcell-store")}) || c.Tenants[0].Options.Quota.HistoryBytes != 2<<30 ||
		c.OIDC.TenantClaim != "org" || c.OIDC.Resource.URL != "https://p.example.com/mcp" {
		t.Errorf("got %+v and %+v", c, c.OIDC)
	}
}

func TestFaultsOfStoreAndIssuer(t *testing.T) {
	for document, want := range map[string]string{
		"[store]\ndir = \"a\"\npostgres = \"postgres://a:hunter2@b\"": "only one of",
		"[store]\npostgres = \"\"":                                    "postgres:// URL",
		"[store]\npostgres = postgres://a:hunter2@b":                  "not valid TOML",
		"[store]\nurl = \"postgres://a:hunter2@b\"":                   "unknown key",
		"[oidc]":                               "no issuer",
		anIssuer:                               "no audience",
		anIssuer + "audience = \"promptcell\"": "set resource",
		pushedTenant + anIssuer + "audience = \"https://p.example.com\"":              "needs tenant_claim",
		"[oidc]\nissuer = \"http://login.example.com\"\naudience = \"https://p.com\"": "https://",
	} {
		_, err := config.Parse("promptcell.toml", []byte(document))
		if invalid, ok := errors.AsType[*config.Error](err); !ok || !strings.Contains(err.Error(), want) ||
			strings.Contains(fmt.Sprintf("%#v", invalid.Problems), "hunter2") {
			t.Errorf("%q: got %v, want %q", document, err, want)
		}
	}
}

func TestNoPromptCanReadTheStore(t *testing.T) {
	home := t.TempDir()
	testenv.Write(t, filepath.Join(home, "prompts", "a.md"), nil)
	for _, test := range []struct{ document, served, want string }{
		{pushedTenant, ".", "the store"},
		{pushedTenant + "[store]\ndir = \"prompts\"", "prompts", "the store"},
		{"[store]\npostgres = \"postgres://db\"", ".", "database's URL"},
		{pushedTenant, "prompts", "<nil>"},
		{"", ".", "<nil>"},
	} {
		c, err := config.Parse(filepath.Join(home, "server.toml"), []byte(test.document))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := c.All(filepath.Join(home, test.served), nil); !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%q serving %s: got %v, want %q", test.document, test.served, err, test.want)
		}
	}
}
