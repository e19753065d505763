// Package deploy_test runs the promptcell binary as it is deployed: several processes, a
// database and a balancer, all on loopback.
package deploy_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/internal/pgtest"
	"github.com/promptcell/promptcell/internal/testenv"
)

const (
	token    = "pc_test"
	patience = time.Minute
)

// program is the path of the binary.
type program string

func build(t testing.TB) program {
	t.Helper()
	path := filepath.Join(t.TempDir(), "promptcell.exe")
	testenv.Run(t, exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", path, testenv.Path("cmd/promptcell")))
	return program(path)
}

// A site is a configuration, and the replicas that are started with it.
type site struct {
	t       testing.TB
	program program
	config  string
	env     []string
}

// newSite has the published tenant acme, the given settings, and the database if there is one.
func (p program) newSite(t testing.TB, database, settings string) *site {
	t.Helper()
	s := &site{t: t, program: p, config: filepath.Join(t.TempDir(), "promptcell.toml")}
	s.env = append(os.Environ(), "PROMPTCELL_TOKEN="+token, "PROMPTCELL_CACHE="+testenv.CacheDir(t), "DATABASE_URL="+database)
	if database != "" {
		settings += "\n[store]\npostgres_env = \"DATABASE_URL\""
	}
	testenv.Write(t, s.config, fmt.Appendf(nil, `
		limits.time = "1m"
		[[tenants]]
		name = "acme"
		tokens = [{ user = "ci", sha256 = "%x", scopes = ["publish"] }]
		%s`, sha256.Sum256([]byte(token)), settings))
	return s
}

func (s *site) command(arguments ...string) *exec.Cmd {
	command := exec.CommandContext(s.t.Context(), string(s.program), arguments...)
	command.Env = s.env
	return command
}

// run returns what a command printed, and whether it succeeded.
func (s *site) run(arguments ...string) (string, bool) {
	output, err := s.command(arguments...).CombinedOutput()
	return string(output), err == nil
}

// want runs a command and checks how it ends.
func (s *site) want(succeeds bool, words string, arguments ...string) {
	s.t.Helper()
	if output, ok := s.run(arguments...); ok != succeeds || !strings.Contains(output, words) {
		s.t.Fatalf("%s: success is %v and the output %q; want %v and %q", arguments[0], ok, output, succeeds, words)
	}
}

func (s *site) history(r *replica) []host.Revision {
	s.t.Helper()
	var history struct{ Revisions []host.Revision }
	if output, _ := s.run("history", "--json", "--server", r.url); json.Unmarshal([]byte(output), &history) != nil {
		s.t.Fatal(output)
	}
	return history.Revisions
}

// edition writes a folder whose every prompt tells its edition and how many it belongs with.
func (s *site) edition(number, prompts int) string {
	dir := s.t.TempDir()
	for i := range prompts {
		testenv.Write(s.t, filepath.Join(dir, fmt.Sprintf("p%d.md", i)), fmt.Appendf(nil, "edition %d of %d prompts\n\n%d", number, prompts, i))
	}
	return dir
}

// A replica is a server's process.
type replica struct {
	t       testing.TB
	process *exec.Cmd
	url     string

	lock   sync.Mutex
	log    bytes.Buffer
	logged chan struct{}
}

func (s *site) start(arguments ...string) *replica {
	s.t.Helper()
	r := &replica{t: s.t, logged: make(chan struct{}, 1)}
	r.process = s.command(append([]string{"serve", "--config", s.config, "--http", "127.0.0.1:0"}, arguments...)...)
	r.process.Stderr = r
	if err := r.process.Start(); err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() {
		r.kill()
		if text := r.log.String(); s.t.Failed() || strings.Contains(text, pgtest.Password) || strings.Contains(text, token) {
			s.t.Errorf("a replica logged:\n%s", text)
		}
	})
	r.url = r.awaitLog(`url=(http://[^/]+)`)[1]
	return r
}

func (r *replica) Write(line []byte) (int, error) {
	r.lock.Lock()
	defer r.lock.Unlock()
	select {
	case r.logged <- struct{}{}:
	default:
	}
	return r.log.Write(line)
}

func (r *replica) awaitLog(pattern string) []string {
	r.t.Helper()
	for deadline := time.After(patience); ; {
		r.lock.Lock()
		match := regexp.MustCompile(pattern).FindStringSubmatch(r.log.String())
		r.lock.Unlock()
		if match != nil {
			return match
		}
		select {
		case <-r.logged:
		case <-deadline:
			r.t.Fatalf("the replica did not log %q", pattern)
		}
	}
}

func (r *replica) awaitRevision(number int64) {
	r.t.Helper()
	r.awaitLog(fmt.Sprintf(`"serving revision" tenant=acme revision=%d\n`, number))
}

// kill gives the process no chance to finish anything.
func (r *replica) kill() {
	_ = r.process.Process.Kill()
	_ = r.process.Wait()
}

func (r *replica) get(path, bearer string) (int, http.Header, string) {
	r.t.Helper()
	request, _ := http.NewRequestWithContext(r.t.Context(), http.MethodGet, r.url+path, nil)
	response, err := (&http.Client{Transport: authorized(bearer)}).Do(request)
	if err != nil {
		r.t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.StatusCode, response.Header, string(body)
}

// balance returns the URL of a proxy that sends each request to the next replica.
func balance(t testing.TB, replicas ...*replica) string {
	var turn atomic.Int64
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(request *httputil.ProxyRequest) {
			target, _ := url.Parse(replicas[int(turn.Add(1))%len(replicas)].url)
			request.SetURL(target)
		},
		ErrorLog: log.New(io.Discard, "", 0),
	})
	t.Cleanup(proxy.Close)
	return proxy.URL
}

type authorized string

func (a authorized) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(a))
	return http.DefaultTransport.RoundTrip(r)
}

// A client is the official SDK's.
type client struct {
	*mcp.ClientSession
	t       testing.TB
	changes chan struct{}
}

const newest = "2026-07-28"

func connect(t testing.TB, server, bearer, version string) client {
	t.Helper()
	c := client{t: t, changes: make(chan struct{}, 1000)}
	transport := &mcp.StreamableClientTransport{Endpoint: server + "/mcp", HTTPClient: &http.Client{Transport: authorized(bearer)}}
	official := mcp.NewClient(&mcp.Implementation{Name: "tester"}, &mcp.ClientOptions{
		PromptListChangedHandler: func(context.Context, *mcp.PromptListChangedRequest) { c.changes <- struct{}{} },
	})
	listening := make(chan struct{}, 1)
	official.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if strings.HasSuffix(method, "/acknowledged") {
				listening <- struct{}{}
			}
			return next(ctx, method, request)
		}
	})
	var err error
	if c.ClientSession, err = official.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	if version == newest { // or it would miss a change that came first
		c.await(listening)
	}
	return c
}

func (c client) await(notifications <-chan struct{}) {
	c.t.Helper()
	select {
	case <-notifications:
	case <-time.After(patience):
		c.t.Fatal("no notification came")
	}
}

// edition lists all prompts, and returns the edition of which they are the whole.
func (c client) edition() (number int, err error) {
	counts := map[string]int{}
	for prompt, err := range c.Prompts(c.t.Context(), nil) {
		if err != nil {
			return 0, err
		}
		counts[prompt.Description]++
	}
	for description, count := range counts {
		if _, err := fmt.Sscanf(description, "edition %d of "+fmt.Sprint(count)+" prompts", &number); err == nil && len(counts) == 1 {
			return number, nil
		}
	}
	return 0, fmt.Errorf("this is not one whole revision: %v", counts)
}

func (c client) wantEdition(want int) {
	c.t.Helper()
	if got, err := c.edition(); got != want {
		c.t.Fatalf("the list is of edition %d, %v; want %d", got, err, want)
	}
	result, err := c.GetPrompt(c.t.Context(), &mcp.GetPromptParams{Name: "p0"})
	if err != nil || !strings.HasPrefix(result.Messages[0].Content.(*mcp.TextContent).Text, fmt.Sprintf("edition %d of", want)) {
		c.t.Fatalf("got %+v, %v; want edition %d", result, err, want)
	}
}
