package host_test

import (
	"bytes"
	"context"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/internal/testenv"
)

// Each folder in testdata/stored holds a lock, a log and its archive as some release wrote
// them. They are never changed: a new format adds a folder.
var storeInto = flag.String("store", "", "write a new `folder` for testdata/stored")

var diceOptions = host.TenantOptions{Prompts: map[string]host.PromptOptions{
	"dice":     {Config: map[string]string{"sides": "6"}},
	"forecast": {Lookups: []string{"weather"}},
}}

func diceFolder(t testing.TB) files {
	return files{"games/dice.wasm": string(testenv.Wat(t, string(testenv.Read(t, "testdata/stored/dice.wat"))))}
}

func diceHost(t testing.TB, audit host.AuditOptions) *host.Host {
	return newHost(t, host.Options{Version: "test", Limits: patient, Audit: audit, Lookups: map[string]host.Lookup{
		"weather": func(context.Context, host.Caller, []byte) ([]byte, error) { return []byte("rain\xff"), nil },
	}})
}

// recordDice writes into dir what a folder of testdata/stored holds.
func recordDice(t *testing.T, dir string) {
	h := diceHost(t, host.AuditOptions{File: filepath.Join(dir, "audit.jsonl")})
	tenant := addTenant(t, h, "", diceOptions, diceFolder(t))
	first, second := text(t, tenant, "dice", args{"text": "é \"<\n"}), text(t, tenant, "dice", args{"text": "a", "token": "hunter2"})
	if matched, _ := regexp.MatchString(`^[a-p]{64}\n`, first); !matched || first[:16] == second[:16] || first[32:48] == second[32:48] {
		t.Errorf("the plugin does not show its input and its random stream: %q, %q", first, second)
	}
	text(t, tenant, "forecast", nil)
	_ = wantFailure(t, tenant, "dice", nil, host.ErrInvalidArgument)
	_ = wantFailure(t, tenant, "dince", nil, host.ErrUnknownPrompt)
	testenv.Write(t, filepath.Join(dir, host.LockName), []byte(lockOf(t, tenant)))
}

func TestStoredFormatsStillOpen(t *testing.T) {
	today := t.TempDir()
	if *storeInto != "" {
		today = *storeInto
	}
	recordDice(t, today)
	logs, _ := filepath.Glob("testdata/stored/*/audit.jsonl")
	if len(logs) == 0 {
		t.Fatal("no stored logs")
	}
	for _, log := range append(logs, filepath.Join(today, "audit.jsonl")) {
		if summary, err := host.VerifyAudit(t.Context(), []string{log}, ""); err != nil || summary.Records != 6 {
			t.Errorf("%s: %+v, %v", log, summary, err)
		}
		wantVerdicts(t, host.ReplayOptions{Files: []string{log}, Values: args{"token": "hunter2"}},
			host.Identical, host.Identical, host.Identical, host.Identical, host.NotRendered)

		folder, options := diceFolder(t), diceOptions
		folder[host.LockName], options.Locked = string(testenv.Read(t, filepath.Join(filepath.Dir(log), host.LockName))), true
		tenant := addTenant(t, diceHost(t, host.AuditOptions{}), "", options, folder)
		var lock host.Lock
		if err := lock.UnmarshalText([]byte(folder[host.LockName])); err != nil {
			t.Fatal(err)
		}
		if prompts := listAll(t, tenant); len(prompts) != 2 || len(lock.Diff(prompts, "").Changes) > 0 {
			t.Errorf("%s: serves %q, with %+v", log, promptNames(prompts), lock.Diff(prompts, ""))
		}
	}
}

// FuzzReplay puts any record beside any manifest. Nothing may crash, and no call may pass for
// identical unless its messages are some that were really sent.
func FuzzReplay(f *testing.F) {
	const stored = "testdata/stored/1/audit.jsonl"
	dir := f.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Dir(stored))); err != nil {
		f.Fatal(err)
	}
	log, named := filepath.Join(dir, "audit.jsonl"), regexp.MustCompile(`"manifest":"sha256:([0-9a-f]{64})"`)
	h, values, sent := newHost(f, host.Options{}), args{"token": "hunter2"}, map[string]bool{}
	for call, err := range h.Replay(f.Context(), host.ReplayOptions{Files: []string{stored}, Values: values}) {
		if err == nil && call.Result != nil {
			sent[call.Result.Messages[0].Content.Text] = true
		}
	}
	for line := range bytes.Lines(testenv.Read(f, stored)) {
		if found := named.FindSubmatch(line); found != nil {
			f.Add(line, testenv.Read(f, stored+".archive/"+string(found[1])))
		}
	}
	f.Fuzz(func(t *testing.T, line, manifest []byte) {
		kept := filepath.Join(log+".archive", hexDigest(manifest))
		if _, err := os.Stat(kept); err != nil {
			testenv.Write(t, kept, manifest)
			defer os.Remove(kept)
		}
		testenv.Write(t, log, named.ReplaceAll(line, []byte(`"manifest":"sha256:`+hexDigest(manifest)+`"`)))
		for call, err := range h.Replay(t.Context(), host.ReplayOptions{Files: []string{log}, Values: values}) {
			if err != nil {
				t.Fatal(err)
			}
			if call.Verdict == host.Identical && call.Result != nil && !sent[call.Result.Messages[0].Content.Text] {
				t.Fatalf("%+v passes for identical", call)
			}
		}
	})
}
