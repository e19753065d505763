package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/promptcell/promptcell/internal/testenv"
)

// TestAuthorScripts runs testdata/authors/*.txtar, which can build Go but download nothing. Beside
// exits, they have:
//
//	edit FILE OLD NEW   replace the first OLD in FILE
func TestAuthorScripts(t *testing.T) {
	t.Parallel()
	goCache := strings.TrimSpace(testenv.Run(t, exec.CommandContext(t.Context(), "go", "env", "GOCACHE")))
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/authors",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("PROMPTCELL_CACHE", testenv.CacheDir(t))
			env.Setenv("CHECKOUT", testenv.Path("."))
			env.Setenv("GOCACHE", goCache)
			env.Setenv("GOPROXY", "off")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits,
			"edit": func(ts *testscript.TestScript, _ bool, args []string) {
				before, after, found := strings.Cut(ts.ReadFile(args[0]), args[1])
				if !found {
					ts.Fatalf("%s does not contain %q", args[0], args[1])
				}
				testenv.Write(t, ts.MkAbs(args[0]), []byte(before+args[2]+after))
			},
		},
	})
}
