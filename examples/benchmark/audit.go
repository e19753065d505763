package main

import (
	"context"
	"fmt"
	"os/exec"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/promptcell/promptcell/examples/benchmark/review"
)

func (b *bench) audit() {
	const bytes = 4 << 10
	bare := func(c *client) func() { return func() { c.review(b.corpus.sample(bytes)) } }
	b.row("callers", "calls a second", "with an audit log", "cost")
	for i, way := range []struct {
		about   string
		callers func(*exec.Cmd) []func()
	}{
		{"stdio, the official Go client", func(command *exec.Cmd) []func() { return []func(){b.officialCaller(command, bytes)} }},
		{"stdio, a client that parses nothing", func(command *exec.Cmd) []func() { return []func(){bare(b.onStdio(command))} }},
		{"HTTP, 8 such clients", func(command *exec.Cmd) (callers []func()) {
			for s := b.onHTTP(command); len(callers) < 8; {
				callers = append(callers, bare(s.connect("")))
			}
			return callers
		}},
	} {
		rates := b.rates(
			way.callers(b.promptcell("serve", b.templates())),
			way.callers(b.promptcell("serve", b.templates(), "--audit", b.path(fmt.Sprint("audit", i)))))
		b.row(way.about, fmt.Sprintf("%.0f", rates[0]), fmt.Sprintf("%.0f", rates[1]), fmt.Sprintf("%.0f%%", 100*(1-rates[1]/rates[0])))
		b.stopServers()
	}

	const records = 10_000
	log := b.path("audit.jsonl")
	call := bare(b.onStdio(b.promptcell("serve", b.templates(), "--audit", log)))
	for range records {
		call()
	}
	for _, verb := range []string{"verify", "replay"} {
		command := b.promptcell("audit", verb, log)
		b.row("audit "+verb+", for each of 10,000 records", duration(timed(func() { output(command) })/time.Duration(records)))
	}
}

// officialCaller calls over stdio as a real client does, with the official SDK.
func (b *bench) officialCaller(command *exec.Cmd, bytes int) func() {
	transport := &mcp.IOTransport{Writer: must(command.StdinPipe()), Reader: must(command.StdoutPipe())}
	b.launch(command)
	ctx := context.Background()
	session := must(mcp.NewClient(&mcp.Implementation{Name: "benchmark", Version: "1"}, nil).Connect(ctx, transport, nil))
	return func() {
		s := b.corpus.sample(bytes)
		result := must(session.GetPrompt(ctx, &mcp.GetPromptParams{
			Name: review.Name, Arguments: map[string]string{"code": s.text(), "language": "Go"},
		}))
		mustHave(result.Messages[0].Content.(*mcp.TextContent).Text, s.stamp)
	}
}
