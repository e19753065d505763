package host_test

import (
	"strings"
	"testing"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/host/store"
	"github.com/promptcell/promptcell/internal/testenv"
)

func listAll(t testing.TB, tenant *host.Tenant) []*host.Prompt {
	t.Helper()
	prompts, err := tenant.List(t.Context(), host.Caller{})
	if err != nil {
		t.Fatal(err)
	}
	return prompts
}

func lockOf(t testing.TB, tenant *host.Tenant) string {
	t.Helper()
	var lock host.Lock
	if err := lock.Approve(listAll(t, tenant), ""); err != nil {
		t.Fatal(err)
	}
	written, _ := lock.MarshalText()
	return string(written)
}

func TestLockedServesOnlyWhatIsApprovedAcrossReloads(t *testing.T) {
	folder := files{"a.j2": `{% include "_voice.j2" %} A`, "_voice.j2": "Kindly", "b.md": "B"}
	reviewer := serving(t, folder)
	folder[host.LockName] = lockOf(t, reviewer)
	tenant := addTenant(t, newHost(t, host.Options{Limits: patient}), "", host.TenantOptions{Locked: true}, folder)

	folder["_voice.j2"], folder["b.md"], folder["c.md"] = "Rudely", "B edited", "C"
	wantWords(t, problemText(load(t, tenant, folder)), `"a": its files`, `"b": it has changed`, `"c": it is not in the lock`)
	wantText(t, tenant, "a", nil, "Kindly A")
	wantText(t, tenant, "b", nil, "B")
	_ = wantFailure(t, tenant, "c", nil, host.ErrUnknownPrompt)

	// A lock that approves neither the version on disk nor the one in use withdraws the prompt.
	load(t, reviewer, files{"b.md": "B edited", "c.md": "C"})
	approved := lockOf(t, reviewer)
	folder[host.LockName] = approved
	if got := promptNames(load(t, tenant, folder).Prompts); got != "b c" {
		t.Errorf("serves %q", got)
	}
	wantText(t, tenant, "b", nil, "B edited")

	for lock, words := range map[string]string{"": "is missing", approved + "<<<<<<< HEAD\n": "merge conflict", "format = 7": "upgrade"} {
		if folder[host.LockName] = lock; lock == "" {
			delete(folder, host.LockName)
		}
		report := load(t, tenant, folder)
		if wantWords(t, problemText(report), words, "no prompt is served"); len(report.Prompts) > 0 {
			t.Errorf("serves %q although the lock %s", promptNames(report.Prompts), words)
		}
		folder[host.LockName] = approved
		load(t, tenant, folder)
		wantText(t, tenant, "c", nil, "C")
	}
}

func TestALockedTenantTakesOnlyPushesThatTheirLockApproves(t *testing.T) {
	folder := files{"a.md": "A"}
	lock, tenant := lockOf(t, serving(t, folder)), replica(t, store.Dir(t.TempDir()), host.TenantOptions{Locked: true})
	for _, unapproved := range []files{folder, {"a.md": "edited", host.LockName: lock}} {
		_, err := tenant.Push(t.Context(), unapproved.fs(), host.PushOptions{})
		wantKind(t, err, host.ErrRefused)
	}
	push(t, tenant, files{"a.md": "A", host.LockName: lock})
	wantText(t, tenant, "a", nil, "A")
}

func TestContentIsOnlyWhatThePromptCanRead(t *testing.T) {
	tenant := serving(t, files{"a.j2": "A\r\n", "_voice.j2": "Kindly", "b.md": "B"})
	for path, want := range map[string]string{"a.j2": "A\n", "_voice.j2": "Kindly", "b.md": ""} {
		if got, ok := tenant.Content("a", path); string(got) != want || ok != (want != "") {
			t.Errorf("%s: %q, %v", path, got, ok)
		}
	}
}

func TestInvisibleCharactersInAPluginsDeclarationAreFlagged(t *testing.T) {
	// The replacement has the same length, so the module stays valid.
	plugin := strings.Replace(string(testenv.Wat(t, string(testenv.Read(t, "testdata/stored/dice.wat")))), `"Dice"`, "\"D\u202e\"", 1)
	report := load(t, serving(t, nil), files{"dice.wasm": plugin})
	wantWords(t, problemText(report), `dice.wasm: warning: prompt "dice"`, "U+202E")
	if len(report.Problems) != 1 || len(report.Prompts) != 2 {
		t.Errorf("%+v", report)
	}
}

func TestInvisibleCharactersWrittenAsEscapesAreReported(t *testing.T) {
	for name, content := range (files{
		"a.j2":   "+++\ndescription = \"a\\u202Eb\"\n+++\nhi",
		"b.j2":   "---\narguments: [{name: a, default: \"a\\u202Eb\"}]\n---\nhi",
		"c.md":   "---\ndescription: \"a\\u202Eb\"\n---\nhi",
		"d.toml": "description = \"a\\u202Eb\"\nprompt = \"hi\"",
		"raw.md": "---\ndescription: a\u202eb\n---\nhi",
	}) {
		problems := problemText(load(t, serving(t, nil), files{name: content}))
		if strings.Count(problems, "U+202E can hide text") != 1 {
			t.Errorf("%s: want one warning, got %q", name, problems)
		}
	}
}
