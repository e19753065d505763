package sandbox_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/promptcell/promptcell/internal/testenv"
	"github.com/promptcell/promptcell/sandbox"
)

func TestExtismKernelCannotBeMisused(t *testing.T) {
	const damaged = "it damaged Extism's memory"
	bothWays(t, func(t *testing.T, owner *sandbox.Owner) {
		m := load(t, owner, watFile(t, "kernel.wat"))
		for export, want := range map[string]sandbox.Error{
			"circle_alloc":       {Kind: sandbox.ErrTrap, Detail: damaged},
			"circle_free":        {Kind: sandbox.ErrTrap, Detail: damaged},
			"circle_length":      {Kind: sandbox.ErrTrap, Detail: damaged},
			"circle_error":       {Kind: sandbox.ErrTrap, Detail: damaged},
			"circle_log":         {Kind: sandbox.ErrTrap, Detail: damaged},
			"circle_config":      {Kind: sandbox.ErrTrap, Detail: damaged},
			"longer_walks":       {Kind: sandbox.ErrTrap, Detail: damaged},
			"registers":          {Kind: sandbox.ErrTrap, Detail: "out of bounds access to Extism's memory"},
			"wild_output":        {Kind: sandbox.ErrTrap, Detail: "out of bounds access to Extism's memory"},
			"unallocated_output": {Kind: sandbox.ErrTrap, Detail: "its output is not in memory that it allocated"},
			"exit":               {Kind: sandbox.ErrTrap, Detail: "exit status 0"},
			"status":             {Kind: sandbox.ErrTrap, Detail: "status returned 1"},
			"large_output":       {Kind: sandbox.ErrOutputLimit, Detail: "8 MiB"},
			"hog":                {Kind: sandbox.ErrMemoryLimit, Detail: "64 MiB"},
			"giant":              {Kind: sandbox.ErrMemoryLimit, Detail: "64 MiB"},
		} {
			if _, got := wantFailure(t, m, request(export, ""), want.Kind); got.Detail != want.Detail {
				t.Errorf("%s gave %v; want %s", export, got, want.Detail)
			}
			wantOutput(t, m, request("echo", "input"), "input")
			wantOutput(t, m, request("echo", ""), "")
		}
		for _, export := range []string{"many_blocks", "long_walks", "resets", "logs"} {
			t.Run(export, func(t *testing.T) { wantTimeLimit(t, m, request(export, "")) })
		}
	})
}

func TestExtismInputThatDoesNotFitIsAnError(t *testing.T) {
	m := load(t, newOwner(t), watFile(t, "kernel.wat"))
	call := request("echo", strings.Repeat("x", 3<<20))
	call.Limits.Memory = 1 << 20
	wantFailure(t, m, call, sandbox.ErrMemoryLimit)
}

func TestExtismGoPlugin(t *testing.T) {
	m := load(t, newOwner(t), goGuest(t, "pdk"))
	for size := range 20 { // the PDK moves whole words, and then single bytes
		text := "ünï\x00cödé and more text"[:size]
		wantOutput(t, m, request("echo", text), text)
	}
	configured := request("config", "tone")
	configured.Config = map[string]string{"tone": "dry"}
	wantOutput(t, m, configured, "dry true")
	wantOutput(t, m, request("config", "tone"), " false")

	if _, failure := wantFailure(t, m, request("fail", strings.Repeat("why", 5000)), sandbox.ErrTrap); len(failure.Guest) != 4096 ||
		failure.Error() != "module failed: fail reported an error" {
		t.Errorf("got %v with %d bytes of the guest's", failure, len(failure.Guest))
	}
	if _, failure := wantFailure(t, m, request("fetch", "http://127.0.0.1:0/"), sandbox.ErrTrap); !strings.Contains(failure.Detail, "no network") {
		t.Errorf("an HTTP request gave %v", failure)
	}
	wantFailure(t, m, request("hog", ""), sandbox.ErrMemoryLimit)
	if _, failure := wantFailure(t, m, request("hoard", ""), sandbox.ErrMemoryLimit); failure.Detail != "1 MiB of variables" {
		t.Errorf("hoarding variables gave %v", failure)
	}
}

func TestExtismOutputNeverReachesStdout(t *testing.T) {
	wasm := goGuest(t, "pdk")
	t.Setenv("EXTISM_ENABLE_WASI_OUTPUT", "1")
	file, err := os.Create(filepath.Join(t.TempDir(), "stdout"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	stdout := os.Stdout
	os.Stdout = file
	defer func() { os.Stdout = stdout }()
	result := wantOutput(t, load(t, newOwner(t), wasm), request("chatter", ""), "")
	if leaked := testenv.Read(t, file.Name()); len(leaked) > 0 || string(result.Log) != "log\nout\n" {
		t.Errorf("stdout has %q and the log has %q", leaked, result.Log)
	}
}
