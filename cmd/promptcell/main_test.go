package main

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/internal/testenv"
)

// TestMain puts this test binary on the PATH as promptcell.
func TestMain(m *testing.M) {
	host.Init() // a compiler child has another name, and would otherwise run the tests
	testscript.Main(m, map[string]func(){"promptcell": main})
}

// TestScripts runs testdata/*.txtar. Beside testscript's own commands they have:
//
//	exits CODE PROGRAM ARG...   exec, with that exit code
//	plugin NAME FILE            write the Go plugin in testdata/plugins/NAME to FILE
//	bytes FILE QUOTED           write a Go string literal to FILE
//	replace FILE PATTERN TEXT   replace each match in FILE
//	capture VAR FILE PATTERN    set VAR to the first group of a match in FILE
func TestScripts(t *testing.T) {
	t.Parallel()
	var plugins sync.Map
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("PROMPTCELL_CACHE", testenv.CacheDir(t))
			env.Setenv("CHECKOUT", testenv.Path("."))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":   exits,
			"replace": replaceIn,
			"capture": capture,
			"bytes": func(ts *testscript.TestScript, _ bool, args []string) {
				content, err := strconv.Unquote(`"` + args[1] + `"`)
				ts.Check(err)
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(content), 0o644))
			},
			"plugin": func(ts *testscript.TestScript, _ bool, args []string) {
				wasm, built := plugins.Load(args[0])
				if !built {
					wasm = testenv.GoPlugin(t, "testdata/plugins/"+args[0])
					plugins.Store(args[0], wasm)
				}
				ts.Check(os.WriteFile(ts.MkAbs(args[1]), wasm.([]byte), 0o644))
			},
		},
	})
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d, want %s", code, args[0])
	}
}
