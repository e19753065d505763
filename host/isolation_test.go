package host_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/promptcell/promptcell/host"
)

func TestNothingSurvivesACall(t *testing.T) {
	tenant := serving(t, files{"probe.wasm": goPlugin(t, "probe"), "pdk.wasm": goPlugin(t, "pdk")})
	var callers sync.WaitGroup
	for caller := range 8 {
		callers.Go(func() {
			for call := range 50 {
				secret := strings.Repeat(fmt.Sprint(caller, "-", call, " "), 1+call*call*call)
				wantText(t, tenant, "count", nil, "1")
				wantText(t, tenant, "remember", args{"text": secret}, "before: ; now: "+secret)
				wantText(t, tenant, "pdk_state", nil, "1 1")
			}
		})
	}
	callers.Wait()
}

func TestEachCallHasItsOwnTimeAndSeed(t *testing.T) {
	tenant := serving(t, files{"probe.wasm": goPlugin(t, "probe")})
	seen := map[uint64]bool{}
	for range 20 {
		var nanoseconds int64
		var random uint64
		before := time.Now().UnixNano()
		if _, err := fmt.Sscan(text(t, tenant, "world", nil), &nanoseconds, &random); err != nil {
			t.Fatal(err)
		}
		if nanoseconds < before || nanoseconds > time.Now().UnixNano() || seen[random] {
			t.Fatalf("time %d (call began at %d), random number %d seen before: %t", nanoseconds, before, random, seen[random])
		}
		seen[random] = true
	}
}

func TestRunawaysFailAloneWithTheirLimit(t *testing.T) {
	short := host.PromptOptions{Limits: host.Limits{Time: 300 * time.Millisecond}}
	tenant := addTenant(t, newHost(t, host.Options{Limits: patient}), "", host.TenantOptions{
		Prompts: map[string]host.PromptOptions{"spin": short, "loops": short},
	}, files{
		"probe.wasm": goPlugin(t, "probe"),
		"plain.j2":   echoTemplate,
		"loops.j2":   "{% set r = range(9999)|list %}{% for a in r %}{% for b in r %}{% for c in r %}{% endfor %}{% endfor %}{% endfor %}",
		"nests.j2":   "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
		"doubles.j2": "{% set n = namespace(s='x') %}{% for i in range(99) %}{% set n.s = n.s ~ n.s %}{% endfor %}",
	})
	var runaways sync.WaitGroup
	for _, c := range []struct {
		name  string
		kind  error
		words string
	}{
		{"spin", host.ErrTimeLimit, "time limit of 300ms"},
		{"recurse", host.ErrStackLimit, "recursion"},
		{"hog", host.ErrMemoryLimit, "memory limit of 64 MiB"},
		{"flood", host.ErrOutputLimit, "output limit of 8 MiB"},
		{"loops", host.ErrTimeLimit, "time limit of 300ms"},
		{"nests", host.ErrTemplate, "recursion"},
		{"doubles", host.ErrMemoryLimit, "memory limit of 64 MiB"},
	} {
		runaways.Go(func() { wantFailure(t, tenant, c.name, nil, c.kind, c.name, c.words) })
	}
	done := make(chan struct{})
	go func() { runaways.Wait(); close(done) }()
	for running := true; running; {
		select {
		case <-done:
			running = false
		default:
		}
		wantText(t, tenant, "count", nil, "1")
		wantText(t, tenant, "plain", args{"text": "still here"}, "still here")
	}
}

func TestArgumentsUpToTheInputLimit(t *testing.T) {
	tenant := addTenant(t, newHost(t, host.Options{Limits: patient}), "", host.TenantOptions{},
		files{"probe.wasm": goPlugin(t, "probe"), "plain.j2": echoTemplate})
	largest := strings.Repeat("\"é\"\n<x>", 4<<20/8)
	for _, name := range []string{"echo", "plain"} {
		wantText(t, tenant, name, args{"text": largest}, largest)
		wantFailure(t, tenant, name, args{"text": largest + "x"}, host.ErrInputLimit, "4194305 bytes", "4 MiB")
		wantText(t, tenant, name, args{"text": "small"}, "small")
	}
}

func TestAModulesWordsAreKeptInBounds(t *testing.T) {
	tenant := serving(t, files{"probe.wasm": goPlugin(t, "probe")})

	panicked := wantFailure(t, tenant, "panic", args{"text": "tides"}, host.ErrTrap, "panicked")
	wantWords(t, panicked.Stack, "cannot cope with tides", "probe/main.go")
	if strings.Contains(panicked.Error(), "main.go") {
		t.Errorf("the caller's message shows the stack: %s", panicked.Error())
	}
	wantFailure(t, tenant, "refuse", nil, host.ErrInvalidArgument, `not today or \x1b[31mtomorrow`)
	wantFailure(t, tenant, "not_text", nil, host.ErrInvalidResult, "UTF-8")

	result, err := tenant.Render(t.Context(), host.Request{Name: "chatter"})
	if err != nil {
		t.Fatal(err)
	}
	if log := result.Usage.Log; strings.Contains(log, "\x1b") || len(log) > 32<<10 {
		t.Errorf("the log has %d bytes: %.100q", len(log), log)
	}
	wantWords(t, result.Usage.Log, `\x1b[2Jnoise`, "log limit of 16 KiB")
}

func TestCancellationEndsACall(t *testing.T) {
	tenant := addTenant(t, newHost(t, host.Options{Limits: host.Limits{Time: time.Hour}}), "", host.TenantOptions{},
		files{"spin.wasm": watPlugin(t, "spin")})
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := tenant.Render(ctx, host.Request{Name: "spin"}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the context's error", err)
	}
}

func TestMisbehavingPluginsBesideAGoodOne(t *testing.T) {
	folder := files{"huge_count.wasm": "\x00asm\x01\x00\x00\x00\x01\x05\xff\xff\xff\xff\x0f"}
	for name := range strings.FieldsSeq("ok bulk deep fanout grow remember remember_kernel spin start_spin system_role table") {
		folder[name+".wasm"] = watPlugin(t, name)
	}
	short := host.PromptOptions{Limits: host.Limits{Time: 200 * time.Millisecond}}
	// start_spin runs for as long as the most patient prompt may.
	tenant, err := newHost(t, host.Options{Limits: host.Limits{Time: 4 * time.Second}}).AddTenant("", host.TenantOptions{
		Prompts: map[string]host.PromptOptions{"bulk": short, "fanout": short, "spin": short},
	})
	if err != nil {
		t.Fatal(err)
	}
	report := load(t, tenant, folder)
	if got := promptNames(report.Prompts); got != "bulk deep fanout grow ok remember remember_kernel spin system_role table" {
		t.Errorf("serving %s", got)
	}
	wantWords(t, problemText(report), "huge_count.wasm: error", "start_spin.wasm: error", "time limit")
	for name, kind := range map[string]error{
		"bulk": host.ErrTimeLimit, "fanout": host.ErrTimeLimit, "spin": host.ErrTimeLimit, "deep": host.ErrStackLimit,
		"grow": host.ErrMemoryLimit, "system_role": host.ErrInvalidResult, "table": host.ErrTrap,
	} {
		wantFailure(t, tenant, name, nil, kind, name)
		wantText(t, tenant, "ok", nil, "0")
		wantText(t, tenant, "remember", nil, "1")
		wantText(t, tenant, "remember_kernel", nil, "1")
	}
}
