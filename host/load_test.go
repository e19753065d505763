package host_test

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/internal/testenv"
)

func TestABrokenFileIsReportedAndTheRestAreServed(t *testing.T) {
	tenant := addTenant(t, newHost(t, host.Options{Limits: host.Limits{Template: 1 << 10}}), "", host.TenantOptions{}, nil)
	report := load(t, tenant, files{
		"good.md":   "Fine.",
		"syntax.j2": "+++\ntitle = \"x\"\n+++\nfine\n{% if %}",
		"latin1.md": "caf\xe9",
		"long.md":   strings.Repeat("x", 1<<10+1),
		"half.wasm": watPlugin(t, "ok")[:100],
	})
	if got := promptNames(report.Prompts); got != "good" || report.Err() == nil {
		t.Errorf("serving %q with error %v", got, report.Err())
	}
	wantWords(t, problemText(report), "syntax.j2:5: error", "latin1.md", "UTF-8", "long.md: error", "half.wasm: error")
}

func TestABrokenEditKeepsTheLastGoodVersion(t *testing.T) {
	folder := files{"a.j2": `{% include "_part.j2" %}`, "_part.j2": "one", "p.wasm": watPlugin(t, "ok")}
	tenant := serving(t, folder)
	var changes atomic.Int32
	defer tenant.Subscribe(func() { changes.Add(1) })()

	folder["_part.j2"], folder["p.wasm"] = "{% if", folder["p.wasm"][:100]
	for range 2 {
		wantWords(t, problemText(load(t, tenant, folder)), "_part.j2:1: error", "p.wasm: error", "last good version")
		wantText(t, tenant, "a", nil, "one")
		wantText(t, tenant, "ok", nil, "0")
	}
	if changes.Load() != 0 {
		t.Errorf("%d changes were announced, but none was served", changes.Load())
	}

	folder["_part.j2"] = "two"
	delete(folder, "p.wasm")
	if report := load(t, tenant, folder); len(report.Problems) > 0 || changes.Load() != 1 {
		t.Errorf("problems %v, %d changes", report.Problems, changes.Load())
	}
	wantText(t, tenant, "a", nil, "two")
	wantFailure(t, tenant, "ok", nil, host.ErrUnknownPrompt)
}

func TestAMissingPartialIsFoundOnceAdded(t *testing.T) {
	folder := files{"a.j2": `{% include "_part.j2" %}`}
	tenant := serving(t, nil)
	wantWords(t, problemText(load(t, tenant, folder)), "a.j2:1: error", "_part.j2")
	folder["_part.j2"] = "here"
	load(t, tenant, folder)
	wantText(t, tenant, "a", nil, "here")
}

func TestOnlyWhatChangedIsLoadedAgain(t *testing.T) {
	folder := files{"a.md": "a", "b.md": "b", "sub/c.j2": "c", "sub/_part.j2": "", "d.j2": "d"}
	tenant := serving(t, folder)
	before := load(t, tenant, folder).Prompts
	folder["b.md"], folder["sub/_part.j2"] = "B", "changed"
	var reloaded []*host.Prompt
	for i, p := range load(t, tenant, folder).Prompts {
		if p != before[i] {
			reloaded = append(reloaded, p)
		}
	}
	if got := promptNames(reloaded); got != "b sub.c" {
		t.Errorf("reloaded %q", got)
	}
}

func TestTwoFilesClaimOneName(t *testing.T) {
	tenant := serving(t, files{"same.md": "incumbent"})
	both := files{"same.md": "incumbent, edited", "same.j2": "first by path"}
	wantWords(t, problemText(load(t, tenant, both)), "same.j2: error", "same.md and same.j2")
	wantText(t, tenant, "same", nil, "incumbent, edited")

	fresh := serving(t, nil)
	wantWords(t, problemText(load(t, fresh, both)), "same.md: error", "same.j2 and same.md")
	wantText(t, fresh, "same", nil, "first by path")

	load(t, tenant, files{"same.j2": "first by path"})
	wantText(t, tenant, "same", nil, "first by path")
}

func TestTheDigestFollowsWhatDecidesTheOutput(t *testing.T) {
	base := files{"a.j2": "one\ntwo", "_part.j2": "part\n"}
	h := newHost(t, host.Options{})
	digest := func(changes files, options host.PromptOptions) string {
		folder := maps.Clone(base)
		maps.Copy(folder, changes)
		defer h.RemoveTenant("t")
		tenant := addTenant(t, h, "t", host.TenantOptions{Prompts: map[string]host.PromptOptions{"a": options}}, folder)
		return load(t, tenant, folder).Prompts[0].Digest
	}
	var none host.PromptOptions
	plain := digest(nil, none)
	for why, same := range map[string]string{
		"line ends":    digest(files{"a.j2": "\ufeffone\r\ntwo", "_part.j2": "part\r\n"}, none),
		"another file": digest(files{"b.md": "other"}, none),
		"limits":       digest(nil, host.PromptOptions{Limits: host.Limits{Log: 1}}),
	} {
		if same != plain {
			t.Errorf("%s changed the digest", why)
		}
	}
	for why, other := range map[string]string{
		"text":          digest(files{"a.j2": "one\nthree"}, none),
		"a partial":     digest(files{"_part.j2": "other"}, none),
		"a new partial": digest(files{"_more.j2": ""}, none),
		"config":        digest(nil, host.PromptOptions{Config: args{"k": "v"}}),
	} {
		if other == plain {
			t.Errorf("%s did not change the digest", why)
		}
	}
}

func TestACallFinishesOnTheVersionItStartedWith(t *testing.T) {
	entered, resume := make(chan struct{}), make(chan struct{})
	h := newHost(t, host.Options{Lookups: map[string]host.Lookup{
		"pause": func(context.Context, host.Caller, []byte) ([]byte, error) {
			entered <- struct{}{}
			<-resume
			return nil, nil
		},
	}})
	const source = "+++\nfiles = [\"note.txt\"]\n+++\n{{ lookup('pause', '') }}{{ file('note.txt') }}"
	for _, meanwhile := range []func(*host.Tenant){
		func(tenant *host.Tenant) { load(t, tenant, files{"a.j2": source, "note.txt": "new"}) },
		func(*host.Tenant) { h.RemoveTenant("t") },
	} {
		h.RemoveTenant("t")
		tenant := addTenant(t, h, "t", host.TenantOptions{Lookups: []string{"pause"}, Limits: patient}, files{"a.j2": source, "note.txt": "old"})
		go func() { <-entered; meanwhile(tenant); resume <- struct{}{} }()
		wantText(t, tenant, "a", nil, "old")
	}
}

func TestWatchServesEditsAndHoldsRequestsForTheFirstLoad(t *testing.T) {
	dir := t.TempDir()
	testenv.Write(t, filepath.Join(dir, "a.md"), []byte("one"))
	tenant, err := newHost(t, host.Options{}).AddTenant("", host.TenantOptions{})
	if err != nil {
		t.Fatal(err)
	}
	changed := make(chan struct{}, 10)
	defer tenant.Subscribe(func() { changed <- struct{}{} })()
	if err := tenant.Watch(t.Context(), dir, nil); err != nil {
		t.Fatal(err)
	}
	wantText(t, tenant, "a", nil, "one")
	if len(changed) > 0 {
		t.Error("the first load was announced as a change")
	}
	// A move shows the watcher no half-written file.
	if err := os.Rename(folderOf(t, files{"b.md": "two"}), filepath.Join(dir, "new")); err != nil {
		t.Fatal(err)
	}
	<-changed
	wantText(t, tenant, "new.b", nil, "two")
}

func TestQuotasBoundACatalog(t *testing.T) {
	tenant := addTenant(t, newHost(t, host.Options{}), "t", host.TenantOptions{Quota: host.Quota{Prompts: 2, StoredBytes: 8 << 20}},
		files{"a.md": "kept"})
	large := strings.Repeat("x", 5<<20)
	for words, folder := range map[string]files{
		"quota is 2 prompts": {"a.md": "a", "b.md": "b", "c.md": "c"},
		"more than 8 MiB":    {"a.j2": "+++\nfiles = [\"*.txt\"]\n+++\na", "1.txt": large, "2.txt": large},
	} {
		wantLoadError(t, tenant, folder, words)
		wantText(t, tenant, "a", nil, "kept")
	}
	report := load(t, tenant, files{"probe.wasm": goPlugin(t, "probe")})
	if len(report.Prompts) != 2 {
		t.Errorf("serving %s", promptNames(report.Prompts))
	}
	wantWords(t, problemText(report), "quota of 2 prompts")
}

func TestTagsMustBeDeclaredOnceAnyIs(t *testing.T) {
	tenant := addTenant(t, newHost(t, host.Options{}), "", host.TenantOptions{Tags: []host.Tag{{Name: "travel"}}}, nil)
	tagged := func(tags string) string { return "+++\ntags = [" + tags + "]\n+++\nx" }
	report := load(t, tenant, files{"a.j2": tagged(`"travel"`), "b.j2": tagged(`"travle"`), "c.j2": tagged(`"travel", "travel"`)})
	if got := promptNames(report.Prompts); got != "a" {
		t.Errorf("serving %s", got)
	}
	wantWords(t, problemText(report), `did you mean "travel"`, "repeated")
}

func TestACancelledLoadChangesNothing(t *testing.T) {
	tenant := serving(t, files{"a.md": "old"})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := tenant.LoadFiles(ctx, files{"a.md": "new"}.bytes()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	wantText(t, tenant, "a", nil, "old")
}

func TestClosingDuringALoadIsNoFaultOfTheFolder(t *testing.T) {
	dir := t.TempDir()
	testenv.Write(t, filepath.Join(dir, "a.md"), []byte("one"))
	for range 20 {
		h := newHost(t, host.Options{})
		tenant, err := h.AddTenant("", host.TenantOptions{})
		if err != nil {
			t.Fatal(err)
		}
		err = tenant.Watch(t.Context(), dir, func(_ host.Report, err error) {
			if err != nil {
				t.Errorf("the watcher was told %v", err)
			}
		})
		if err := errors.Join(err, h.Close()); err != nil {
			t.Fatal(err)
		}
	}

	h := newHost(t, host.Options{})
	tenant := addTenant(t, h, "t", host.TenantOptions{}, nil)
	removed, remove := context.WithCancel(t.Context())
	_, err := tenant.Load(t.Context(), stalledFS{func() { _ = h.Close(); remove() }, removed})
	if !errors.Is(err, host.ErrClosed) {
		t.Errorf("got %v, want %v", err, host.ErrClosed)
	}
}

func TestAGarbledGeminiCommandKeepsItsLastGoodVersion(t *testing.T) {
	tenant := serving(t, files{"a.toml": "prompt = 'one'"})
	wantWords(t, problemText(load(t, tenant, files{"a.toml": "prompt 'two'"})), "a.toml:1: warning", "last good version")
	wantText(t, tenant, "a", nil, "one")

	load(t, tenant, files{"a.toml": "theme = 'dark'"})
	wantFailure(t, tenant, "a", nil, host.ErrUnknownPrompt)
}
