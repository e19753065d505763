package sandbox_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/promptcell/promptcell/sandbox"
)

func TestDerivedModulesKeepOnlyTheirSetup(t *testing.T) {
	bothWays(t, func(t *testing.T, owner *sandbox.Owner) {
		base := load(t, owner, goGuest(t, "native"))
		// The larger setups grow the memory, so switching changes its size both ways.
		texts := []string{"a", strings.Repeat("b", 3<<20), "c", strings.Repeat("d", 700<<10)}
		var derived []*sandbox.Module
		for _, text := range texts {
			derived = append(derived, base.Derive(request("remember", text)))
		}
		nested := derived[0].Derive(request("remember", "+"))
		for round := range 3 {
			for i, m := range derived {
				wantOutput(t, m, request("remember", fmt.Sprint(round)), "true 2 "+texts[i])
				if round == 1 {
					owner.Wipe()
				}
			}
			wantOutput(t, nested, request("remember", "x"), "true 3 a+")
			wantOutput(t, base, request("remember", "x"), "true 1 ")
		}
		pdk := load(t, owner, goGuest(t, "pdk")).Derive(request("remember", "setup"))
		wantOutput(t, pdk, request("remember", "first"), " 2 setup")
		wantOutput(t, pdk, request("remember", "second"), " 2 setup")
	})
}

// A long row of calls to one derived module has its state mapped into the instance.
func TestNothingSurvivesALongRowOfCalls(t *testing.T) {
	bothWays(t, func(t *testing.T, owner *sandbox.Owner) {
		base := load(t, owner, goGuest(t, "native"))
		for _, text := range []string{"a", strings.Repeat("b", 200<<10), "c"} {
			m := base.Derive(request("remember", text))
			for call := range 200 {
				wantOutput(t, m, request("remember", fmt.Sprint(call)), "true 2 "+text)
				if call%2 == 0 {
					owner.Wipe()
				}
			}
			wantOutput(t, m.Derive(request("remember", "+")), request("remember", "x"), "true 3 "+text+"+")
			wantOutput(t, base, request("remember", "x"), "true 1 ")
		}
	})
}

func TestSetupRunsOnceAndOutsideTheTimeLimit(t *testing.T) {
	const limit = 300 * time.Millisecond
	setups := 0
	setup := request("lookup", "slow")
	setup.Local = func(string, []byte) ([]byte, bool, error) {
		setups++
		<-time.After(limit)
		return nil, true, nil
	}
	m := load(t, newOwner(t), goGuest(t, "native")).Derive(setup)
	if setups != 0 {
		t.Error("Derive ran the setup")
	}
	call := request("lookup", "any") // a lookup checks the deadline
	call.Limits.Time = limit
	for range 2 {
		wantOutput(t, m, call, `error: there is no lookup "any"`)
	}
	if setups != 1 {
		t.Errorf("the setup ran %d times", setups)
	}
}

func TestFailedSetupFailsTheCall(t *testing.T) {
	base := load(t, newOwner(t), goGuest(t, "native"))
	if _, failure := wantFailure(t, base.Derive(request("fail", "why")), request("echo", ""), sandbox.ErrTrap); failure.Guest != "why" {
		t.Errorf("got %#v", failure)
	}
	wantFailure(t, base.Derive(request("absent", "")), request("echo", ""), sandbox.ErrRefused)
	spin := sandbox.Call{Export: "spin", Limits: sandbox.Limits{Time: 10 * time.Millisecond}}
	wantFailure(t, base.Derive(spin), request("echo", ""), sandbox.ErrTimeLimit)
	wantOutput(t, base, request("remember", ""), "true 1 ")
}
