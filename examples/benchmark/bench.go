package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"text/tabwriter"
	"time"
)

// checkout is the root of the promptcell module, from this folder.
const checkout = "../.."

// A bench holds the programs and folders that runs share.
type bench struct {
	dir     string
	span    time.Duration
	table   *tabwriter.Writer
	servers []*server
	corpus  *corpus
}

func newBench(span time.Duration) *bench {
	b := &bench{dir: must(os.MkdirTemp("", "promptcell-benchmark")), span: span, corpus: newCorpus()}
	check(os.Setenv("PROMPTCELL_CACHE", b.path("cache")))
	return b
}

func (b *bench) close() {
	b.stopServers()
	_ = os.RemoveAll(b.dir)
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, filepath.FromSlash(name)) }

func (b *bench) write(name string, data []byte) string {
	path := b.path(name)
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	// A rename, so that a watching server never sees half a file.
	check(os.WriteFile(b.path("partial"), data, 0o600))
	check(os.Rename(b.path("partial"), path))
	return path
}

func (b *bench) row(cells ...string) { fmt.Fprintln(b.table, " ", strings.Join(cells, "\t")) }

// build builds a Go package into the bench's folder, the first time it is asked for.
func (b *bench) build(name, dir string) string {
	path := b.path(name)
	command := exec.Command("go", "build", "-o", path)
	if strings.HasSuffix(name, ".wasm") {
		command.Args = append(command.Args, "-buildmode=c-shared")
		command.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	} else if runtime.GOOS == "windows" {
		path += ".exe"
		command.Args[len(command.Args)-1] = path
	}
	if _, err := os.Stat(path); err != nil {
		command.Dir = dir
		output(command)
	}
	return path
}

func output(command *exec.Cmd) string {
	var diagnostics strings.Builder
	command.Stderr = &diagnostics
	out, err := command.Output()
	if err != nil {
		check(fmt.Errorf("%s: %w\n%s", command, err, &diagnostics))
	}
	return string(out)
}

func (b *bench) promptcell(arguments ...string) *exec.Cmd {
	return exec.Command(b.build("promptcell", checkout+"/cmd/promptcell"), arguments...)
}

func (b *bench) templates() string    { return must(filepath.Abs("prompts")) }
func (b *bench) goPlugin() string     { return b.build("native/review.wasm", "guests/native") }
func (b *bench) extismPlugin() string { return b.build("extism/review.wasm", "guests/extism") }

func (b *bench) chessPlugin() string {
	return b.build("chess/chess.wasm", checkout+"/examples/plugins/chess")
}

// A contender is one way of serving the review prompt.
type contender struct {
	name    string
	command func() *exec.Cmd
}

// The contenders, by name.
const (
	template     = "promptcell, template"
	goPlugin     = "promptcell, Go plugin"
	extismPlugin = "promptcell, Extism plugin"
	officialSDK  = "official SDK, no sandbox"
	mcpGo        = "mcp-go, no sandbox"
	extismNew    = "Extism, new instance"
	extismReused = "Extism, reused instance"
)

func (b *bench) contenders() []contender {
	ours := func(path string) func() *exec.Cmd {
		return func() *exec.Cmd { return b.promptcell("serve", path) }
	}
	rival := func(kind string) func() *exec.Cmd {
		program, wasm := b.build("rival", "rival"), b.extismPlugin()
		return func() *exec.Cmd { return exec.Command(program, "--kind", kind, "--wasm", wasm) }
	}
	return []contender{
		{template, ours(b.templates())}, {goPlugin, ours(b.goPlugin())}, {extismPlugin, ours(b.extismPlugin())},
		{officialSDK, rival("sdk")}, {mcpGo, rival("mcp-go")},
		{extismNew, rival("extism-new")}, {extismReused, rival("extism-reused")},
	}
}

// tenantConfig is a tenant's part of a configuration. Its name is also its bearer token.
func tenantConfig(name, dir, more string) string {
	if dir != "" {
		dir = fmt.Sprintf("dir = %q", filepath.ToSlash(dir))
	}
	return fmt.Sprintf("[[tenants]]\nname = %q\n%s\ntokens = [{ user = \"bench\", sha256 = \"%x\", scopes = [\"publish\"] }]\n%s\n",
		name, dir, sha256.Sum256([]byte(name)), more)
}
