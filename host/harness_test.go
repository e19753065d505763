package host_test

import (
	"errors"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/internal/testenv"
)

func TestMain(m *testing.M) {
	host.Init()
	os.Exit(m.Run())
}

type (
	// files is a prompt folder, by path.
	files map[string]string
	args  = map[string]string
)

func (f files) bytes() map[string][]byte {
	all := make(map[string][]byte, len(f))
	for path, text := range f {
		all[path] = []byte(text)
	}
	return all
}

// newHost is patient, unless the test sets a time limit.
func newHost(t testing.TB, options host.Options) *host.Host {
	t.Helper()
	options.Limits = options.Limits.Or(patient)
	options.CacheDir = testenv.CacheDir(t)
	h, err := host.New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := h.Close(); err != nil {
			t.Error(err)
		}
	})
	return h
}

// addTenant adds a tenant whose files must all load.
func addTenant(t testing.TB, h *host.Host, name string, options host.TenantOptions, folder files) *host.Tenant {
	t.Helper()
	tenant, err := h.AddTenant(name, options)
	if err != nil {
		t.Fatal(err)
	}
	if err := load(t, tenant, folder).Err(); err != nil {
		t.Fatal(err)
	}
	return tenant
}

// serving returns the one tenant of a host with default options.
func serving(t testing.TB, folder files) *host.Tenant {
	t.Helper()
	return addTenant(t, newHost(t, host.Options{}), "", host.TenantOptions{}, folder)
}

func load(t testing.TB, tenant *host.Tenant, folder files) host.Report {
	t.Helper()
	report, err := tenant.LoadFiles(t.Context(), folder.bytes())
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// text renders a prompt that must succeed, and joins the text of its messages.
func text(t testing.TB, tenant *host.Tenant, name string, arguments args) string {
	t.Helper()
	result, err := tenant.Render(t.Context(), host.Request{Name: name, Arguments: arguments})
	if err != nil {
		t.Errorf("render %s: %v", name, err)
		return ""
	}
	var texts []string
	for _, message := range result.Messages {
		texts = append(texts, message.Content.Text)
	}
	return strings.Join(texts, "\n")
}

func wantText(t testing.TB, tenant *host.Tenant, name string, arguments args, want string) {
	t.Helper()
	if got := text(t, tenant, name, arguments); got != want {
		t.Errorf("%s rendered %.200q, want %.200q", name, got, want)
	}
}

// wantFailure renders a prompt that must fail with that kind, in one line with those words.
func wantFailure(t testing.TB, tenant *host.Tenant, name string, arguments args, kind error, words ...string) host.Error {
	t.Helper()
	request := host.Request{Name: name, Arguments: arguments}
	_, err := tenant.Render(t.Context(), request)
	// On a busy machine, a short limit can run out before the call starts.
	for tries := 1; errors.Is(kind, host.ErrTimeLimit) && errors.Is(err, host.ErrOverloaded) && tries < 20; tries++ {
		_, err = tenant.Render(t.Context(), request)
	}
	failed, ok := errors.AsType[*host.Error](err)
	if !ok || !errors.Is(err, kind) {
		t.Errorf("render %s: got %v, want %v", name, err, kind)
		return host.Error{}
	}
	wantWords(t, err.Error(), words...)
	if strings.ContainsAny(err.Error(), "\n\x1b") {
		t.Errorf("%q is not one printable line", err)
	}
	return *failed
}

func wantWords(t testing.TB, message string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(message, word) {
			t.Errorf("%q does not mention %q", message, word)
		}
	}
}

func promptNames(prompts []*host.Prompt) string {
	var names []string
	for _, p := range prompts {
		names = append(names, p.Name)
	}
	return strings.Join(names, " ")
}

func problemText(report host.Report) string {
	var lines []string
	for _, problem := range report.Problems {
		lines = append(lines, problem.String())
	}
	return strings.Join(lines, "\n")
}

var built sync.Map

// goPlugin builds a plugin of testdata/plugins, once in a run.
func goPlugin(t testing.TB, name string, flags ...string) string {
	t.Helper()
	key := name + strings.Join(flags, " ")
	if _, ok := built.Load(key); !ok {
		built.Store(key, string(testenv.GoPlugin(t, "testdata/plugins/"+name, flags...)))
	}
	wasm, _ := built.Load(key)
	return wasm.(string)
}

// watPlugin assembles a file of testdata/misbehaving.
func watPlugin(t testing.TB, name string) string {
	t.Helper()
	return string(testenv.Wat(t, string(testenv.Read(t, testenv.Path("testdata/misbehaving/"+name+".wat")))))
}

// echoTemplate prints its one optional argument.
const echoTemplate = "+++\n[[arguments]]\nname = \"text\"\n+++\n{{ text }}"

// patient keeps a loaded test machine from running into the time limit.
var patient = host.Limits{Time: time.Minute}
