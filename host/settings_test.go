package host_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/host/internal/endpoint/mcptest"
	"github.com/promptcell/promptcell/host/store"
	"github.com/promptcell/promptcell/internal/testenv"
)

func configure(t *testing.T, tenant *host.Tenant, options host.TenantOptions) {
	t.Helper()
	if err := tenant.Configure(options); err != nil {
		t.Fatal(err)
	}
}

func with(name string, options host.PromptOptions) host.TenantOptions {
	return host.TenantOptions{Prompts: map[string]host.PromptOptions{name: options}}
}

func folderOf(t *testing.T, folder files) string {
	dir := t.TempDir()
	for path, text := range folder {
		testenv.Write(t, filepath.Join(dir, path), []byte(text))
	}
	return dir
}

func watch(t *testing.T, tenant *host.Tenant, dir string) {
	t.Helper()
	if err := tenant.Watch(t.Context(), dir, nil); err != nil {
		t.Fatal(err)
	}
}

const toneTemplate = `{{ config.tone }}`

func tone(value string) host.TenantOptions {
	return with("tone", host.PromptOptions{Config: args{"tone": value}})
}

func TestConfigureHoldsAtOnceAndKeepsTheLastGoodVersions(t *testing.T) {
	folder := files{"tone.j2": toneTemplate, "echo.j2": echoTemplate}
	tenant := addTenant(t, newHost(t, host.Options{Limits: patient}), "acme", tone("dry"), folder)
	folder["tone.j2"] = "{% if %}"
	load(t, tenant, folder)
	changes := 0
	defer tenant.Subscribe(func() { changes++ })()

	options := tone("dry")
	options.Limits.Input = 3
	configure(t, tenant, options)
	wantFailure(t, tenant, "echo", args{"text": "four"}, host.ErrInputLimit)
	if changes > 0 {
		t.Error("a change that no list shows was announced")
	}
	options = tone("warm")
	options.Prompts["echo"] = host.PromptOptions{Scope: "staff"}
	configure(t, tenant, options)
	for range 2 {
		wantText(t, tenant, "tone", nil, "warm")
		wantFailure(t, tenant, "echo", nil, host.ErrUnknownPrompt)
		load(t, tenant, folder)
	}
	if changes != 1 {
		t.Errorf("%d changes were announced", changes)
	}
	if err := tenant.Configure(host.TenantOptions{Lookups: []string{"absent"}}); err == nil {
		t.Error("an unknown lookup was granted")
	}
	wantText(t, tenant, "tone", nil, "warm")
}

func TestConfigureLosesNoCall(t *testing.T) {
	tenant := addTenant(t, newHost(t, host.Options{Limits: patient}), "", tone("0"), nil)
	watch(t, tenant, folderOf(t, files{"tone.j2": toneTemplate, "ok.wasm": watPlugin(t, "ok")}))
	awaitNames(t, tenant, "ok tone")
	var done atomic.Bool
	var callers sync.WaitGroup
	defer callers.Wait()
	defer done.Store(true)
	for range 4 {
		callers.Go(func() {
			for !done.Load() && !t.Failed() {
				wantText(t, tenant, "ok", nil, "0")
				text(t, tenant, "tone", nil)
			}
		})
	}
	for i := range 50 {
		options := tone(fmt.Sprint(i))
		options.Quota = host.Quota{Calls: 1 + i%3, Compiles: 1 + i%2}
		configure(t, tenant, options)
		wantText(t, tenant, "tone", nil, fmt.Sprint(i))
	}
}

func TestConfigureChangesTheQuotaInPlace(t *testing.T) {
	entered, leave := make(chan struct{}), make(chan struct{})
	h := newHost(t, host.Options{Limits: patient, Lookups: map[string]host.Lookup{
		"wait": func(context.Context, host.Caller, []byte) ([]byte, error) {
			entered <- struct{}{}
			<-leave
			return []byte("done"), nil
		},
	}})
	options := host.TenantOptions{Lookups: []string{"wait"}, Quota: host.Quota{Rate: 0.0001, Burst: 3, Calls: 1, Queue: 1}}
	tenant := addTenant(t, h, "acme", options, files{"w.j2": "{{ lookup('wait', '') }}"})
	outcomes := make(chan error, 3)
	call := func() { _, err := tenant.Render(t.Context(), host.Request{Name: "w"}); outcomes <- err }
	go call()
	mcptest.Await(t, entered)
	go call()
	go call()
	wantKind(t, mcptest.Await(t, outcomes), host.ErrOverloaded, "server is overloaded")

	options.Quota.Calls = 2
	configure(t, tenant, options)
	mcptest.Await(t, entered)
	close(leave)
	if err := errors.Join(mcptest.Await(t, outcomes), mcptest.Await(t, outcomes)); err != nil {
		t.Error(err)
	}
	wantFailure(t, tenant, "absent", nil, host.ErrOverloaded, "rate limit")
	configure(t, tenant, host.TenantOptions{})
	wantFailure(t, tenant, "absent", nil, host.ErrUnknownPrompt)
}

// pausedFS calls pause before it opens a file.
type pausedFS struct {
	fs.FS
	pause func()
}

func (p pausedFS) Open(name string) (fs.File, error) {
	p.pause()
	return p.FS.Open(name)
}

func TestALoadUnderWayGetsTheNewSettings(t *testing.T) {
	tenant := serving(t, nil)
	meanwhile := sync.OnceFunc(func() { _ = tenant.Configure(with("a", host.PromptOptions{Scope: "staff"})) })
	if report, err := tenant.Load(t.Context(), pausedFS{files{"a.md": "a"}.fs(), meanwhile}); err != nil || len(report.Prompts) != 1 {
		t.Fatal(report, err)
	}
	wantFailure(t, tenant, "a", nil, host.ErrUnknownPrompt)
}

func TestRequestsWaitForTheWatchThatReplacedTheFirst(t *testing.T) {
	tenant, err := newHost(t, host.Options{Limits: patient}).AddTenant("", host.TenantOptions{})
	if err != nil {
		t.Fatal(err)
	}
	watch(t, tenant, folderOf(t, files{"a.md": "either"}))
	watch(t, tenant, folderOf(t, files{"a.md": "either", "b.md": "second"}))
	wantText(t, tenant, "a", nil, "either")
	awaitNames(t, tenant, "a b")
}

func TestAWatchedFolderIsJudgedByTheNewSettings(t *testing.T) {
	outside := folderOf(t, files{"data.txt": "linked"})
	dir := folderOf(t, files{"a.md": "a", "long.md": "more than ten bytes", "reads.j2": "+++\nfiles = [\"data.txt\"]\n+++\n{{ file('data.txt') }}{% include 'data.txt' %}"})
	if err := os.Symlink(filepath.Join(outside, "data.txt"), filepath.Join(dir, "data.txt")); err != nil {
		testenv.Missing(t, "making symbolic links")
	}
	tenant := addTenant(t, newHost(t, host.Options{Limits: patient}), "", host.TenantOptions{Limits: host.Limits{Template: 10}}, nil)
	watch(t, tenant, dir)
	awaitNames(t, tenant, "a")
	configure(t, tenant, host.TenantOptions{AllowLinks: []string{outside}})
	awaitNames(t, tenant, "a long reads")
	configure(t, tenant, host.TenantOptions{})
	awaitNames(t, tenant, "a long")
}

func TestConfigureServesNothingThatALockDoesNotApprove(t *testing.T) {
	h, folder := newHost(t, host.Options{Limits: patient}), files{"tone.j2": toneTemplate, "b.md": "b"}
	tenant := addTenant(t, h, "", tone("dry"), folder)
	folder[host.LockName] = lockOf(t, tenant)
	for _, step := range []struct{ tone, atOnce, loaded string }{{"dry", "", "b tone"}, {"warm", "b", "b"}, {"dry", "b", "b tone"}} {
		options := tone(step.tone)
		options.Locked = true
		configure(t, tenant, options)
		if atOnce, loaded := promptNames(listAll(t, tenant)), promptNames(load(t, tenant, folder).Prompts); atOnce != step.atOnce || loaded != step.loaded {
			t.Errorf("%+v: it served %q, and then %q", step, atOnce, loaded)
		}
	}
}

// failingStore cannot be read while down is set.
type failingStore struct {
	store.Store
	down atomic.Bool
}

func (s *failingStore) Revisions(ctx context.Context, tenant string, before int64, limit int) ([]host.Revision, error) {
	if s.down.Load() {
		return nil, errors.New("down")
	}
	return s.Store.Revisions(ctx, tenant, before, limit)
}

func TestAPublishedTenantIsConfiguredWithoutItsStore(t *testing.T) {
	s := &failingStore{Store: store.Dir(t.TempDir())}
	tenant := replica(t, s, tone("dry"))
	push(t, tenant, files{"tone.j2": toneTemplate})
	s.down.Store(true)
	options := tone("warm")
	options.Published = true
	configure(t, tenant, options)
	wantText(t, tenant, "tone", nil, "warm")
}

func TestATenantMovesBetweenAFolderAndPushes(t *testing.T) {
	h := newHost(t, host.Options{Store: store.Dir(t.TempDir()), Limits: patient})
	tenant, dir := addTenant(t, h, "acme", host.TenantOptions{}, nil), folderOf(t, files{"local.md": "local"})
	for _, stored := range []string{"", "pushed"} {
		configure(t, tenant, host.TenantOptions{})
		watch(t, tenant, dir)
		awaitNames(t, tenant, "local")
		_, err := tenant.Push(t.Context(), files{"pushed.md": "pushed"}.fs(), host.PushOptions{})
		wantKind(t, err, host.ErrRefused)

		configure(t, tenant, host.TenantOptions{Published: true})
		awaitNames(t, tenant, stored)
		push(t, tenant, files{"pushed.md": "pushed"})
	}
}
