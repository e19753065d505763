package host_test

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/internal/testenv"
)

func hexDigest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// audited is a tenant whose host writes a log. Its lookup "echo" never answers the same twice.
type audited struct {
	*host.Tenant
	host *host.Host
	log  string
}

func newAudited(t testing.TB, limits host.Limits, folder files) audited {
	t.Helper()
	var asked atomic.Int64
	a := audited{log: filepath.Join(t.TempDir(), "logs", "audit.jsonl")}
	a.host = newHost(t, host.Options{
		Version: "9.9", Limits: limits.Or(patient), Audit: host.AuditOptions{File: a.log},
		Lookups: map[string]host.Lookup{"echo": func(_ context.Context, _ host.Caller, input []byte) ([]byte, error) {
			if string(input) == "fail" {
				return nil, errors.New("the database is down")
			}
			return fmt.Appendf(nil, "%s #%d", input, asked.Add(1)), nil
		}},
	})
	a.Tenant = addTenant(t, a.host, "acme", host.TenantOptions{Lookups: []string{"echo"}, Quota: host.Quota{Rate: 1e9}}, folder)
	return a
}

// record is a line of a log, by member.
type record map[string]json.RawMessage

func (a audited) records(t testing.TB) (all []record) {
	t.Helper()
	if _, err := host.VerifyAudit(context.Background(), []string{a.log}, ""); err != nil {
		t.Error(err)
	}
	for line := range bytes.Lines(testenv.Read(t, a.log)) {
		var r record
		if err := json.Unmarshal(line, &r); err != nil || !utf8.Valid(line) {
			t.Fatalf("%v in %q", err, line)
		}
		all = append(all, r)
	}
	return all
}

func (a audited) last(t testing.TB) record {
	t.Helper()
	all := a.records(t)
	return all[len(all)-1]
}

// want takes pairs of a member and its JSON, which is empty for an absent one.
func (r record) want(t *testing.T, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := string(r[pairs[i]]); got != pairs[i+1] {
			t.Errorf("%s is %.300s, want %s", pairs[i], got, pairs[i+1])
		}
	}
}

const briefTemplate = `+++
title = "Brief"
description = "Sums up"
version = "2"
files = ["notes.txt"]
[[arguments]]
name = "topic"
required = true
max_length = 20
+++
{{ topic }}{{ role("assistant") }}{{ resource("file:///notes.txt", path="notes.txt") }}`

func TestARecordSaysWhoGotWhat(t *testing.T) {
	a := newAudited(t, host.Limits{}, files{"brief.j2": briefTemplate, "notes.txt": "Notes"})
	request := host.Request{
		Name: "brief", Arguments: args{"topic": "a\n\"b\""},
		Caller: host.Caller{User: "ann", ModelRoute: "eu/large", InContext: new(false)},
		Client: host.Client{Name: "zed", Version: "1", Protocol: "2025-06-18"},
	}
	began := time.Now()
	result, err := a.Render(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	r := a.last(t)
	r.want(t, "format", "1", "event", `"prompts/get"`, "tenant", `"acme"`, "user", `"ann"`, "outcome", `"ok"`,
		"client", `{"name":"zed","version":"1","protocol":"2025-06-18"}`, "model_route", `"eu/large"`, "in_context", "false",
		"arguments", `{"topic":"a\n\"b\""}`)
	wantWords(t, string(r["server"]), `"name":"promptcell","version":"9.9"`)
	wantWords(t, string(r["prompt"]), `"name":"brief","title":"Brief","description":"Sums up","version":"2","digest":"`+result.Prompt.Digest,
		`"arguments":[{"name":"topic","required":true,"max_length":20}]`)
	wantWords(t, string(r["result"]), `"hash":"sha256:`,
		`"roles":["user","assistant"],"content_types":["text","resource"],"resources":["file:///notes.txt"],"files":["notes.txt"]`)
	var when time.Time
	if err := json.Unmarshal(r["time"], &when); err != nil || when.Before(began.Round(0)) || when.After(time.Now()) {
		t.Errorf("the time is %s: %v", r["time"], err)
	}

	_ = wantFailure(t, a.Tenant, "brief", nil, host.ErrInvalidArgument)
	a.last(t).want(t, "outcome", `"invalid_argument"`, "error", `"missing required argument \"topic\""`, "result", "",
		"model_route", `"unknown"`, "in_context", `"unknown"`)
}

func TestCancelledAndMalformedCallsAreRecorded(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	a := audited{log: filepath.Join(t.TempDir(), "audit.jsonl")}
	h := newHost(t, host.Options{Limits: patient, Audit: host.AuditOptions{File: a.log}, Lookups: map[string]host.Lookup{
		"hang": func(ctx context.Context, _ host.Caller, _ []byte) ([]byte, error) {
			cancel()
			<-ctx.Done()
			return nil, ctx.Err()
		},
	}})
	a.Tenant = addTenant(t, h, "", host.TenantOptions{Lookups: []string{"hang"}}, files{"wait.j2": `{{ lookup("hang", "") }}`})
	if _, err := a.Render(ctx, host.Request{Name: "wait"}); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	a.last(t).want(t, "outcome", `"cancelled"`)

	session := initializeLine + `{"jsonrpc":"2.0","id":2,"method":"prompts/get","params":{"name":"wait","arguments":{"days":3}}}` + "\n"
	if err := a.ServeStdio(t.Context(), strings.NewReader(session), new(bytes.Buffer), host.ServeOptions{}); err != nil {
		t.Fatal(err)
	}
	a.last(t).want(t, "outcome", `"invalid_argument"`, "client", `{"name":"test","version":"1","protocol":"2025-06-18"}`)

	session = `{"jsonrpc":"2.0","id":2,"method":"prompts/get","params":{"name":"wait"}}` // before any handshake
	if err := a.ServeStdio(t.Context(), strings.NewReader(session), new(bytes.Buffer), host.ServeOptions{}); err != nil {
		t.Fatal(err)
	}
	a.last(t).want(t, "outcome", `"invalid_request"`)
	wantVerdicts(t, host.ReplayOptions{Files: []string{a.log}}, host.NotRendered, host.NotRendered, host.NotRendered)
}

const initializeLine = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18",` +
	`"capabilities":{},"clientInfo":{"name":"test","version":"1"}}}` + "\n"

func TestCatalogChangesAreRecorded(t *testing.T) {
	a := newAudited(t, host.Limits{}, files{"a.md": "A", "b.md": "B", "c.md": "C"})
	was := listAll(t, a.Tenant)[0].Digest
	for range 2 {
		load(t, a.Tenant, files{"a.md": "A again", "b.md": "B", "d.md": "D"})
	}
	a.host.RemoveTenant("acme")
	all := a.records(t)
	if len(all) != 3 {
		t.Fatalf("%d records, want one for each change", len(all))
	}
	all[1].want(t, "event", `"catalog"`, "tenant", `"acme"`, "prompts", "3")
	wantWords(t, string(all[1]["changed"]), `[{"name":"a"`, `"previous":"`+was)
	wantWords(t, string(all[1]["added"]), `[{"name":"d"`)
	wantWords(t, string(all[1]["removed"]), `[{"name":"c"`)
	all[2].want(t, "prompts", "0")
	if kept := testenv.Read(t, a.log+".archive/"+hexDigest([]byte("C"))); string(kept) != "C" {
		t.Errorf("the archive has %q for a prompt that was never called", kept)
	}
}

const leakyTemplate = `+++
[[arguments]]
name = "token"
sensitive = true
[[arguments]]
name = "how"
[[arguments]]
name = "note"
+++
{% if how == "uri" %}{{ resource_link("https://example.com/" ~ token, "x") }}
{% elif how == "lookup" %}{{ lookup("echo", token) }}
{% elif how == "error" %}{{ file(token) }}
{% else %}{{ token }}{% endif %}`

func TestSensitiveValuesTakeNoRoadToTheLog(t *testing.T) {
	const secret = "hunter2"
	a := newAudited(t, host.Limits{Input: 1000}, files{
		"leaky.j2": leakyTemplate,
		"preset.j2": "+++\n[[arguments]]\nname = \"token\"\nsensitive = true\ndefault = \"hunter2\"\nenum = [\"hunter2\"]\n+++\n" +
			`{{ resource_link("https://example.com/" ~ token, "x") }}`,
	})
	for _, request := range []host.Request{
		{Name: "leaky", Arguments: args{"token": secret}},
		{Name: "leaky", Arguments: args{"token": secret}},
		{Name: "leaky", Arguments: args{"token": secret, "how": "uri"}},
		{Name: "leaky", Arguments: args{"token": secret, "how": "lookup"}},
		{Name: "leaky", Arguments: args{"token": secret, "how": "error"}},
		{Name: "leaky", Arguments: args{"token": secret, "note": "it is " + secret}},
		{Name: "leaky", Arguments: args{"token": secret, "note": strings.Repeat("x", 1000)}},
		{Name: "leaky", Arguments: args{"tokn": secret}},
		{Name: "leaky", Arguments: args{"token=" + secret: "x"}},
		{Name: "leeky", Arguments: args{"token": secret}},
		{Name: "leaky " + secret},
		{Name: "preset"},
	} {
		_, _ = a.Render(t.Context(), request)
	}
	log := string(testenv.Read(t, a.log))
	if strings.Contains(log, secret) || strings.Contains(log, strings.TrimSpace(string(testenv.Read(t, a.log+".key")))) {
		t.Errorf("the log has the value or the key:\n%s", log)
	}
	all := a.records(t)[1:]
	all[4].want(t, "outcome", `"template_error"`, "error", "", "arguments", `{"how":"error"}`, "withheld", `[{"name":"token","reason":"sensitive"}]`)
	wantWords(t, string(all[0]["result"]), `"hash":"hmac-sha256:`)
	if bytes.Equal(all[0]["result"], all[1]["result"]) || bytes.Equal(all[0]["sensitive"], all[1]["sensitive"]) {
		t.Error("two calls with one value can be linked")
	}

	const same, lacks, refused = host.Identical, host.NotReplayable, host.NotRendered
	options := host.ReplayOptions{Files: []string{a.log}}
	wantVerdicts(t, options, lacks, lacks, lacks, lacks, lacks, lacks, refused, refused, refused, refused, refused, same)
	options.Values = args{"token": "hunter3"}
	wantVerdicts(t, options, lacks, lacks, lacks, lacks, lacks, lacks, refused, refused, refused, refused, refused, same)
	options.Values = args{"token": secret, "note": "it is " + secret}
	wantVerdicts(t, options, same, same, same, lacks, same, same, refused, refused, refused, refused, refused, same)
	options.Key = bytes.Repeat([]byte("k"), 32)
	wantVerdicts(t, options, lacks, lacks, lacks, lacks, lacks, lacks, refused, refused, refused, refused, refused, lacks)
}

func TestAMistakeInACallDoesNotPutItsSecretInTheLog(t *testing.T) {
	const secret = "8675309"
	a := newAudited(t, host.Limits{}, files{"leaky.j2": leakyTemplate, "echo.j2": echoTemplate})
	crowd := ""
	for i := range 40 {
		crowd += fmt.Sprintf(`"a%d":"?",`, i)
	}
	for _, c := range []struct{ prompt, given, recorded, withheld string }{
		{"leaky", `"tokn":"#","note":"it is #"`, `{}`, `[{"name":"note","reason":"refused"},{"name":"tokn","reason":"undeclared"}]`},
		{"leaky", `"tokn":"Bearer #","note":"#"`, `{}`, ""},
		{"leaky", `"token":#,"note":"it is #"`, `{}`, `[{"name":"note","reason":"refused"}]`},
		{"leaky", `"tokn":["#"],"note":"it is #"`, `{}`, ""},
		{"leaky", `"#":"token"`, `{}`, `[{"name":"…","reason":"undeclared"}]`},
		{"leaky", `"token=#":"x","note":"#"`, `{}`, `[{"name":"note","reason":"refused"},{"name":"token…","reason":"undeclared"}]`},
		{"leaky", `"token":"#\n","note":"it is #.","how":"so"`, `{"how":"so"}`, ""},
		{"leaky", `"token":" ","tokn":"","note":"hi"`, `{"note":"hi"}`, `[{"name":"token","reason":"sensitive"}]`},
		{"echo", `"token":"#","text":"it is #"`, `{}`, `[{"name":"text","reason":"undeclared"},{"name":"token","reason":"undeclared"}]`},
		{"echo", crowd + `"token":"#","text":"it is #"`, `{}`, ""},
		{"echo", `"token":"#","text":"hi"`, `{"text":"hi"}`, ""},
		{"echo", `"days":3,"text":"hi"`, `{"text":"hi"}`, ""},
	} {
		call := fmt.Sprintf(`{"jsonrpc":"2.0","id":2,"method":"prompts/get","params":{"name":%q,"arguments":{%s}}}`,
			c.prompt, strings.ReplaceAll(c.given, "#", secret))
		if err := a.ServeStdio(t.Context(), strings.NewReader(initializeLine+call), new(bytes.Buffer), host.ServeOptions{}); err != nil {
			t.Fatal(err)
		}
		r := a.last(t)
		if r.want(t, "arguments", c.recorded); c.withheld != "" {
			r.want(t, "withheld", c.withheld)
		}
		for _, member := range []string{"withheld", "error", "log"} {
			if bytes.Contains(r[member], []byte(secret)) {
				t.Errorf("%s: %s is %s", c.given, member, r[member])
			}
		}
	}
}

func TestBadInputNeitherBloatsNorBreaksTheLog(t *testing.T) {
	a := newAudited(t, host.Limits{Input: 1 << 10}, files{"echo.j2": echoTemplate})
	huge, many := strings.Repeat("é", 1<<20), args{}
	for i := range 5000 {
		many[fmt.Sprint("a", i)] = "x"
	}
	requests := []host.Request{
		{Name: "echo", Arguments: args{"text": huge}},
		{Name: "echo", Arguments: args{"text": "\xff"}},
		{Name: "echo", Arguments: args{huge: "x", "\xff\n": "x"}},
		{Name: "echo", Arguments: many},
		{Name: huge, Caller: host.Caller{User: huge, ModelRoute: "\xff"}, Client: host.Client{Name: huge, Version: "\n\"}"}},
	}
	for _, request := range requests {
		_, _ = a.Render(t.Context(), request)
	}
	all := a.records(t)[1:]
	if size := len(testenv.Read(t, a.log)); len(all) != len(requests) || size > 10_000 {
		t.Fatalf("%d records take %d bytes", len(all), size)
	}
	all[0].want(t, "outcome", `"input_limit"`, "withheld", `[{"name":"text","reason":"too_large"}]`)
	all[1].want(t, "withheld", `[{"name":"text","reason":"not_text"}]`)
}

func TestACallWithoutARecordFails(t *testing.T) {
	var down atomic.Bool
	var events []string
	h := newHost(t, host.Options{Limits: patient, Audit: host.AuditOptions{Sink: func(_ context.Context, line []byte) error {
		var r record
		if down.Load() {
			return errors.New("no space at /var/log")
		}
		err := json.Unmarshal(line, &r)
		events = append(events, string(r["event"]))
		return err
	}}})
	tenant := addTenant(t, h, "", host.TenantOptions{}, files{"a.md": "one"})
	down.Store(true)
	load(t, tenant, files{"a.md": "two"})
	for _, name := range []string{"a", "unknown"} {
		if failed := wantFailure(t, tenant, name, nil, host.ErrInternal, "could not be recorded"); strings.Contains(failed.Error(), "/var/log") {
			t.Errorf("the caller is told %q", failed.Error())
		}
	}
	down.Store(false)
	wantText(t, tenant, "a", nil, "two")
	if got := strings.Join(events, " "); got != `"catalog" "catalog" "prompts/get"` {
		t.Errorf("recorded %s", got)
	}
}

func TestAuditFilesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the folder's access list decides")
	}
	a, seen := newAudited(t, host.Limits{}, files{"a.md": "A"}), 0
	err := filepath.Walk(filepath.Dir(a.log), func(path string, info fs.FileInfo, err error) error {
		if seen++; err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is %s", path, info.Mode())
		}
		return err
	})
	if err != nil || seen < 8 {
		t.Errorf("%d files: %v", seen, err)
	}
}

func TestALogInsideAServedFolderIsRefused(t *testing.T) {
	dir := t.TempDir()
	at := func(name string) string { return filepath.Join(dir, name) }
	testenv.Write(t, at("served/a.md"), []byte("A"))
	testenv.Write(t, at("linked/b.md"), []byte("B"))
	if err := os.Symlink(at("served"), at("alias")); err != nil {
		testenv.Missing(t, "a file system with links")
	}
	for _, audit := range []host.AuditOptions{
		{File: at("served/logs/audit.jsonl")}, {File: at("alias/audit.jsonl")}, {File: at("linked/audit.jsonl")},
		{File: at("audit.jsonl"), Archive: at("alias/kept")},
	} {
		tenant, err := newHost(t, host.Options{Audit: audit}).AddTenant("", host.TenantOptions{AllowLinks: []string{at("linked")}})
		if err != nil {
			t.Fatal(err)
		}
		_, byPath := tenant.LoadDir(t.Context(), at("served"))
		_, byFS := tenant.Load(t.Context(), os.DirFS(at("alias")))
		wantWords(t, fmt.Sprint(byPath), "is inside", "move it out")
		wantWords(t, fmt.Sprint(byFS), "is inside", "move it out")
	}
}

func TestAuditOptionsThatCannotWorkAreRefused(t *testing.T) {
	dir := t.TempDir()
	log := filepath.Join(t.TempDir(), "audit.jsonl")
	testenv.Write(t, filepath.Join(dir, "notes.txt"), nil)
	testenv.Write(t, filepath.Join(dir, "later", "format"), []byte("promptcell archive 2\n"))
	for words, audit := range map[string]host.AuditOptions{
		"is not an archive":      {File: log, Archive: dir},
		"upgrade promptcell":     {File: log, Archive: filepath.Join(dir, "later")},
		"needs a file or a sink": {Archive: dir},
		"needs at least 32":      {File: log, Key: []byte("short")},
		"is not a regular file":  {File: dir},
	} {
		_, err := host.New(host.Options{CacheDir: testenv.CacheDir(t), Audit: audit})
		wantWords(t, fmt.Sprint(err), words)
	}
}

func TestAnArchiveThatIsDeletedIsMadeAgain(t *testing.T) {
	a := newAudited(t, host.Limits{}, files{"a.md": "A"})
	if err := os.RemoveAll(a.log + ".archive"); err != nil {
		testenv.Missing(t, "a file system that can delete a folder in use")
	}
	// The server looks for its archive every few milliseconds of calls.
	var want []host.Verdict
	for _, err := os.Stat(a.log + ".archive"); err != nil && len(want) < 100_000; _, err = os.Stat(a.log + ".archive") {
		wantText(t, a.Tenant, "a", nil, "A")
		want = append(want, host.Identical)
	}
	wantVerdicts(t, host.ReplayOptions{Files: []string{a.log}}, want...)
}

// BenchmarkAudit is a whole prompts/get of 4 KiB over the stdio endpoint, without and with a log.
func BenchmarkAudit(b *testing.B) {
	value, _ := json.Marshal(strings.Repeat("func main() { println(\"hello, world\") }\n\t", 100)[:4096])
	for _, file := range []string{"", "audit.jsonl"} {
		b.Run(map[bool]string{false: "off", true: "on"}[file != ""], func(b *testing.B) {
			if file != "" {
				file = filepath.Join(b.TempDir(), file)
			}
			tenant := addTenant(b, newHost(b, host.Options{Audit: host.AuditOptions{File: file}}), "", host.TenantOptions{}, files{"echo.j2": echoTemplate})
			ask := converse(b, tenant)
			ask([]byte(initializeLine))
			line := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":2,"method":"prompts/get","params":{"name":"echo","arguments":{"text":%s}}}`+"\n", value)
			for b.Loop() {
				if answer := ask(line); len(answer) < len(value) {
					b.Fatalf("%s", answer)
				}
			}
		})
	}
}

// converse serves a tenant on real pipes, and returns a function from a line to its answer.
func converse(b *testing.B, tenant *host.Tenant) func([]byte) []byte {
	serverIn, requests, err := os.Pipe()
	answers, serverOut, otherErr := os.Pipe()
	if err := errors.Join(err, otherErr); err != nil {
		b.Fatal(err)
	}
	served := make(chan error)
	go func() { served <- tenant.ServeStdio(context.Background(), serverIn, serverOut, host.ServeOptions{}) }()
	b.Cleanup(func() {
		if err := errors.Join(requests.Close(), <-served, serverIn.Close(), serverOut.Close(), answers.Close()); err != nil {
			b.Error(err)
		}
	})
	reader := bufio.NewReaderSize(answers, 64<<10)
	return func(line []byte) []byte {
		_, writeErr := requests.Write(line)
		answer, err := reader.ReadSlice('\n')
		if err != nil || writeErr != nil {
			b.Fatal(err, writeErr)
		}
		return answer
	}
}
