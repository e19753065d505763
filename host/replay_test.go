package host_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/host/internal/audit"
	"github.com/promptcell/promptcell/host/internal/engine"
	"github.com/promptcell/promptcell/internal/testenv"
	"github.com/promptcell/promptcell/sandbox"
)

// wantVerdicts replays on a new host, which has no tenants and no lookups.
func wantVerdicts(t *testing.T, options host.ReplayOptions, want ...host.Verdict) (calls []host.Replayed) {
	t.Helper()
	var got []host.Verdict
	for call, err := range newHost(t, host.Options{}).Replay(t.Context(), options) {
		if err != nil {
			t.Fatal(err)
		}
		calls, got = append(calls, call), append(got, call.Verdict)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q, in %+v", got, want, calls)
	}
	return calls
}

func TestReplayGivesWhatWasSentAfterThePromptsAreGone(t *testing.T) {
	const voiced = `{% include "_voice.j2" %} {{ now() }} {{ lookup("echo", "a") }} {{ lookup("echo", "a") }}`
	a := newAudited(t, host.Limits{}, files{"sub/voiced.j2": voiced, "_voice.j2": "Kindly", "probe.wasm": goPlugin(t, "probe")})
	sent := []string{text(t, a.Tenant, "sub.voiced", nil), text(t, a.Tenant, "world", nil), text(t, a.Tenant, "ask", args{"lookup": "echo", "text": "b"})}
	load(t, a.Tenant, files{"sub/voiced.j2": voiced, "_voice.j2": "Sternly", "probe.wasm": goPlugin(t, "probe")})
	sent = append(sent, text(t, a.Tenant, "sub.voiced", nil))
	_ = wantFailure(t, a.Tenant, "panic", nil, host.ErrTrap)
	_ = wantFailure(t, a.Tenant, "ask", args{"lookup": "echo", "text": "fail"}, host.ErrInternal)
	load(t, a.Tenant, nil)

	const same = host.Identical
	calls := wantVerdicts(t, host.ReplayOptions{Files: []string{a.log}}, same, same, same, same, same, host.NotRendered)
	for i, want := range sent {
		if got := calls[i].Result.Messages[0].Content.Text; got != want {
			t.Errorf("call %d gives %q, want %q", i, got, want)
		}
	}
	if one := wantVerdicts(t, host.ReplayOptions{Files: []string{a.log}, ID: calls[3].ID}, same); one[0].Result.Messages[0].Content.Text != sent[3] {
		t.Errorf("by its id: %+v", one)
	}
}

func TestAFixedClockIsReplayedAndDoesNotDateTheRecord(t *testing.T) {
	a := newAudited(t, host.Limits{}, nil)
	fixed := host.TenantOptions{Now: func() time.Time { return time.Unix(0, 0) }}
	wantText(t, addTenant(t, a.host, "fixed", fixed, files{"a.j2": "{{ now() }}"}), "a", nil, "1970-01-01T00:00:00Z")
	if r := a.last(t); bytes.Contains(r["time"], []byte("1970-")) {
		t.Errorf("the record's time is %s", r["time"])
	}
	wantVerdicts(t, host.ReplayOptions{Files: []string{a.log}}, host.Identical)
}

func TestReplayUsesTheLimitsThatACallHad(t *testing.T) {
	a := newAudited(t, host.Limits{Input: 5 << 20}, files{"size.j2": strings.Replace(echoTemplate, "{{ text }}", "{{ text[:1] }}", 1)})
	wantText(t, a.Tenant, "size", args{"text": strings.Repeat("x", 5<<20)}, "x")
	wantVerdicts(t, host.ReplayOptions{Files: []string{a.log}}, host.Identical)
}

func TestLookupsTooLargeToKeepAreSaidToBe(t *testing.T) {
	a := newAudited(t, host.Limits{Input: 1 << 10, Output: 1 << 10}, files{"a.j2": `{% for i in range(100) %}{% set x = lookup("echo", "a") %}{% endfor %}ok`})
	wantText(t, a.Tenant, "a", nil, "ok")
	a.last(t).want(t, "lookups", "", "lookups_withheld", `"too_large"`)
	wantVerdicts(t, host.ReplayOptions{Files: []string{a.log}}, host.NotReplayable)
}

func TestASensitiveCallThatMadeLookupsSaysWhyItCannotBeReplayed(t *testing.T) {
	a := newAudited(t, host.Limits{}, files{"leaky.j2": leakyTemplate})
	text(t, a.Tenant, "leaky", args{"token": "hunter2", "how": "lookup"})
	a.last(t).want(t, "lookups", "", "lookups_withheld", `"sensitive"`)
	text(t, a.Tenant, "leaky", args{"token": "hunter2"}) // is granted the lookup, and makes none
	for value, second := range map[string]host.Verdict{"": host.NotReplayable, "wrong": host.NotReplayable, "hunter2": host.Identical} {
		calls := wantVerdicts(t, host.ReplayOptions{Files: []string{a.log}, Values: args{"token": value}}, host.NotReplayable, second)
		wantWords(t, calls[0].Reason, "sensitive value and made lookups", "were not kept", "giving the value cannot")
		if fits := second == host.Identical; calls[0].NeedsValues || calls[0].UsedValues != fits || calls[1].NeedsValues == fits {
			t.Errorf("with %q: %+v", value, calls)
		}
	}
}

func TestReplayNoticesTampering(t *testing.T) {
	const source = echoTemplate + ` {{ lookup("echo", "a") }}`
	a := newAudited(t, host.Limits{}, files{"echo.j2": source})
	text(t, a.Tenant, "echo", args{"text": "yes"})
	kept := a.log + ".archive/" + hexDigest([]byte(source))
	for _, c := range []struct{ file, old, now, reason string }{
		{a.log, `"text":"yes"`, `"text":"no"`, "messages differ"},
		{a.log, `a #1`, `a #2`, "messages differ"},
		{a.log, `"input":{"text":"a"}`, `"input":{"text":"b"}`, "record does not hold"},
		{a.log, `"outcome":"ok"`, `"outcome":"trap"`, "now ends as ok"},
		{a.log, `"prompt":{"name":"echo"`, `"prompt":{"name":"other"`, "does not name"},
		{a.log, `"manifest":"sha256:`, `"manifest":"../../`, "not a digest"},
		{a.log, `"format":1,"event":"prompts/get"`, `"format":2,"event":7`, "upgrade promptcell"},
		{kept, "lookup", "lookdown", "does not match its digest"},
	} {
		whole := testenv.Read(t, c.file)
		testenv.Write(t, c.file, bytes.ReplaceAll(whole, []byte(c.old), []byte(c.now)))
		wantWords(t, wantVerdicts(t, host.ReplayOptions{Files: []string{a.log}}, host.Mismatch)[0].Reason, c.reason)
		testenv.Write(t, c.file, whole)
	}

	// A later start mends the archive.
	testenv.Write(t, kept, nil)
	h := newHost(t, host.Options{Limits: patient, Audit: host.AuditOptions{File: a.log}})
	addTenant(t, h, "", host.TenantOptions{}, files{"echo.j2": source})
	wantVerdicts(t, host.ReplayOptions{Files: []string{a.log}}, host.Identical)
}

func TestReplayUsesTheEngineThatMadeTheRecord(t *testing.T) {
	a := newAudited(t, host.Limits{}, files{"a.j2": "{{ 6 * 7 }}"})
	wantText(t, a.Tenant, "a", nil, "42")
	if sum := fmt.Sprintf("%x", engine.Digest()); hexDigest(testenv.Read(t, a.log+".archive/"+sum)) != sum {
		t.Error("the engine is not in the archive")
	}
	runtime, err := sandbox.New(sandbox.Options{CacheDir: testenv.CacheDir(t)})
	if err != nil {
		t.Fatal(err)
	}
	defer runtime.Close()
	later := sandbox.Source{Digest: [32]byte{1}, Bytes: func() ([]byte, error) { return nil, errors.New("the later engine was used") }}
	var verdicts []host.Verdict
	for call, err := range audit.Replay(t.Context(), audit.Sandbox{Runtime: runtime, Engine: later}, audit.ReplayOptions{Files: []string{a.log}}) {
		if verdicts = append(verdicts, call.Verdict); err != nil || call.Reason != "" {
			t.Error(call.Reason, err)
		}
	}
	if !slices.Equal(verdicts, []host.Verdict{host.Identical}) {
		t.Errorf("got %q", verdicts)
	}
}

func TestReplayAcrossRotatedFiles(t *testing.T) {
	a := newAudited(t, host.Limits{}, files{"leaky.j2": leakyTemplate})
	for _, rotated := range []string{a.log + "-20250101", filepath.Join(filepath.Dir(a.log), "audit.1.jsonl"), ""} {
		text(t, a.Tenant, "leaky", args{"token": "x"})
		if err := os.Rename(a.log, rotated); err != nil && rotated != "" {
			t.Fatal(err)
		}
	}
	all, _ := filepath.Glob(filepath.Join(filepath.Dir(a.log), "audit*"))
	if summary, err := host.VerifyAudit(t.Context(), all, ""); err != nil || summary.Records != 4 {
		t.Errorf("%+v, %v", summary, err)
	}
	wantVerdicts(t, host.ReplayOptions{Files: all, Values: args{"token": "x"}}, host.Identical, host.Identical, host.Identical)
	wantVerdicts(t, host.ReplayOptions{Files: all[:1], Values: args{"token": "x"}}, host.Identical)
}

// rotate follows docs/governance.md, with a wait for the new archive in place of its pause.
// It returns the calls that it made.
func (a audited) rotate(t *testing.T, suffix string) (calls int) {
	t.Helper()
	if err := os.Rename(a.log+".archive", a.log+suffix+".archive"); err != nil {
		testenv.Missing(t, "a file system that can rename a folder in use")
	}
	for _, err := os.Stat(a.log + ".archive"); err != nil; _, err = os.Stat(a.log + ".archive") {
		if calls++; calls > 1e6 {
			t.Fatal("the archive is not made again")
		}
		text(t, a.Tenant, "a", nil)
	}
	if err := os.Rename(a.log, a.log+suffix); err != nil {
		t.Fatal(err)
	}
	return calls
}

func TestLogsAndArchivesRotateAndExpireTogether(t *testing.T) {
	a := newAudited(t, host.Limits{}, nil)
	var calls []int
	for week := range 3 {
		load(t, a.Tenant, files{"a.md": fmt.Sprint("week ", week), "leaky.j2": leakyTemplate})
		text(t, a.Tenant, "leaky", args{"token": "x"})
		calls = append(calls, 1+a.rotate(t, fmt.Sprint("-", week)))
	}
	testenv.Write(t, a.log+"-9.archive", []byte("no archive"))
	testenv.Write(t, filepath.Join(filepath.Dir(a.log), "a.key"), bytes.Repeat([]byte("k"), 32))
	for week := range calls {
		left := 0
		for _, n := range calls[week:] {
			left += n
		}
		all, _ := filepath.Glob(a.log + "*")
		wantVerdicts(t, host.ReplayOptions{Files: all, Values: args{"token": "x"}}, slices.Repeat([]host.Verdict{host.Identical}, left)...)
		if _, err := host.VerifyAudit(t.Context(), all, ""); err != nil {
			t.Error(err)
		}
		old := fmt.Sprint(a.log, "-", week)
		if err := errors.Join(os.Remove(old), os.RemoveAll(old+".archive")); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := os.Stat(a.log + ".archive/" + hexDigest([]byte("week 0"))); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a version that no record needs is still kept: %v", err)
	}
}

func TestASinksRecordsReplayWithItsArchiveAndKey(t *testing.T) {
	var lines []byte
	options := host.AuditOptions{Archive: t.TempDir(), Key: bytes.Repeat([]byte("k"), 32), Sink: func(_ context.Context, record []byte) error {
		lines = append(append(lines, record...), '\n')
		return nil
	}}
	tenant := addTenant(t, newHost(t, host.Options{Limits: patient, Audit: options}), "", host.TenantOptions{}, files{"leaky.j2": leakyTemplate})
	text(t, tenant, "leaky", args{"token": "x"})
	log := filepath.Join(t.TempDir(), "rows.jsonl")
	testenv.Write(t, log, bytes.TrimSpace(lines))
	wantVerdicts(t, host.ReplayOptions{Files: []string{log}, Archive: options.Archive, Key: options.Key, Values: args{"token": "x"}}, host.Identical)
}
