package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/promptcell/promptcell/internal/testenv"
)

func TestServeReloadsPromptsAndReportsBrokenEdits(t *testing.T) {
	t.Parallel()
	w := newScratch(t, map[string]string{"p/a.j2": "first"})
	s := w.serve("p")
	s.wantGet("", "a", "first")
	stream := s.listen("")

	w.write("p/a.j2", "{% if %}")
	s.log.await(t, `a.j2:1: error: .*\n +1 \| \{% if %\}`)
	s.wantGet("", "a", "first")
	w.write("p/a.j2", "second")
	s.log.await(t, "all files load again")
	stream.await(t, "notifications/prompts/list_changed")
	s.wantGet("", "a", "second")
}

func TestEditsOfTheConfigurationTakeEffect(t *testing.T) {
	t.Parallel()
	globex := tenantEntry("globex", "g")
	w := newScratch(t, map[string]string{
		"acme/plan.md": "acme's", "globex/plan.md": "globex's", "c.toml": tenantEntry("acme", "kept", "revoked") + globex,
	})
	s := w.serve("--config c.toml")
	edit := func(config, outcome string) {
		t.Helper()
		w.write("c.toml", config)
		s.log.await(t, outcome)
	}
	s.wantGet("", "plan", "401")
	s.wantGet("wrong", "plan", "401")
	s.wantGet("revoked", "plan", "acme's")
	s.wantGet("g", "plan", "globex's")
	kept, revoked, removed := s.listen("kept"), s.listen("revoked"), s.listen("g")

	acme := tenantEntry("acme", "kept")
	edit(acme+globex, "configuration reloaded")
	s.wantGet("revoked", "plan", "401")
	revoked.await(t, "ENDED")

	edit(acme+"limts = {}\n"+globex, `(?s)not reloaded.*c.toml:5: error: unknown key "limts"`)
	s.wantGet("g", "plan", "globex's")

	// A folder that is not there yet holds up nothing else.
	edit(acme+tenantEntry("initech", "i"), "until its folder can be read")
	s.wantGet("g", "plan", "401")
	removed.await(t, "ENDED")
	w.write("initech/plan.md", "initech's")
	s.log.await(t, "catalog.*tenant=initech")
	s.wantGet("i", "plan", "initech's")

	w.write("acme/new.md", "new")
	kept.await(t, "notifications/prompts/list_changed")

	edit(acme+"[tenants.prompts.plan]\nscope = \"staff\"\n[host]\nmemory = \"1GiB\"\n", "restart it for the rest")
	s.wantGet("kept", "plan", "unknown prompt")
	kept.await(t, "notifications/prompts/list_changed")

	edit(strings.Replace(acme, `dir = "acme"`, `dir = "later"`, 1), "until its folder can be read")
	s.wantGet("kept", "plan", "acme's")
	w.write("later/plan.md", "moved")
	s.log.await(t, "catalog changed.*tenant=acme prompts=1")
	s.wantGet("kept", "plan", "moved")
	if strings.Contains(kept.String(), "ENDED") {
		t.Error("an edit of a tenant's settings ended its stream")
	}

	edit("", "configuration reloaded")
	s.wantGet("kept", "plan", "401")
	s.wantGet("", "plan", "401")
}

func TestTokensGuardAPathAndTheirRemovalDoesNotOpenIt(t *testing.T) {
	t.Parallel()
	w := newScratch(t, map[string]string{"p/a.md": "mine", "c.toml": ""})
	s := w.serve("p --config c.toml")
	s.wantGet("", "a", "mine")

	token, line, _ := strings.Cut(testenv.Run(t, w.command("token")), "\n")
	w.write("c.toml", line)
	s.log.await(t, "configuration reloaded")
	s.wantGet("", "a", "401")
	s.wantGet(token, "a", "mine")

	w.write("c.toml", "")
	s.log.await(t, "configuration reloaded")
	s.wantGet("", "a", "401")
	if strings.Contains(s.log.String(), token) {
		t.Errorf("the token is in the log:\n%s", s.log)
	}
}

func TestAnOpenServerStaysOnLoopback(t *testing.T) {
	t.Parallel()
	w := newScratch(t, map[string]string{"p/a.md": "a", "c.toml": ""})
	for _, flags := range []string{"--http :0", "--http 0.0.0.0:0 --config c.toml"} {
		command := w.command("serve p " + flags)
		w.start(command).await(t, "not a loopback address.*--allow-unauthenticated")
		if _ = command.Wait(); command.ProcessState.ExitCode() != 1 {
			t.Errorf("%s: %s", flags, command.ProcessState)
		}
	}
}

func TestHostsOriginsAndMetrics(t *testing.T) {
	t.Parallel()
	w := newScratch(t, map[string]string{
		"p/a.md": "fine", "c.toml": "[http]\nallowed_hosts = [\"a.example\"]\nallowed_origins = [\"https://a.example\"]\n",
	})
	s := w.serve("p --config c.toml --allow-host b.example --allow-origin https://b.example --metrics 127.0.0.1:0")
	for site, want := range map[string]string{"a.example": "fine", "b.example": "fine", "c.example": "403"} {
		s.wantGet("", "a", want, "Host", site)
		s.wantGet("", "a", want, "Origin", "https://"+site)
	}
	s.log.awaited = 0
	response, err := http.Get(s.log.await(t, `serving metrics" url=(\S+)`))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	metrics, _ := io.ReadAll(response.Body)
	for _, want := range []string{`promptcell_call_duration_seconds_count{method="prompts/get",outcome="ok",tenant="default"} 4`, "go_goroutines"} {
		if !strings.Contains(string(metrics), want) {
			t.Errorf("no %s in\n%s", want, metrics)
		}
	}
}

// issueCertificate writes a new certificate for 127.0.0.1, and returns a client that trusts only it.
func issueCertificate(w scratch) *http.Client {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		w.t.Fatal(err)
	}
	key, _ := x509.MarshalPKCS8PrivateKey(private)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	w.write("cert.pem", string(certificate))
	w.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
}

func TestTLSWithARenewedCertificate(t *testing.T) {
	t.Parallel()
	w := newScratch(t, map[string]string{"p/a.md": "fine"})
	first := issueCertificate(w)
	s := w.serve("p --tls-cert cert.pem --tls-key key.pem")
	s.client = first
	s.wantGet("", "a", "fine")

	s.client = issueCertificate(w)
	// The files are read during a handshake, so trying is the only way to wait.
	for deadline, tries := time.Now().Add(patience), time.Tick(100*time.Millisecond); time.Now().Before(deadline); <-tries {
		if response, err := s.client.Head(s.url); err == nil {
			response.Body.Close()
			break
		}
	}
	s.wantGet("", "a", "fine")
}

func TestSIGTERMAnswersCallsAndExits(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("skipped: Windows has no SIGTERM")
	}
	t.Parallel()
	w := newScratch(t, map[string]string{
		"p/slow.j2": "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}", "p/a.md": "fine",
		"c.toml": "[prompts.slow.limits]\ntime = \"500ms\"\n",
	})
	overStdio, replies := w.command("serve p --config c.toml"), newTranscript()
	overStdio.Stdout = replies
	requests, _ := overStdio.StdinPipe()
	w.start(overStdio)
	send := func(message string) { _, _ = io.WriteString(requests, `{"jsonrpc":"2.0",`+message+"}\n") }
	send(`"id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}`)
	send(`"id":2,"method":"prompts/get","params":{"name":"a"}`)
	replies.await(t, "fine")
	send(`"id":3,"method":"prompts/get","params":{"name":"slow"}`)
	send(`"id":4,"method":"ping"`)
	replies.await(t, `"id":4`)
	terminate(t, overStdio)
	// On a busy machine, its time can run out before it starts.
	if !strings.Contains(replies.String(), "time limit") && !strings.Contains(replies.String(), "overloaded") {
		t.Errorf("the call in flight did not run to its end:\n%s", replies)
	}

	overHTTP := w.command("serve p --http 127.0.0.1:0")
	log := w.start(overHTTP)
	stream := (&httpServer{t, log, log.await(t, `url=(\S+)`), &http.Client{}}).listen("")
	terminate(t, overHTTP)
	stream.await(t, "ENDED")
}

func TestALostReaderDoesNotKillTheServer(t *testing.T) {
	t.Parallel()
	w := newScratch(t, map[string]string{"p/a.md": "fine"})
	reader, unread, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer unread.Close()
	_ = reader.Close()
	serve := func() *exec.Cmd {
		command := w.command("serve p")
		command.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"prompts/get","params":{"name":"a","_meta":` +
			`{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`)
		return command
	}

	withoutLog := serve()
	withoutLog.Stderr = unread
	if reply, err := withoutLog.Output(); err != nil || !strings.Contains(string(reply), "fine") {
		t.Errorf("with no reader of its log: %v: %s", err, reply)
	}
	withoutClient := serve()
	withoutClient.Stdout = unread
	log := w.start(withoutClient)
	if _ = withoutClient.Wait(); withoutClient.ProcessState.ExitCode() != 1 || !strings.Contains(log.String(), "writing to the client") {
		t.Errorf("with no reader of its output: %s", withoutClient.ProcessState)
	}
}

func terminate(t *testing.T, command *exec.Cmd) {
	t.Helper()
	if err := errors.Join(command.Process.Signal(syscall.SIGTERM), command.Wait()); err != nil {
		t.Errorf("%s: %v", command, err)
	}
}
