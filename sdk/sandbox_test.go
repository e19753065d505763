//go:build !wasip1

package sdk_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/promptcell/promptcell/internal/testenv"
	"github.com/promptcell/promptcell/sandbox"
	"github.com/promptcell/promptcell/sdk/wire"
)

func TestMain(m *testing.M) {
	sandbox.ServeCompiler()
	os.Exit(m.Run())
}

// probe is testdata/probe in the real sandbox.
type probe struct {
	*testing.T
	module *sandbox.Module
	call   sandbox.Call
	memory int64
}

func (p *probe) render(name, text string) string {
	p.Helper()
	var input bytes.Buffer
	(&wire.Request{Name: name, Arguments: map[string]string{"text": text}, Config: map[string]string{"lookup": "upper"}}).Encode(&input)
	p.call.Export, p.call.Input = wire.ExportRender, input.Bytes()
	result, err := p.module.Call(p.Context(), p.call)
	if err != nil {
		p.Fatal(err)
	}
	reply, err := wire.DecodeReply(string(result.Output))
	if p.memory = result.Memory; err != nil {
		p.Fatal(err)
	}
	if reply.Failure != nil {
		return reply.Failure.Message + "\n" + reply.Failure.Stack
	}
	return reply.Messages[0].Content.Text
}

func (p *probe) expect(name, text, want string) {
	p.Helper()
	if got := p.render(name, text); got != want {
		p.Errorf("%s: got %.100q, want %.100q", name, got, want)
	}
}

func TestInTheSandbox(t *testing.T) {
	runtime, err := sandbox.New(sandbox.Options{CacheDir: testenv.CacheDir(t)})
	if err != nil {
		t.Fatal(err)
	}
	defer runtime.Close()
	wasm, limits := testenv.GoPlugin(t, "sdk/testdata/probe"), sandbox.Limits{Time: time.Minute, Input: 5 << 20}
	source := sandbox.Source{Digest: sha256.Sum256(wasm), Bytes: func() ([]byte, error) { return wasm, nil }, Trusted: true}
	module, err := runtime.NewOwner(sandbox.Share{}).Load(t.Context(), source, limits)
	if err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]func(*probe){
		"state": noStateSurvives, "sizes": anySizeCrosses, "host": timeAndLookupsArrive, "random": randomnessFollowsTheSeed,
		"panic": aPanicHasItsStack, "heap": ordinaryCallsFindRoom,
	} {
		t.Run(name, func(t *testing.T) { test(&probe{T: t, module: module, call: sandbox.Call{Limits: limits}}) })
	}
}

func noStateSurvives(p *probe) {
	p.expect("count", "", "1")
	p.expect("count", "", "1")
}

func anySizeCrosses(p *probe) {
	for size := 470; size < 530; size++ { // around the end of the output buffer
		p.expect("echo", strings.Repeat("x", size), "Review this:\n"+strings.Repeat("x", size))
	}
	large := strings.Repeat("é", 2<<20)
	p.expect("echo", large, "Review this:\n"+large)
	p.expect("garbage", large, "done")
}

func timeAndLookupsArrive(p *probe) {
	p.call.Now = time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	p.call.Lookup = func(_ context.Context, name string, input []byte) ([]byte, error) {
		if string(input) == "fail" {
			return nil, errors.New(name + " failed")
		}
		return bytes.ToUpper(input), nil
	}
	p.expect("time", "", "2030-01-02T03:04:05Z")
	p.expect("lookup", "a", `"A" <nil>`)
	p.expect("lookup", "", `"" <nil>`)
	p.expect("lookup", "fail", `"" upper failed`)
}

func randomnessFollowsTheSeed(p *probe) {
	first := p.render("random", "")
	p.expect("random", "", first)
	p.call.Seed[0] = 1
	for i, number := range strings.Fields(p.render("random", "")) {
		if number == strings.Fields(first)[i] {
			p.Errorf("number %d is the same under another seed", i)
		}
	}
}

func aPanicHasItsStack(p *probe) {
	if got := p.render("panic", "a"); !strings.HasPrefix(got, "runtime error: index out of range") || !strings.Contains(got, "probe/main.go:") {
		p.Errorf("got %q", got)
	}
}

func ordinaryCallsFindRoom(p *probe) {
	collections, memory := p.render("collections", ""), p.memory
	if p.expect("collections", strings.Repeat("x", 100<<10), collections); p.memory != memory {
		p.Errorf("memory grew from %d to %d", memory, p.memory)
	}
}
