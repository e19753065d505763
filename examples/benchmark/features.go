package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/promptcell/promptcell/host"
)

// A feature is one kind of request, which is timed through every interface.
type feature struct {
	about, path, prompt string
	// argument gets a sample of that many bytes; with none, the arguments are all fixed.
	argument string
	bytes    int
	fixed    map[string]string
	// completes is the argument to complete, if the request is not a render.
	completes string
	// want is a text that the answer has, if no sample's stamp is to come back.
	want string
}

func (b *bench) allFeatures() []feature {
	var features []feature
	language := map[string]string{"language": "Go"}
	for _, bytes := range []int{200, 64 << 10} {
		features = append(features,
			feature{about: "template", path: b.templates(), prompt: "review", argument: "code", bytes: bytes, fixed: language},
			feature{about: "loop and partials", path: b.templates(), prompt: "report", argument: "code", bytes: bytes},
			feature{about: "Markdown", path: b.templates(), prompt: "explain", argument: "input", bytes: bytes},
			feature{about: "Go plugin", path: b.goPlugin(), prompt: "review", argument: "code", bytes: bytes, fixed: language},
			feature{about: "Extism plugin", path: b.extismPlugin(), prompt: "review", argument: "code", bytes: bytes, fixed: language},
		)
	}
	position := map[string]string{"fen": "r1bq1rk1/pp2bppp/2n1pn2/3p4/2PP4/2N2N2/PP2BPPP/R2QKB1R w KQ - 0 9"}
	return append(features,
		feature{about: "drawing a PNG", path: b.chessPlugin(), prompt: "analyze_position", fixed: position, want: "image/png"},
		feature{about: "completion", path: b.templates(), prompt: "review", completes: "language", want: "TypeScript"},
	)
}

func (b *bench) features() {
	h := must(host.New(host.Options{CacheDir: b.path("cache")}))
	defer h.Close()
	b.row("feature", "argument", "Go API", "stdio", "HTTP", "CLI")
	for _, f := range b.allFeatures() {
		tenant := must(h.AddTenant(host.DefaultTenant, host.TenantOptions{}))
		check(must(tenant.LoadDir(context.Background(), f.path)).Err())
		onStdio, onHTTP := b.onStdio(b.promptcell("serve", f.path)), b.onHTTP(b.promptcell("serve", f.path)).connect("")
		cells := []string{f.about, ""}
		if f.bytes > 0 {
			cells[1] = size(f.bytes)
		}
		for _, took := range b.medians(
			func() time.Duration { return b.throughAPI(f, tenant) },
			func() time.Duration { return b.throughMCP(f, onStdio) },
			func() time.Duration { return b.throughMCP(f, onHTTP) },
			func() time.Duration { return b.throughCLI(f) },
		) {
			cells = append(cells, duration(took))
		}
		b.row(cells...)
		b.stopServers()
		h.RemoveTenant(host.DefaultTenant)
	}
}

// arguments returns new arguments for a feature, and a text that the answer must have.
func (b *bench) arguments(f feature) (arguments map[string]string, want string) {
	arguments = map[string]string{}
	maps.Copy(arguments, f.fixed)
	if f.argument == "" {
		return arguments, f.want
	}
	s := b.corpus.sample(f.bytes)
	arguments[f.argument] = s.text()
	return arguments, s.stamp
}

const typed = "script"

func (b *bench) throughAPI(f feature, tenant *host.Tenant) time.Duration {
	arguments, want := b.arguments(f)
	var answer json.Marshaler
	took := timed(func() {
		if f.completes != "" {
			answer = must(tenant.Complete(context.Background(), host.CompletionRequest{Name: f.prompt, Argument: f.completes, Value: typed}))
		} else {
			answer = must(tenant.Render(context.Background(), host.Request{Name: f.prompt, Arguments: arguments}))
		}
	})
	mustHave(string(must(answer.MarshalJSON())), want)
	return took
}

func (b *bench) throughMCP(f feature, c *client) time.Duration {
	arguments, want := b.arguments(f)
	if f.completes != "" {
		return c.expect("completion/complete", fmt.Appendf(nil,
			`{"ref":{"type":"ref/prompt","name":%q},"argument":{"name":%q,"value":%q}}`, f.prompt, f.completes, typed), want)
	}
	return c.expect("prompts/get", fmt.Appendf(nil, `{"name":%q,"arguments":%s}`, f.prompt, must(json.Marshal(arguments))), want)
}

func (b *bench) throughCLI(f feature) time.Duration {
	arguments, want := b.arguments(f)
	command := b.promptcell("render", f.path, f.prompt, "--json")
	for name, value := range arguments {
		command.Args = append(command.Args, name+"=@"+b.write("argument-"+name, []byte(value)))
	}
	if f.completes != "" {
		command = b.promptcell("complete", f.path, f.prompt, f.completes, typed)
	}
	return timed(func() { mustHave(output(command), want) })
}

func mustHave(text, want string) {
	if !strings.Contains(text, want) {
		check(fmt.Errorf("no %q in %.500s", want, text))
	}
}

func (b *bench) sizes() {
	b.row("server", "argument", "median over stdio", "for each MiB", "peak memory")
	for _, c := range b.contenders()[:2] {
		caller := b.onStdio(c.command())
		for bytes := 64 << 10; bytes <= 4<<20; bytes *= 4 {
			// The input limit is on all the arguments together.
			sample := func() sample { return b.corpus.sample(bytes - len(reviewArguments)) }
			caller.verify(sample())
			took := b.medians(func() time.Duration { return caller.review(sample()) })[0]
			b.row(c.name, size(bytes), duration(took), duration(took*(1<<20)/time.Duration(bytes)), caller.memory("VmHWM"))
		}
	}
}
