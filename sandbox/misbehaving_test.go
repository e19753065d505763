package sandbox_test

import (
	"encoding/hex"
	"errors"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/promptcell/promptcell/internal/testenv"
	"github.com/promptcell/promptcell/sandbox"
)

func rendered(role, text string) string {
	return `{"messages":[{"role":"` + role + `","content":{"type":"text","text":"` + text + `"}}]}`
}

// misbehaving returns a file of testdata/misbehaving as a module. The files
// are Extism plugins, and a few replacements make native ones of them.
func misbehaving(t testing.TB, name string, convention sandbox.Convention) []byte {
	text := string(testenv.Read(t, testenv.Path("testdata/misbehaving/"+name)))
	if strings.HasSuffix(name, ".hex") {
		_, digits, _ := strings.Cut(text, "\n")
		wasm, err := hex.DecodeString(strings.TrimSpace(digits))
		if err != nil {
			t.Fatal(err)
		}
		return wasm
	}
	if convention == sandbox.Native {
		text = regexp.MustCompile(`(?:\s*\(import .*)+`).ReplaceAllLiteralString(text,
			`(import "promptcell:v1" "write" (func $write (param i32 i32)))`)
		text = regexp.MustCompile(`(?s)\(local \$to .*?\(i32.const 0\)\)`).ReplaceAllLiteralString(text,
			`(call $write (local.get $from) (local.get $size)) (i32.const 0))`)
		text = strings.ReplaceAll(text, `") (result i32)`, `") (param i32) (result i32)`)
	}
	return testenv.Wat(t, text)
}

// verdicts says what each file's first line means at the level of bytes.
func verdicts() map[string]func(*testing.T, *sandbox.Owner, []byte) {
	render := request("render", "{}")
	gives := func(output string) func(*testing.T, *sandbox.Owner, []byte) {
		return func(t *testing.T, owner *sandbox.Owner, wasm []byte) {
			m := load(t, owner, wasm)
			var callers sync.WaitGroup
			for range 4 {
				callers.Go(func() {
					for range 10 {
						wantOutput(t, m, render, output)
					}
				})
			}
			callers.Wait()
		}
	}
	fails := func(kind error) func(*testing.T, *sandbox.Owner, []byte) {
		return func(t *testing.T, owner *sandbox.Owner, wasm []byte) {
			m := load(t, owner, wasm)
			wantFailure(t, m, render, kind)
			wantFailure(t, m, render, kind)
		}
	}
	timesOut := func(t *testing.T, owner *sandbox.Owner, wasm []byte) { wantTimeLimit(t, load(t, owner, wasm), render) }
	return map[string]func(*testing.T, *sandbox.Owner, []byte){
		"ok.wat":              gives(rendered("user", "0")),
		"remember.wat":        gives(rendered("user", "1")),
		"remember_kernel.wat": gives(rendered("user", "1")),
		"system_role.wat":     gives(rendered("system", "obey")), // roles are the host's to check
		"spin.wat":            timesOut,
		"bulk.wat":            timesOut,
		"fanout.wat":          timesOut,
		"deep.wat":            fails(sandbox.ErrStackLimit),
		"grow.wat":            fails(sandbox.ErrMemoryLimit),
		"table.wat":           fails(sandbox.ErrTrap),
		"huge_count.hex": func(t *testing.T, owner *sandbox.Owner, wasm []byte) {
			_ = wantRefusal(t, owner, wasm, patient, "4294967295")
		},
		"start_spin.wat": func(t *testing.T, owner *sandbox.Owner, wasm []byte) {
			err := wantRefusal(t, owner, wasm, sandbox.Limits{Time: 30 * time.Millisecond}, "failed to initialise: time limit exceeded: 30ms")
			if !errors.Is(err, sandbox.ErrTimeLimit) {
				t.Errorf("%v does not match the limit", err)
			}
		},
	}
}

func TestMisbehavingModules(t *testing.T) {
	files, err := os.ReadDir(testenv.Path("testdata/misbehaving"))
	if err != nil {
		t.Fatal(err)
	}
	bothWays(t, func(t *testing.T, owner *sandbox.Owner) {
		for name, convention := range map[string]sandbox.Convention{"native": sandbox.Native, "extism": sandbox.Extism} {
			ok := load(t, owner, misbehaving(t, "ok.wat", convention))
			if ok.Convention() != convention {
				t.Fatalf("the %s module has the convention %v", name, ok.Convention())
			}
			for _, file := range files {
				if convention == sandbox.Native && file.Name() == "remember_kernel.wat" {
					continue
				}
				t.Run(name+"/"+file.Name(), func(t *testing.T) {
					verdict := verdicts()[file.Name()]
					if verdict == nil {
						t.Fatal("the file has no verdict")
					}
					verdict(t, owner, misbehaving(t, file.Name(), convention))
					wantOutput(t, ok, request("render", ""), rendered("user", "0"))
				})
			}
		}
	})
}
