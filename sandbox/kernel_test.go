package sandbox_test

import (
	"testing"

	"github.com/promptcell/promptcell/internal/testenv"
	"github.com/promptcell/promptcell/sandbox"
)

func extismWat(t testing.TB, definitions string) []byte {
	return testenv.Wat(t, `(module
  (import "extism:host/env" "alloc" (func $alloc (param i64) (result i64)))
  (import "extism:host/env" "store_u64" (func $store (param i64 i64)))
  (import "extism:host/env" "var_get" (func $var_get (param i64) (result i64)))
  (import "extism:host/env" "var_set" (func $var_set (param i64 i64)))
  `+definitions+")")
}

func TestOversizedVariablesAreRefusedBeforeTheyAreCopied(t *testing.T) {
	m := load(t, newOwner(t), extismWat(t, `(func $large (result i64) (call $alloc (i64.const 60000000)))
  (func (export "get") (drop (call $var_get (call $large))))
  (func (export "delete") (call $var_set (call $large) (i64.const 0)))
  (func (export "set") (call $var_set (call $alloc (i64.const 1)) (call $large)))`))
	for _, export := range []string{"get", "delete", "set"} {
		if _, failure := wantFailure(t, m, request(export, ""), sandbox.ErrMemoryLimit); failure.Detail != "1 MiB of variables" {
			t.Errorf("%s gave %v", export, failure)
		}
	}
}

func TestLeakingSmallBlocksMeetsTheMemoryLimit(t *testing.T) {
	m := load(t, newOwner(t), extismWat(t, `(func (export "leak") (loop (drop (call $alloc (i64.const 1))) (br 0)))`))
	call := request("leak", "")
	call.Limits.Memory = 4 << 20 // with a walk of the chain for each block, this takes minutes
	wantFailure(t, m, call, sandbox.ErrMemoryLimit)
	if testing.Short() {
		return
	}
	if _, failure := wantFailure(t, m, request("leak", ""), sandbox.ErrMemoryLimit); failure.Detail != "1048576 blocks of Extism's memory" {
		t.Errorf("got %v", failure)
	}
}

// The host checks the chain only if the kernel is about to follow it, so the two must agree on when that is.
func TestADamagedChainIsFoundWhereverRoomRunsOut(t *testing.T) {
	owner := newOwner(t)
	for size, want := range map[string]error{"25383": nil, "25384": sandbox.ErrTrap} {
		m := load(t, owner, extismWat(t, `(func (export "run")
    (call $store (i64.sub (call $alloc (i64.const 40000)) (i64.const 8)) (i64.const 0xfffffff4))
    (drop (call $alloc (i64.const `+size+`))))`))
		if want == nil {
			wantOutput(t, m, request("run", ""), "")
		} else {
			wantFailure(t, m, request("run", ""), want)
		}
	}
}

func TestInitializeMayReturnAStatus(t *testing.T) {
	m := load(t, newOwner(t), extismWat(t, `(global $unready (mut i32) (i32.const 1))
  (func (export "_initialize") (result i32) (global.set $unready (i32.const 0)) (i32.const 0))
  (func (export "run") (result i32) (global.get $unready))`))
	wantOutput(t, m, request("run", ""), "")
}
