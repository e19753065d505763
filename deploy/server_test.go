package deploy_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/promptcell/promptcell/internal/oidctest"
	"github.com/promptcell/promptcell/internal/testenv"
)

func (p program) commands(t *testing.T) {
	s := p.newSite(t, "", "")
	server := s.start().url
	s.want(true, "nothing is published yet", "history", "--server", server)
	s.want(true, "published revision 1: 2 prompts", "push", s.edition(1, 2), "--server", server+"/mcp")

	broken := s.edition(2, 1)
	testenv.Write(t, filepath.Join(broken, "bad.j2"), []byte("fine\n{% if %}"))
	checked, _ := s.command("check", broken).CombinedOutput()
	messages, _, found := strings.Cut(string(checked), "1 prompt, 1 error")
	if !found || !strings.Contains(messages, "bad.j2:2") {
		t.Fatalf("check printed %q", checked)
	}
	s.want(false, messages, "push", broken, "--server", server)
	s.want(false, "--allow-empty", "push", t.TempDir(), "--server", server)
	s.want(true, "revision 2: no prompts", "push", t.TempDir(), "--allow-empty", "--server", server)
	s.want(true, "revision 3: 2 prompts, rollback to 1", "rollback", "1", "--server", server)
	connect(t, server, token, newest).wantEdition(1)

	if output, _ := s.run("history", "--limit", "2", "--server", server); strings.Count(output, " ci ") != 2 || !strings.Contains(output, "\n3 ") {
		t.Errorf("history printed %q", output)
	}
	// One template is loaded by the command, which must not fall back on the user's own cache.
	home, lone := t.TempDir(), filepath.Join(t.TempDir(), "lone.j2")
	testenv.Write(t, lone, []byte("alone"))
	s.env = append(s.env, "HOME="+home, "XDG_CACHE_HOME="+home, "LocalAppData="+home)
	s.want(true, "revision 4: 1 prompt", "push", lone, "--server", server)
	if entries, err := os.ReadDir(home); err != nil || len(entries) > 0 {
		t.Errorf("a push with PROMPTCELL_CACHE set left %v at home, %v", entries, err)
	}
	s.want(false, "REVISION is a number", "rollback", "last", "--server", server)
	s.want(false, "--server is missing", "history")
	s.env = append(s.env, "PROMPTCELL_TOKEN=")
	s.want(false, "PROMPTCELL_TOKEN is not set", "history", "--server", server)
}

func (p program) localFolder(t *testing.T) {
	s := p.newSite(t, "", `dir = "prompts"`)
	home := filepath.Dir(s.config)
	testenv.Write(t, filepath.Join(home, "prompts", "p0.md"), []byte("edition 1 of 1 prompts"))
	server := s.start().url
	s.want(false, "takes no pushes", "push", s.edition(2, 1), "--server", server)
	connect(t, server, token, newest).wantEdition(1)
	if entries, err := os.ReadDir(home); err != nil || len(entries) != 2 {
		t.Errorf("beside the configuration there are %v, %v", entries, err)
	}
}

func (p program) oidc(t *testing.T) {
	issuer, key := &oidctest.Issuer{}, oidctest.NewKey(t, "first")
	listener := httptest.NewUnstartedServer(issuer)
	issuer.URL = "http://" + listener.Listener.Addr().String()
	issuer.Publish(key)
	issuer.Down.Store(true)
	listener.Start()
	t.Cleanup(listener.Close)
	s := p.newSite(t, "", fmt.Sprintf(`
		[[tenants]]
		name = "zenith"
		[oidc]
		issuer = %q
		audience = %q
		tenant_claim = "org"`, issuer.URL, oidctest.Audience))
	r := s.start()
	wantStatus := func(claims oidctest.Claims, want int, words string) {
		t.Helper()
		if status, header, body := r.get("/v1/revisions", issuer.Token(t, key, claims)); status != want || !strings.Contains(fmt.Sprint(header, body), words) {
			t.Errorf("%v: got %d %v %s; want %d and %q", claims, status, header, body, want, words)
		}
	}
	publisher := oidctest.Claims{"org": "acme", "scope": "publish"}
	wantStatus(publisher, http.StatusServiceUnavailable, "Retry-After")
	s.want(true, "revision 1", "push", s.edition(1, 1), "--server", r.url) // with the static token

	issuer.Down.Store(false)
	const metadata = "/.well-known/oauth-protected-resource/mcp"
	wantStatus(oidctest.Claims{"org": "acme", "aud": "other"}, http.StatusUnauthorized, `resource_metadata="https://prompts.example.com`+metadata)
	wantStatus(oidctest.Claims{"scope": "publish"}, http.StatusUnauthorized, "invalid_token")
	wantStatus(oidctest.Claims{"org": "acme"}, http.StatusForbidden, "insufficient_scope")
	wantStatus(oidctest.Claims{"org": "zenith", "scope": "publish"}, http.StatusOK, `"revisions":[]`)
	if _, _, body := r.get(metadata, ""); !strings.Contains(body, issuer.URL) {
		t.Errorf("the metadata is %s", body)
	}

	key = oidctest.NewKey(t, "second")
	issuer.Publish(key)
	s.env = append(s.env, "PROMPTCELL_TOKEN="+issuer.Token(t, key, publisher))
	s.want(true, `"ann"`, "push", s.edition(2, 1), "--json", "--server", r.url)
	connect(t, r.url, issuer.Token(t, key, oidctest.Claims{"org": "acme"}), "2025-11-25").wantEdition(2)
}

// manifest starts a server with the configuration of kubernetes.yaml, on another store.
func (p program) manifest(t *testing.T) {
	var configMap struct{ Data map[string]string }
	if err := yaml.Unmarshal(testenv.Read(t, "kubernetes.yaml"), &configMap); err != nil {
		t.Fatal(err)
	}
	config := configMap.Data["promptcell.toml"]
	s := p.newSite(t, "", "")
	testenv.Write(t, s.config, []byte(config))
	s.want(false, "sha256", "check", "--config", s.config) // the placeholder is no one's token
	testenv.Write(t, s.config, []byte(strings.NewReplacer(
		"REPLACE", fmt.Sprintf("%x", sha256.Sum256([]byte(token))), `postgres_env = "DATABASE_URL"`, "").Replace(config)))
	s.want(true, "revision 1", "push", s.edition(1, 1), "--server", s.start().url)
}
