package publish_test

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/host/publish"
	"github.com/promptcell/promptcell/host/store"
	"github.com/promptcell/promptcell/internal/testenv"
)

// server has the published tenants acme and zenith. A token is "tenant" or "tenant+scope".
type server struct {
	*httptest.Server
	t    *testing.T
	host *host.Host
}

func newServer(t *testing.T) *server {
	t.Helper()
	h, err := host.New(host.Options{Store: store.Dir(t.TempDir()), CacheDir: testenv.CacheDir(t), Limits: host.Limits{Time: time.Minute}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = h.Close() })
	for _, name := range []string{"acme", "zenith"} {
		if _, err := h.AddTenant(name, host.TenantOptions{Published: true, Quota: host.Quota{StoredBytes: 1 << 20}}); err != nil {
			t.Fatal(err)
		}
	}
	s := &server{t: t, host: h, Server: httptest.NewUnstartedServer(h.Handler(host.ServeOptions{Authenticate: func(r *http.Request) (host.Caller, error) {
		words := strings.Split(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), "+")
		if words[0] == "wrong" {
			return host.Caller{}, errors.New("unknown token")
		}
		return host.Caller{Tenant: words[0], User: "ci", Scopes: words[1:]}, nil
	}}))}
	s.EnableHTTP2 = true
	s.StartTLS()
	t.Cleanup(s.Close)
	return s
}

func (s *server) client(token string) *publish.Client {
	s.t.Helper()
	client, err := publish.NewClient(s.URL+"/mcp/", token+"\n", publish.Options{Transport: s.Client().Transport, CacheDir: testenv.CacheDir(s.t)})
	if err != nil {
		s.t.Fatal(err)
	}
	return client
}

func (s *server) wantText(name, want string) {
	s.t.Helper()
	result, err := s.host.Tenant("acme").Render(s.t.Context(), host.Request{Name: name})
	if err != nil || result.Messages[0].Content.Text != want {
		s.t.Errorf("%s: got %+v, %v; want %q", name, result, err, want)
	}
}

// folder writes pairs of a path and its text.
func folder(t *testing.T, pairs ...string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "prompts")
	for i := 0; i < len(pairs); i += 2 {
		testenv.Write(t, filepath.Join(dir, pairs[i]), []byte(pairs[i+1]))
	}
	return dir
}

func wantError(t *testing.T, err, kind error, words string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %v with %q", err, kind, words)
	}
}

func TestPushHistoryAndRollback(t *testing.T) {
	s, ctx := newServer(t), t.Context()
	client := s.client("acme+publish")
	for _, text := range []string{"one", "two"} {
		if _, err := client.Push(ctx, folder(t, "SKILL.md", text), host.PushOptions{User: "not believed"}); err != nil {
			t.Fatal(err)
		}
		s.wantText("prompts", text)
	}
	back, err := client.Rollback(ctx, 1, host.PushOptions{Base: new(int64(2))})
	s.wantText("prompts", "one")
	history, historyErr := client.History(ctx, 0, 2)
	if err != nil || historyErr != nil || len(history) != 2 || history[0] != back.Revision || history[1].User != "ci" {
		t.Errorf("got %+v, %v and %+v, %v", back, err, history, historyErr)
	}
	if others, err := s.client("zenith+publish").History(ctx, 0, 0); err != nil || len(others) > 0 {
		t.Errorf("another tenant sees %v, %v", others, err)
	}
}

func TestFailuresKeepTheirKinds(t *testing.T) {
	s, ctx := newServer(t), t.Context()
	client, good := s.client("acme+publish"), folder(t, "a.md", "a")
	refused, err := client.Push(ctx, folder(t, "a.j2", "fine\n{% if %}"), host.PushOptions{})
	wantError(t, err, host.ErrRefused, "has errors")
	if p := refused.Problems; len(p) != 1 || p[0].Location != (host.Location{File: "a.j2", Line: 2, Excerpt: "{% if %}"}) {
		t.Errorf("the problems are %+v", p)
	}
	_, err = client.Push(ctx, good, host.PushOptions{Base: new(int64(7))})
	wantError(t, err, host.ErrConflict, "retry")
	_, err = client.Push(ctx, folder(t, "a.md", "a", "film.mp4", strings.Repeat("x", 1<<20)), host.PushOptions{})
	wantError(t, err, host.ErrInputLimit, "film.mp4")
	_, err = client.Rollback(ctx, 1, host.PushOptions{})
	wantError(t, err, host.ErrInvalidArgument, "no revision 1")
	for token, words := range map[string]string{"acme+staff": `scope "publish"`, "wrong": "does not accept the token", "gone+publish": "not served"} {
		_, err = s.client(token).Push(ctx, good, host.PushOptions{})
		wantError(t, err, host.ErrRefused, words)
		_, err = s.client(token).Rollback(ctx, 1, host.PushOptions{})
		wantError(t, err, host.ErrRefused, words)
	}
}

func TestLinksAreFollowedOnlyInsideTheFolder(t *testing.T) {
	s := newServer(t)
	dir := folder(t, "a.md", "inside", "../private.md", "outside")
	if err := os.Symlink("a.md", filepath.Join(dir, "b.md")); err != nil {
		t.Skip(err)
	}
	if _, err := s.client("acme+publish").Push(t.Context(), dir, host.PushOptions{}); err != nil {
		t.Fatal(err)
	}
	s.wantText("b", "inside")
	_ = os.Symlink(filepath.Join("..", "private.md"), filepath.Join(dir, "c.md"))
	refused, err := s.client("acme+publish").Push(t.Context(), dir, host.PushOptions{})
	wantError(t, err, host.ErrRefused, "has errors")
	if got := fmt.Sprint(refused.Problems); !strings.Contains(got, "c.md: error: the link is not followed") || strings.Contains(got, "--allow-links") {
		t.Errorf("the problems are %s", got)
	}
}

func TestALoneTemplateTakesOnlyWhatItReads(t *testing.T) {
	s := newServer(t)
	t.Setenv("XDG_CACHE_HOME", testenv.CacheDir(t)) // for the host that reads a lone template
	const template = "+++\nfiles = [\"data/*\"]\n+++\n{{ file(\"data/[1].txt\") }}"
	dir := folder(t, "a.j2", template, "data/[1].txt", "read", "other.md", "not pushed")
	pushed, err := s.client("acme+publish").Push(t.Context(), filepath.Join(dir, "a.j2"), host.PushOptions{})
	if err != nil || pushed.Revision.Bytes != int64(len(template+"read")) {
		t.Fatalf("got %+v, %v", pushed, err)
	}
	s.wantText("a", "read")
}

func TestAnArchiveFromTarIsAPush(t *testing.T) {
	s := newServer(t)
	archive, err := exec.Command(testenv.Program(t, "tar"), "-czf", "-", "-C", folder(t, "git/a.md", "by tar", ".env", "x"), ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		method, path, body string
		want               int
	}{
		{http.MethodPost, "/v1/revisions", string(archive[:len(archive)-1]), http.StatusBadRequest},
		{http.MethodPost, "/v1/revisions?base=0", string(archive), http.StatusCreated},
		{http.MethodPost, "/v1/revisions?base=0", string(archive), http.StatusConflict},
		{http.MethodPost, "/v1/revisions?bsae=0", string(archive), http.StatusBadRequest},
		{http.MethodGet, "/v1/rollback?to=1", "", http.StatusMethodNotAllowed},
	} {
		request, _ := http.NewRequestWithContext(t.Context(), test.method, s.URL+test.path, strings.NewReader(test.body))
		request.Header.Set("Authorization", "Bearer acme+publish")
		response, err := s.Client().Do(request)
		if err != nil {
			t.Fatal(err)
		}
		answer, _ := io.ReadAll(response.Body)
		if response.Body.Close(); response.StatusCode != test.want {
			t.Errorf("%s %s: got %d %s, want %d", test.method, test.path, response.StatusCode, answer, test.want)
		}
	}
	s.wantText("git.a", "by tar")
}

func TestTheTokenIsNotSentInClear(t *testing.T) {
	for url, accepted := range map[string]bool{
		"https://prompts.example.com": true, "http://localhost:8080": true, "http://127.0.0.1": true, "http://[::1]:8080/mcp": true,
		"http://prompts.example.com": false, "HTTP://192.0.2.1": false, "http://localhost.example.com": false,
		"http://127.0.0.1@example.com": false, "https://a:b@example.com": false, "example.com:443": false, "ftp://localhost": false,
	} {
		if _, err := publish.NewClient(url, "token", publish.Options{}); (err == nil) != accepted {
			t.Errorf("%s: got %v", url, err)
		}
	}
}

func TestOnlyTheAPIsAnswerIsSuccess(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	for status, words := range map[int]string{
		http.StatusTemporaryRedirect: "not sent along a redirect", http.StatusFound: elsewhere.URL,
		http.StatusOK: "check the URL", http.StatusCreated: "check the URL", http.StatusGatewayTimeout: "history shows whether",
	} {
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", elsewhere.URL)
			w.WriteHeader(status)
			_, _ = io.WriteString(w, "<html>Sign in</html>")
		}))
		client, _ := publish.NewClient(proxy.URL, "token", publish.Options{})
		_, err := client.Rollback(t.Context(), 1, host.PushOptions{})
		wantError(t, err, nil, words)
		proxy.Close()
	}
}

func TestPlainHTTPToATLSPortSaysSo(t *testing.T) {
	server := httptest.NewUnstartedServer(nil)
	server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	server.StartTLS()
	defer server.Close()
	client, _ := publish.NewClient(strings.Replace(server.URL, "https", "http", 1), "any", publish.Options{})
	// The server may hang up before its answer is read.
	if _, err := client.History(t.Context(), 0, 0); !strings.Contains(fmt.Sprint(err), "HTTPS") && !strings.Contains(fmt.Sprint(err), "no answer") {
		t.Errorf("got %v", err)
	}
}
