package host_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/internal/testenv"
)

func TestTenantsAndHostsShareNothing(t *testing.T) {
	first, second := newHost(t, host.Options{}), newHost(t, host.Options{})
	acme := addTenant(t, first, "acme", host.TenantOptions{}, files{"plan.md": "acme's", "merger.md": "secret"})
	globex := addTenant(t, first, "globex", host.TenantOptions{}, files{"plan.md": "globex's"})
	elsewhere := addTenant(t, second, "acme", host.TenantOptions{}, files{"plan.md": "another host's"})
	defer globex.Subscribe(func() { t.Error("globex was told of acme's change") })()

	wantText(t, acme, "plan", nil, "acme's")
	wantText(t, globex, "plan", nil, "globex's")
	wantFailure(t, acme, "mergre", nil, host.ErrUnknownPrompt, `did you mean "merger"`)
	if hint := wantFailure(t, globex, "mergre", nil, host.ErrUnknownPrompt); strings.Contains(hint.Error(), "merger") {
		t.Errorf("globex learnt a name of acme's: %s", hint.Error())
	}
	load(t, acme, files{"plan.md": "edited"})

	if _, err := first.AddTenant("acme", host.TenantOptions{}); err == nil {
		t.Error("a tenant was added twice")
	}
	first.RemoveTenant("acme")
	<-acme.Done()
	wantFailure(t, acme, "plan", nil, host.ErrClosed)
	wantText(t, globex, "plan", nil, "globex's")
	if err := first.Close(); err != nil || first.Tenant("globex") != nil {
		t.Errorf("Close: %v", err)
	}
	wantText(t, elsewhere, "plan", nil, "another host's")
}

func TestAPromptBehindAScopeDoesNotExistForOthers(t *testing.T) {
	h := newHost(t, host.Options{})
	guarded := addTenant(t, h, "guarded", host.TenantOptions{Prompts: map[string]host.PromptOptions{"payroll": {Scope: "hr"}}},
		files{"open.md": "open", "payroll.md": "pay", "audit.j2": "+++\nscope = \"legal\"\n+++\naudit"})
	bare := addTenant(t, h, "bare", host.TenantOptions{}, files{"open.md": "open"})

	for scopes, want := range map[string]string{"": "open", "hr": "open payroll", "legal hr": "audit open payroll"} {
		if prompts, _ := guarded.List(t.Context(), host.Caller{Scopes: strings.Fields(scopes)}); promptNames(prompts) != want {
			t.Errorf("scopes %q see %s", scopes, promptNames(prompts))
		}
	}
	for _, name := range []string{"payroll", "payrol", "audit"} {
		answers := func(tenant *host.Tenant) string {
			_, rendering := tenant.Render(t.Context(), host.Request{Name: name})
			_, completing := tenant.Complete(t.Context(), host.CompletionRequest{Name: name, Argument: "input"})
			return errors.Join(rendering, completing).Error()
		}
		if answers(guarded) != answers(bare) {
			t.Errorf("hidden: %q; absent: %q", answers(guarded), answers(bare))
		}
	}
	if _, err := guarded.Render(t.Context(), host.Request{Name: "payroll", Caller: host.Caller{Scopes: []string{"hr"}}}); err != nil {
		t.Error(err)
	}
}

func TestATenantsFilesStayInItsRoot(t *testing.T) {
	base := t.TempDir()
	for path, text := range (files{
		"globex/secret.md": "secret",
		"acme/fine.md":     "fine",
		"acme/climb.j2":    "+++\nfiles = [\"../globex/*\"]\n+++\n{{ file('../globex/secret.md') }}",
		"acme/through.j2":  "+++\nfiles = [\"**\"]\n+++\n{{ file('next/secret.md') }}",
	}) {
		testenv.Write(t, filepath.Join(base, path), []byte(text))
	}
	for link, target := range map[string]string{"acme/link.md": "../globex/secret.md", "acme/next": "../globex"} {
		if err := os.Symlink(target, filepath.Join(base, link)); err != nil {
			testenv.Missing(t, "making symbolic links")
		}
	}
	tenant, root := serving(t, nil), filepath.Join(base, "acme")
	for _, load := range []func() (host.Report, error){
		func() (host.Report, error) { return tenant.LoadDir(t.Context(), root) },
		func() (host.Report, error) { return tenant.Load(t.Context(), os.DirFS(root)) },
	} {
		report, err := load()
		if err != nil {
			t.Fatal(err)
		}
		wantWords(t, problemText(report), "link.md", "climb.j2")
		wantText(t, tenant, "fine", nil, "fine")
		for _, name := range []string{"link", "next.secret", "climb", "through"} {
			if result, err := tenant.Render(t.Context(), host.Request{Name: name}); err == nil {
				t.Errorf("%s rendered %v", name, result.Messages)
			}
		}
	}
}

func TestLookups(t *testing.T) {
	never := make(chan struct{})
	defer close(never)
	down := errors.New("db.internal refused the connection")
	h := newHost(t, host.Options{Lookups: map[string]host.Lookup{
		"projects": func(_ context.Context, caller host.Caller, input []byte) ([]byte, error) {
			return []byte(caller.Tenant + "-" + string(input)), nil
		},
		"private": func(context.Context, host.Caller, []byte) ([]byte, error) { return []byte("private"), nil },
		"broken":  func(context.Context, host.Caller, []byte) ([]byte, error) { return nil, down },
		"panics":  func(context.Context, host.Caller, []byte) ([]byte, error) { panic("oops") },
		"stuck":   func(context.Context, host.Caller, []byte) ([]byte, error) { <-never; return nil, nil },
	}})
	tenant := addTenant(t, h, "acme", host.TenantOptions{
		Lookups: []string{"projects"},
		Prompts: map[string]host.PromptOptions{
			"ask":   {Lookups: []string{"broken", "panics"}},
			"waits": {Lookups: []string{"stuck"}, Limits: host.Limits{Time: 50 * time.Millisecond}},
		},
	}, files{
		"probe.wasm": goPlugin(t, "probe"), "pdk.wasm": goPlugin(t, "pdk"),
		"jinja.j2": "+++\n[[arguments]]\nname = \"project\"\nlookup = \"projects\"\n+++\n{{ lookup('projects', 'c') }}",
		"waits.j2": "{{ lookup('stuck', '') }}",
	})

	wantText(t, tenant, "ask", args{"lookup": "projects", "text": "a"}, "acme-a")
	wantText(t, tenant, "pdk_ask", args{"text": "b"}, "acme-b")
	wantText(t, tenant, "jinja", nil, "acme-c")
	fromPlugin, err := tenant.Complete(t.Context(), host.CompletionRequest{
		Name: "ask", Argument: "text", Value: "d", Arguments: args{"lookup": "projects"}, Caller: host.Caller{Tenant: "forged"},
	})
	if err != nil || !slices.Equal(fromPlugin.Values, []string{"acme-d"}) {
		t.Errorf("completed %v, %v", fromPlugin, err)
	}
	fromTemplate, err := tenant.Complete(t.Context(), host.CompletionRequest{Name: "jinja", Argument: "project", Value: "acme"})
	if err != nil || len(fromTemplate.Values) != 1 {
		t.Errorf("completed %v, %v", fromTemplate, err)
	}

	wantFailure(t, tenant, "ask", args{"lookup": "private"}, host.ErrInvalidArgument, "not granted")
	wantFailure(t, tenant, "ask", args{"lookup": "panics"}, host.ErrInternal, "panics")
	wantFailure(t, tenant, "waits", nil, host.ErrTimeLimit)
	failed := wantFailure(t, tenant, "ask", args{"lookup": "broken"}, host.ErrInternal, "broken")
	if !errors.Is(failed.Cause, down) || strings.Contains(failed.Error(), "db.internal") {
		t.Errorf("the caller sees %q, the operator %v", failed.Error(), failed.Cause)
	}
	if _, err := h.AddTenant("typo", host.TenantOptions{Lookups: []string{"project"}}); err == nil {
		t.Error("an unknown lookup was granted")
	}
}

func TestTheRateLimitIsEachTenantsOwn(t *testing.T) {
	h := newHost(t, host.Options{})
	slow := host.TenantOptions{Quota: host.Quota{Rate: 0.001, Burst: 3}}
	acme, globex := addTenant(t, h, "acme", slow, files{"a.md": "a"}), addTenant(t, h, "globex", slow, files{"a.md": "a"})
	for range 3 {
		wantText(t, acme, "a", nil, "a")
	}
	wantFailure(t, acme, "a", nil, host.ErrOverloaded, "rate limit", "try again")
	wantText(t, globex, "a", nil, "a")
}
