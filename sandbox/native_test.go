package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/promptcell/promptcell/sandbox"
)

func TestGoGuestRemembersNothing(t *testing.T) {
	bothWays(t, func(t *testing.T, owner *sandbox.Owner) {
		native, pdk := load(t, owner, goGuest(t, "native")), load(t, owner, goGuest(t, "pdk"))
		if native.Convention() != sandbox.Native || pdk.Convention() != sandbox.Extism {
			t.Errorf("the conventions are %v and %v", native.Convention(), pdk.Convention())
		}
		var callers sync.WaitGroup
		for caller := range 8 {
			callers.Go(func() {
				for i := range 20 {
					secret := strings.Repeat(fmt.Sprint(caller, i), 1+i*i*100)
					wantOutput(t, native, request("remember", secret), "true 1 ")
					owner.Wipe()
					wantOutput(t, native, request("echo", secret), secret)
					wantOutput(t, pdk, request("remember", secret), "at start 1 ")
					owner.Wipe()
				}
			})
		}
		callers.Wait()
	})
}

func TestLargestInputFitsTheDefaultLimits(t *testing.T) {
	bothWays(t, func(t *testing.T, owner *sandbox.Owner) {
		native, pdk := load(t, owner, goGuest(t, "native")), load(t, owner, goGuest(t, "pdk"))
		const before, after = `{"arguments":{"code":"`, `"}}`
		code := strings.Repeat("x", 4<<20-len(before+after))
		for range 2 {
			wantOutput(t, native, request("greet", before+code+after), ", "+before+code+after+"!")
			wantOutput(t, pdk, request("render", before+code+after), `{"text":"Review `+code+`"}`)
		}
		wantFailure(t, native, request("echo", before+code+after+" "), sandbox.ErrInputLimit)
		wantFailure(t, pdk, request("echo", before+code+after+" "), sandbox.ErrInputLimit)
	})
}

func TestGoGuestFailures(t *testing.T) {
	m := load(t, newOwner(t), goGuest(t, "native"))
	for _, c := range []struct {
		export, input string
		limits        sandbox.Limits
		kind          error
		detail, guest string
		log           string
	}{
		{export: "spin", limits: sandbox.Limits{Time: 30 * time.Millisecond}, kind: sandbox.ErrTimeLimit, detail: "30ms"},
		{export: "sleep", input: "3600000", limits: patient, kind: sandbox.ErrTimeLimit, detail: "1m0s"},
		{export: "recurse", limits: patient, kind: sandbox.ErrStackLimit, detail: "4 MiB"},
		{export: "hog", limits: patient, kind: sandbox.ErrMemoryLimit, detail: "64 MiB"},
		{export: "allocate", input: "4190000", limits: patient, kind: sandbox.ErrMemoryLimit, detail: "64 MiB"},
		{export: "echo", limits: sandbox.Limits{Memory: 64 << 10}, kind: sandbox.ErrMemoryLimit, detail: "64 KiB"},
		{export: "echo", input: "12345", limits: sandbox.Limits{Output: 4}, kind: sandbox.ErrOutputLimit, detail: "4 bytes"},
		{export: "crash", input: "boom", limits: patient, kind: sandbox.ErrTrap, detail: "unreachable", log: "panic: boom"},
		{export: "fail", input: "why", limits: patient, kind: sandbox.ErrTrap, detail: "fail returned 7", guest: "why"},
		{export: "exit", limits: patient, kind: sandbox.ErrTrap, detail: "exit status 0"},
		{export: "absent", kind: sandbox.ErrRefused, detail: `it has no export "absent" of type (i32) -> i32`},
		{export: "_initialize", kind: sandbox.ErrRefused, detail: `it has no export "_initialize" of type (i32) -> i32`},
	} {
		t.Run(c.export, func(t *testing.T) {
			result, failure := wantFailure(t, m, sandbox.Call{Export: c.export, Input: []byte(c.input), Limits: c.limits}, c.kind)
			if failure.Detail != c.detail || failure.Guest != c.guest || !strings.Contains(string(result.Log), c.log) {
				t.Errorf("got %#v with the log %q", failure, result.Log)
			}
			wantOutput(t, m, request("remember", ""), "true 1 ")
		})
	}
}

func TestLogIsCutAtItsLimit(t *testing.T) {
	m := load(t, newOwner(t), goGuest(t, "native"))
	if r := wantOutput(t, m, request("chatter", "10000"), ""); !r.LogCut || string(r.Log) != strings.Repeat("out\nerr\n", 2<<10) {
		t.Errorf("a flood left %d bytes, cut: %t", len(r.Log), r.LogCut)
	}
	if r := wantOutput(t, m, request("chatter", "1"), ""); r.LogCut || string(r.Log) != "out\nerr\n" {
		t.Errorf("the next call's log is %q, cut: %t", r.Log, r.LogCut)
	}
}

func TestWorldIsOnlyWhatTheCallGives(t *testing.T) {
	t.Setenv("SECRET", "value")
	call := request("world", "")
	call.Now, call.Seed = time.Date(2031, 2, 3, 4, 5, 6, 0, time.UTC), [32]byte{1}
	first, err := load(t, newOwner(t), goGuest(t, "native")).Call(t.Context(), call)
	if err != nil || !strings.HasPrefix(string(first.Output), "2031-02-03T04:05:06Z|1s|0|true|") {
		t.Fatalf("the guest saw %q, %v", first.Output, err)
	}
	bothWays(t, func(t *testing.T, owner *sandbox.Owner) {
		m := load(t, owner, goGuest(t, "native"))
		reseeded := call
		reseeded.Seed[0] = 2
		if other, err := m.Call(t.Context(), reseeded); err != nil || string(other.Output) == string(first.Output) {
			t.Errorf("another seed gave %q, %v", other.Output, err)
		}
		wantOutput(t, m, call, string(first.Output))
		wantOutput(t, m, call, string(first.Output))
	})
}

func TestLookups(t *testing.T) {
	owner := newOwner(t)
	native, pdk := load(t, owner, goGuest(t, "native")), load(t, owner, goGuest(t, "pdk"))
	lookup := func(input string) sandbox.Call {
		call := request("lookup", input)
		call.Limits.Input = 100
		call.Local = func(name string, input []byte) ([]byte, bool, error) {
			if name == "localpanic" {
				panic("private")
			}
			return append([]byte("file "), input...), name == "file", nil
		}
		call.Lookup = func(ctx context.Context, name string, input []byte) ([]byte, error) {
			switch _, hasDeadline := ctx.Deadline(); {
			case name == "panic":
				panic("private")
			case name == "large":
				return make([]byte, 101), nil
			case name == "upper" && hasDeadline:
				return []byte(strings.ToUpper(string(input))), nil
			}
			return nil, errors.New("not granted")
		}
		return call
	}
	for _, m := range []*sandbox.Module{native, pdk} {
		wantOutput(t, m, lookup("file a"), "file a")
		wantOutput(t, m, lookup("upper a"), "A")
		wantFailure(t, m, lookup("large"), sandbox.ErrInputLimit)
	}
	wantOutput(t, native, lookup("other"), "error: not granted")
	wantOutput(t, native, lookup("panic"), "error: the lookup failed")
	wantOutput(t, native, lookup("localpanic"), "error: the lookup failed")
	wantOutput(t, native, request("lookup", "any"), `error: there is no lookup "any"`)
	if r := wantOutput(t, pdk, lookup("other"), ""); string(r.Log) != "lookup: not granted\n" {
		t.Errorf("the log is %q", r.Log)
	}
}
