package server

import (
	"bytes"
	"context"
	"crypto/sha256"
	"io"
	"log/slog"
	"net/http"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/config"
	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/internal/testenv"
)

func TestASlowEditHoldsUpNoRequestAndNoRevocation(t *testing.T) {
	recording, proceed := make(chan struct{}), make(chan struct{})
	release := sync.OnceFunc(func() { close(proceed) })
	h, err := host.New(host.Options{
		CacheDir: testenv.CacheDir(t), Limits: host.Limits{Time: time.Minute},
		Audit: host.AuditOptions{Sink: func(_ context.Context, record []byte) error {
			if bytes.Contains(record, []byte(`"changed"`)) {
				close(recording)
				<-proceed
			}
			return nil
		}},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer h.Close()
	defer release()
	dir := t.TempDir()
	testenv.Write(t, filepath.Join(dir, "a.md"), []byte("a"))
	acme := func(scope string, tokens ...string) []config.Tenant {
		tenant := config.Tenant{Name: "acme", Dir: dir, Options: host.TenantOptions{Prompts: map[string]host.PromptOptions{"a": {Scope: scope}}}}
		for _, token := range tokens {
			tenant.Tokens = append(tenant.Tokens, config.Token{SHA256: sha256.Sum256([]byte(token))})
		}
		return []config.Tenant{tenant}
	}
	tenants := NewTenants(h, NewLog(io.Discard, false, slog.LevelError))
	wantAccepted := func(tokens map[string]bool) {
		t.Helper()
		for token, want := range tokens {
			if _, err := tenants.Authenticate(&http.Request{Header: http.Header{"Authorization": {"Bearer " + token}}}); (err == nil) != want {
				t.Errorf("the token %q gives %v", token, err)
			}
		}
	}
	if err := tenants.Start(t.Context(), acme("", "kept", "revoked")); err != nil {
		t.Fatal(err)
	}
	if prompts, err := h.Tenant("acme").List(t.Context(), host.Caller{}); len(prompts) != 1 {
		t.Fatal(prompts, err)
	}

	var editing sync.WaitGroup
	editing.Go(func() { tenants.apply(t.Context(), acme("staff", "kept", "added")) })
	<-recording
	wantAccepted(map[string]bool{"kept": true, "revoked": false, "added": false})
	release()
	editing.Wait()
	wantAccepted(map[string]bool{"kept": true, "revoked": false, "added": true})
}
