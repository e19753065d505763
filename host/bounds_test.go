package host_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/internal/testenv"
)

// declaring returns a small Extism plugin that renders "0". It describes itself with head,
// then as many x's as asked, then tail.
func declaring(t *testing.T, head string, padding int, tail string) string {
	t.Helper()
	const at = 8192
	text := string(testenv.Read(t, testenv.Path("testdata/misbehaving/ok.wat")))
	return string(testenv.Wat(t, strings.NewReplacer(
		`(memory (export "memory") 1)`, fmt.Sprintf(`(memory (export "memory") %d) (data (i32.const %d) %q) (data (i32.const %d) %q)`,
			1+padding>>16, at, head, at+len(head)+padding, tail),
		`(call $output (i32.const 1024) (i32.const 70))`, fmt.Sprintf(
			`(memory.fill (i32.const %d) (i32.const 120) (i32.const %d)) (call $output (i32.const %d) (i32.const %d))`,
			at+len(head), padding, at, len(head)+padding+len(tail)),
	).Replace(text)))
}

func wantLoadError(t *testing.T, tenant *host.Tenant, folder files, words ...string) {
	t.Helper()
	_, err := tenant.LoadFiles(t.Context(), folder.bytes())
	if err == nil {
		t.Fatalf("loaded, want %q", words)
	}
	wantWords(t, err.Error(), words...)
}

func TestWhatSmallFilesDeclareIsBounded(t *testing.T) {
	tenant := addTenant(t, newHost(t, host.Options{Limits: patient}), "t", host.TenantOptions{Quota: host.Quota{StoredBytes: 1 << 20}}, nil)
	wordy := declaring(t, `{"prompts":[{"name":"wordy","description":"`, 3<<20, `"}]}`)
	load(t, tenant, files{"a.wasm": wordy, "b.wasm": wordy})
	wantLoadError(t, tenant, files{"a.wasm": wordy, "b.wasm": wordy, "c.wasm": wordy}, "declare", "16 MiB")

	// Each template lists all the files that it can read.
	folder := files{}
	for i := range 5000 {
		folder[fmt.Sprint(i, ".txt")] = ""
	}
	for i := range 25 {
		folder[fmt.Sprint(i, ".j2")] = "+++\nfiles = [\"*.txt\"]\n+++\n"
	}
	wantLoadError(t, tenant, folder, "declare", "16 MiB")
	wantText(t, tenant, "wordy", nil, "0")
}

func TestLastGoodVersionsCountAgainstTheQuota(t *testing.T) {
	tenant := addTenant(t, newHost(t, host.Options{}), "t", host.TenantOptions{Quota: host.Quota{StoredBytes: 2500}}, nil)
	folder, large := files{}, strings.Repeat("x", 1000)
	var report host.Report
	for _, name := range []string{"a.j2", "b.j2", "c.j2"} {
		folder[name] = large
		report = load(t, tenant, folder)
		folder[name] = "{% if"
	}
	if got := promptNames(report.Prompts); got != "a c" {
		t.Errorf("serving %s", got)
	}
	wantWords(t, problemText(report), "b.j2: warning: the last good version is no longer served")
}

func TestTemplatesOfDifferentLoadsShareTheirFiles(t *testing.T) {
	const size, loads = 2 << 20, 16
	folder := files{"asset.bin": strings.Repeat("x", size)}
	tenant := serving(t, files{"first.md": "The engine has started."})
	before := measureHoldings()
	for i := range loads {
		folder[fmt.Sprint(i, ".j2")] = "+++\nfiles = [\"asset.bin\"]\n+++\nx"
		load(t, tenant, folder)
	}
	if grown := measureHoldings().heap - before.heap; grown > size*loads/2 {
		t.Errorf("one file of %d bytes made the heap grow by %d", size, grown)
	}
}

func TestNestingCountsTowardsTheValuesOfAResult(t *testing.T) {
	tenant := addTenant(t, newHost(t, host.Options{Limits: patient}), "", host.TenantOptions{}, files{"pdk.wasm": goPlugin(t, "pdk")})
	for _, nest := range []string{strings.Repeat(`{"":`, 25) + "0" + strings.Repeat("}", 25), strings.Repeat("[", 25) + strings.Repeat("]", 25)} {
		output := `{"messages":[{"role":"user","content":{"type":"text","text":"","_meta":{"k":[` + strings.Repeat(nest+",", 10_000) + `0]}}}]}`
		wantFailure(t, tenant, "raw", args{"json": output}, host.ErrInvalidResult, "more than 200000 values")
	}
}

func TestHintsInALargeCatalogComeFromNeighbours(t *testing.T) {
	var declared []string
	for i := range 300 {
		declared = append(declared, fmt.Sprintf(`{"name":"m%03d"}`, i))
	}
	tenant := serving(t, files{"many.wasm": declaring(t, `{"prompts":[{"name":"weather"},`+strings.Join(declared, ",")+`]}`, 0, "")})
	wantFailure(t, tenant, "wether", nil, host.ErrUnknownPrompt, `did you mean "weather"`)
	wantFailure(t, tenant, "m150x", nil, host.ErrUnknownPrompt, `did you mean "m150"`)
	if far := wantFailure(t, tenant, "aweather", nil, host.ErrUnknownPrompt); strings.Contains(far.Error(), "did you mean") {
		t.Errorf("every name was compared: %s", far.Message)
	}
}

func TestTightLimitsAreThePromptsAlone(t *testing.T) {
	tight := host.Limits{Memory: 1 << 20, Output: 100, Time: time.Minute}
	tenant := addTenant(t, newHost(t, host.Options{Limits: tight}), "", host.TenantOptions{
		Prompts: map[string]host.PromptOptions{"short": {Limits: host.Limits{Memory: 64 << 20}}},
	}, files{
		"ruled.wasm": declaring(t, `{"prompts":[{"name":"ruled","arguments":[{"name":"a","enum":["yes","`, 200, `"]}]}]}`),
		"short.j2":   `{% include "_part.j2" %}`, "_part.j2": "{# " + strings.Repeat("x", 200) + " #}fits",
		"starved.md": "A text prompt needs the engine.",
	})
	wantText(t, tenant, "ruled", args{"a": "yes"}, "0")
	wantFailure(t, tenant, "ruled", args{"a": "no"}, host.ErrInvalidArgument)
	if completion, err := tenant.Complete(t.Context(), host.CompletionRequest{Name: "ruled", Argument: "a"}); err != nil || completion.Total != 2 {
		t.Errorf("completed %v, %v", completion, err)
	}
	wantText(t, tenant, "short", nil, "fits")
	wantFailure(t, tenant, "starved", nil, host.ErrMemoryLimit, "memory limit of 1 MiB", "MiB just to start")
}

func TestATemplateTooLargeToParseSaysSo(t *testing.T) {
	tenant := addTenant(t, newHost(t, host.Options{Limits: host.Limits{Time: time.Minute, Template: 8 << 20}}), "", host.TenantOptions{}, nil)
	report := load(t, tenant, files{"huge.j2": strings.Repeat("{{x}}", 1<<20)})
	wantWords(t, problemText(report), "huge.j2: error", "more than 64 MiB; split it, or raise memory")
	for _, problem := range report.Problems {
		if problem.Detail != "" {
			t.Errorf("the engine's log is shown: %.100s", problem.Detail)
		}
	}
}

// Reading these rules takes far longer than the limit, and applying them does not.
func TestPreparingAPluginsRulesIsNotChargedToACall(t *testing.T) {
	limits := host.PromptOptions{Limits: host.Limits{Time: 20 * time.Millisecond}}
	tenant := addTenant(t, newHost(t, host.Options{Limits: patient}), "", host.TenantOptions{Prompts: map[string]host.PromptOptions{"ruled": limits}},
		files{"ruled.wasm": declaring(t, `{"prompts":[{"name":"ruled","arguments":[{"name":"a","max_length":5,"description":"`, 2<<20, `"}]}]}`)})
	var err error
	for range 20 { // a loaded machine can delay any one call
		if _, err = tenant.Render(t.Context(), host.Request{Name: "ruled"}); err == nil {
			return
		}
	}
	t.Error(err)
}

func TestLoadFilesRefusesPathsThatNoFolderCouldHave(t *testing.T) {
	tenant := serving(t, nil)
	for _, folder := range []files{{"../a.md": ""}, {".": ""}, {"a.md": "", "a.md/b/c.md": ""}} {
		if _, err := tenant.LoadFiles(t.Context(), folder.bytes()); !errors.Is(err, fs.ErrInvalid) {
			t.Errorf("%q gave %v", folder, err)
		}
	}
}

// stalledFS reports its first use, and makes every use wait for proceed.
type stalledFS struct {
	opened  func()
	proceed context.Context
}

func (s stalledFS) Open(name string) (fs.File, error) {
	s.opened()
	<-s.proceed.Done()
	return fstest.MapFS{"a.md": {Data: []byte("a")}}.Open(name)
}

// stalledTenant adds a tenant whose first load lasts until finish.
func stalledTenant(t *testing.T, h *host.Host, name string) (finish func()) {
	t.Helper()
	tenant, err := h.AddTenant(name, host.TenantOptions{})
	if err != nil {
		t.Fatal(err)
	}
	proceed, release := context.WithCancel(t.Context())
	opened := make(chan struct{})
	var loading sync.WaitGroup
	loading.Go(func() {
		if _, err := tenant.Load(t.Context(), stalledFS{sync.OnceFunc(func() { close(opened) }), proceed}); err != nil {
			t.Error(err)
		}
	})
	<-opened
	return func() { release(); loading.Wait() }
}

func TestOneTenantsSlowLoadDoesNotMakeTheHostUnready(t *testing.T) {
	wantReady := func(h *host.Host, status int, when string) {
		t.Helper()
		reply := httptest.NewRecorder()
		h.Handler(host.ServeOptions{}).ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/readyz", nil))
		if reply.Code != status {
			t.Errorf("%s, /readyz is %d", when, reply.Code)
		}
	}
	h := newHost(t, host.Options{})
	wantReady(h, http.StatusOK, "with no tenants")
	finish := stalledTenant(t, h, "first")
	wantReady(h, http.StatusServiceUnavailable, "at the start")
	finish()
	wantReady(h, http.StatusOK, "after the start")
	defer stalledTenant(t, h, "later")()
	wantReady(h, http.StatusOK, "while a later tenant loads")

	slow := newHost(t, host.Options{})
	defer stalledTenant(t, slow, "first")()
	slow.Age(time.Minute)
	wantReady(slow, http.StatusOK, "a minute into the start")
}
