package sandbox_test

import (
	"context"
	"strings"
	"testing"

	"github.com/promptcell/promptcell/sandbox"
)

func TestFloodsOfHostCallsEndOnTime(t *testing.T) {
	m := load(t, newOwner(t), watFile(t, "floods.wat"))
	for _, export := range []string{"random", "print", "vectors", "poll", "yield", "read", "lookup", "grow"} {
		t.Run(export, func(t *testing.T) {
			call := request(export, strings.Repeat("x", 4<<20))
			call.Lookup = func(context.Context, string, []byte) ([]byte, error) { return nil, nil }
			wantTimeLimit(t, m, call)
		})
	}
	wantFailure(t, m, request("write", ""), sandbox.ErrOutputLimit)
}

func TestWildPointersTrap(t *testing.T) {
	m := load(t, newOwner(t), watFile(t, "floods.wat"))
	for _, export := range []string{"wild_read", "wild_write", "wild_lookup"} {
		if _, failure := wantFailure(t, m, request(export, "xy"), sandbox.ErrTrap); failure.Detail != "out of bounds memory access" {
			t.Errorf("%s gave %v", export, failure)
		}
	}
}
