package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/promptcell/promptcell/internal/durable"
	"github.com/promptcell/promptcell/internal/testenv"
)

// patience bounds a wait for something that should be prompt, on a machine that may be busy.
const patience = 2 * time.Minute

// transcript collects what a process writes, and lets a test wait for it.
type transcript struct {
	mu      sync.Mutex
	text    bytes.Buffer
	awaited int
	grew    chan struct{}
}

func newTranscript() *transcript { return &transcript{grew: make(chan struct{}, 1)} }

func (s *transcript) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case s.grew <- struct{}{}:
	default:
	}
	return s.text.Write(data)
}

func (s *transcript) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// await returns the last group of a pattern's first match after the one awaited before.
func (s *transcript) await(t *testing.T, pattern string) string {
	t.Helper()
	for timeout := time.After(patience); ; {
		rest := s.String()[s.awaited:]
		if at := regexp.MustCompile(pattern).FindStringSubmatchIndex(rest); at != nil {
			s.awaited += at[1]
			return rest[at[len(at)-2]:at[len(at)-1]]
		}
		select {
		case <-s.grew:
		case <-timeout:
			t.Fatalf("no %q in:\n%s", pattern, s)
		}
	}
}

// scratch is a folder that promptcell runs in.
type scratch struct {
	t   *testing.T
	dir string
}

func newScratch(t *testing.T, files map[string]string) scratch {
	w := scratch{t, t.TempDir()}
	for name, content := range files {
		w.write(name, content)
	}
	return w
}

// write shows a running server no half-written file.
func (w scratch) write(name, content string) {
	path := filepath.Join(w.dir, name)
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), durable.Replace(path, []byte(content))); err != nil {
		w.t.Fatal(err)
	}
}

func (w scratch) command(line string) *exec.Cmd {
	command := exec.CommandContext(w.t.Context(), "promptcell", strings.Fields(line)...)
	command.Dir, command.Env = w.dir, append(os.Environ(), "PROMPTCELL_CACHE="+testenv.CacheDir(w.t))
	return command
}

// start runs a command until the test ends, and returns its standard error.
func (w scratch) start(command *exec.Cmd) *transcript {
	log := newTranscript()
	if command.Stderr == nil {
		command.Stderr = log
	}
	if err := command.Start(); err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() {
		if _ = command.Wait(); w.t.Failed() {
			w.t.Logf("%s wrote:\n%.20000s", command, log)
		}
	})
	return log
}

// httpServer is a running promptcell serve --http.
type httpServer struct {
	t      *testing.T
	log    *transcript
	url    string
	client *http.Client
}

func (w scratch) serve(flags string) *httpServer {
	log := w.start(w.command("serve --http 127.0.0.1:0 " + flags))
	return &httpServer{w.t, log, log.await(w.t, `serving MCP" url=(\S+)`), &http.Client{}}
}

// send makes a request of MCP 2026-07-28. headers come in pairs of name and value.
func (s *httpServer) send(token, method, params string, headers ...string) *http.Response {
	s.t.Helper()
	const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
	body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":{%s,%s}}`, method, params, meta)
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	s.t.Cleanup(cancel)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	headers = append(headers, "Content-Type", "application/json", "Accept", "application/json, text/event-stream",
		"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", method)
	if token != "" {
		headers = append(headers, "Authorization", "Bearer "+token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := s.client.Do(request)
	if err != nil {
		s.t.Fatalf("%v\n%s", err, s.log)
	}
	return response
}

// wantGet renders a prompt, and looks for words in the status and the body.
func (s *httpServer) wantGet(token, name, want string, headers ...string) {
	s.t.Helper()
	response := s.send(token, "prompts/get", `"name":"`+name+`"`, append(headers, "Mcp-Name", name)...)
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	if got := response.Status + " " + string(body); !strings.Contains(got, want) {
		s.t.Fatalf("%s for %q gives %s, want %s\n%s", name, token, got, want, s.log)
	}
}

// listen opens a stream of changes. Its transcript ends with ENDED, if the server ends it.
func (s *httpServer) listen(token string) *transcript {
	s.t.Helper()
	response := s.send(token, "subscriptions/listen", `"notifications":{"promptsListChanged":true}`) //nolint:bodyclose // closed below
	stream := newTranscript()
	go func() {
		defer response.Body.Close()
		if _, err := io.Copy(stream, response.Body); err == nil {
			fmt.Fprint(stream, "ENDED")
		}
	}()
	stream.await(s.t, "acknowledged")
	return stream
}

func tokensLine(tokens ...string) string {
	line := "tokens = ["
	for _, token := range tokens {
		line += fmt.Sprintf(`{ user = "u", sha256 = "%x" },`, sha256.Sum256([]byte(token)))
	}
	return line + "]\n"
}

func tenantEntry(name string, tokens ...string) string {
	return fmt.Sprintf("[[tenants]]\nname = %q\ndir = %[1]q\n%s", name, tokensLine(tokens...))
}
