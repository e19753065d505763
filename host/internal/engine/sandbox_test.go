package engine_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/promptcell/promptcell/host/internal/engine"
	"github.com/promptcell/promptcell/internal/testenv"
	"github.com/promptcell/promptcell/sandbox"
	"github.com/promptcell/promptcell/sdk/wire"
)

func TestMain(m *testing.M) {
	sandbox.ServeCompiler()
	os.Exit(m.Run())
}

// patient keeps the default memory limit, but gives a loaded machine time.
var patient = sandbox.Limits{Time: time.Minute, Input: 5 << 20, Output: 16 << 20}

const header = "+++\n[[arguments]]\nname = 'x'\n+++\n"

func start(t testing.TB) *sandbox.Module {
	t.Helper()
	runtime, err := sandbox.New(sandbox.Options{CacheDir: testenv.CacheDir(t)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { runtime.Close() })
	source := sandbox.Source{Digest: engine.Digest(), Bytes: engine.Wasm, Trusted: true}
	base, err := runtime.NewOwner(sandbox.Share{}).Load(t.Context(), source, patient)
	if err != nil {
		t.Fatal(err)
	}
	return base
}

func loadCall(dialect wire.Dialect, text string) sandbox.Call {
	var input bytes.Buffer
	(&wire.Source{Dialect: dialect, Path: "p.j2", Name: "p", Text: text}).Encode(&input)
	return sandbox.Call{
		Export: wire.ExportLoad, Input: input.Bytes(), Limits: patient,
		Local: func(string, []byte) ([]byte, bool, error) { return nil, true, nil },
	}
}

func renderCall(x string) sandbox.Call {
	var input bytes.Buffer
	(&wire.Request{Name: "p", Arguments: map[string]string{"x": x}}).Encode(&input)
	return sandbox.Call{Export: wire.ExportRender, Input: input.Bytes(), Limits: patient, Now: time.Unix(1741529106, 0)}
}

// ask returns the first message's text, or the engine's own failure as the error.
func ask(t testing.TB, module *sandbox.Module, call sandbox.Call) (string, sandbox.Result, error) {
	t.Helper()
	result, err := module.Call(t.Context(), call)
	if err != nil {
		return "", result, err
	}
	reply, err := wire.DecodeReply(string(result.Output))
	switch {
	case err != nil:
		t.Fatal(err)
	case reply.Failure != nil:
		return "", result, reply.Failure
	case len(reply.Messages) > 0:
		return reply.Messages[0].Content.Text, result, nil
	}
	return reply.Catalog, result, nil
}

func render(t testing.TB, base *sandbox.Module, template string, call sandbox.Call) (string, sandbox.Result, error) {
	t.Helper()
	module := base.Derive(loadCall(wire.DialectTemplate, header+template))
	defer module.Close()
	return ask(t, module, call)
}

func TestRendersWithTheCallsTime(t *testing.T) {
	got, _, err := render(t, start(t), "{{ x }} at {{ now() }}", renderCall("tea"))
	if want := "tea at 2025-03-09T14:05:06Z"; got != want || err != nil {
		t.Fatalf("got %q, %v; want %q", got, err, want)
	}
}

func TestAnOrdinaryCallDoesNotGrowTheMemory(t *testing.T) {
	base := start(t)
	_, idle, _ := ask(t, base, sandbox.Call{Export: wire.ExportDescribe, Limits: patient})
	_, busy, err := render(t, base, "Review {{ fence(x) }} {{ x | upper }}", renderCall(strings.Repeat("a", 100<<10)))
	if err != nil || busy.Memory != idle.Memory {
		t.Fatalf("memory went from %d to %d: %v", idle.Memory, busy.Memory, err)
	}
}

func TestLargeWorkFitsInTheDefaultMemory(t *testing.T) {
	base, x := start(t), strings.Repeat("func main() { println(\"héllo `world`\") } // a line of some code\n", 1<<16)[:4<<20-1]+"."
	for template, want := range map[string]int{
		"a {{ x }} b {{ x }}":                                         2*len(x) + 5,
		"{{ fence(x) }}{{ fence(x) }}":                                2 * (len(x) + 8),
		"{{ x | upper | lower | trim | replace('main', 'niam') }}":    len(x),
		"{{ x | title | capitalize | reverse }}":                      len(x),
		"{% macro m(v) %} {{ v }} {% endmacro %}{{ m(m(x)) | trim }}": len(x),
		"{% for line in x | lines %}{{ line }}\n{% endfor %}":         len(x),
		"{{ x.split() | length > 1 }}":                                len("True"),
		"{{ x | tojson | fromjson }}":                                 len(x),
		"{{ x | length > 1 }}{{ x[:3] }}{{ x[-1] }}{{ x | truncate(9, true) }}{{ x | indent | wordcount > 1 }}":                                21,
		"{% for i in range(100) %}{% set y = x ~ i %}{% endfor %}ok":                                                                           2,
		"{% for i in range(300) %}{% for j in range(300) %}{% set y = [x[:0], 'a' * 999] if not j else 'b' * 999 %}{% endfor %}{% endfor %}ok": 2,
	} {
		got, _, err := render(t, base, template, renderCall(x))
		if len(got) != want || err != nil {
			t.Errorf("%s: got %d bytes, %v; want %d", template, len(got), err, want)
		}
	}
}

func TestLargeFilesLoad(t *testing.T) {
	base := start(t)
	line := "A line of a long prompt, of about the length that such lines have, with a value at its end: %s\n"
	for dialect, text := range map[wire.Dialect]string{
		wire.DialectTemplate: header + "{# note #}" + strings.Repeat(fmt.Sprintf(line, "{{ x }}"), 20_000),
		wire.DialectMarkdown: strings.Repeat(fmt.Sprintf(line, "$ARGUMENTS"), 20_000),
		wire.DialectGemini:   "prompt = '''" + strings.Repeat(fmt.Sprintf(line, "{{args}}"), 20_000) + "'''",
	} {
		_, _, err := ask(t, base, loadCall(dialect, text))
		if err != nil {
			t.Errorf("%s: %v", dialect, err)
		}
	}
}

func TestATemplateFullOfTagsFitsInTheDefaultMemory(t *testing.T) {
	got, _, err := render(t, start(t), strings.Repeat("{{ x }} and some text\n", 95_000), renderCall("a"))
	if want := strings.TrimSpace(strings.Repeat("a and some text\n", 95_000)); got != want || err != nil {
		t.Errorf("got %d bytes, %v; want %d", len(got), err, len(want))
	}
}

func TestRunawayTemplatesEndInAClearError(t *testing.T) {
	base, hasty := start(t), renderCall("x")
	hasty.Limits.Time = 300 * time.Millisecond
	_, _, err := render(t, base, "{% for i in range(99999) %}{% for j in range(99999) %}{% endfor %}{% endfor %}", hasty)
	if !errors.Is(err, sandbox.ErrTimeLimit) {
		t.Errorf("a long loop: %v", err)
	}
	_, _, err = render(t, base, "{% set n = namespace(s=x) %}{% for i in range(99) %}{% set n.s = n.s ~ n.s %}{% endfor %}", renderCall("x"))
	if !errors.Is(err, sandbox.ErrMemoryLimit) {
		t.Errorf("a memory hog: %v", err)
	}
	_, _, err = render(t, base, "{% macro m() %}{% for i in [1] %}{% if i %}{{ [m()|trim]|join }}{% endif %}{% endfor %}{% endmacro %}{{ m() }}", renderCall("x"))
	if failure, ok := errors.AsType[*wire.Failure](err); !ok || failure.Line != 5 || !strings.Contains(failure.Message, "recursion") {
		t.Errorf("endless recursion: %v", err)
	}
}

const typical = `+++
title = "Review code"
description = "Ask for a review"
tags = ["code"]
[[arguments]]
name = "x"
required = true
[[arguments]]
name = "language"
suggestions = ["go", "python", "rust"]
[[arguments]]
name = "focus"
enum = ["all", "bugs", "speed"]
default = "all"
+++
Review this {{ language | default("piece of") }} code.
{% if focus == "bugs" %}
Look for bugs only.
{% else %}
{% for topic in ["bugs", "speed", "style"] %}
{{ loop.index }}. Look at {{ topic }}.
{% endfor %}
{% endif %}
{{ x }}
{{ role("assistant") }}
I will start with the worst problem.
`

func BenchmarkLoad(b *testing.B) {
	base, call := start(b), loadCall(wire.DialectTemplate, typical)
	for b.Loop() {
		if _, _, err := ask(b, base, call); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkRender(b *testing.B) {
	module := start(b).Derive(loadCall(wire.DialectTemplate, typical))
	for _, size := range []int{200, 4 << 10, 64 << 10} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for call := renderCall(strings.Repeat("a", size)); b.Loop(); {
				if _, err := module.Call(b.Context(), call); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
