package module

import (
	"strings"
	"time"

	"github.com/promptcell/promptcell/sdk/guest"
	"github.com/promptcell/promptcell/sdk/wire"
)

const (
	warmTOML = `+++
description = "d"
tags = ["t"]
[_meta]
k = [1, 1.5, "s"]
[[arguments]]
name = "input"
pattern = "(?s).+"
[[arguments]]
name = "n"
type = "integer"
min = 1
default = 2
+++
{% include "_p.j2" %}{% for i in range(n) if n > 1 %}{{ i + 1 }} {{ input | upper }}{% endfor %}
{{ role("assistant") }}{{ fence(input) }} {{ "%s %d" | format(now(), n) }} {{ {"k": [1.5]} | tojson }}
{{ resource("file:///a", mime_type="text/plain", text=input) }}`
	warmYAML = "---\ndescription: \"d\"\narguments:\n  - name: input\n    required: true\n---\n{{ input }}"
)

// Warm implements [guest.Module]. It loads and renders prompts in an engine of its own.
func (*Engine) Warm() {
	for _, from := range []wire.Source{
		{Dialect: wire.DialectRules, Text: `{"prompts":[{"name":"warm","arguments":[{"name":"input","type":"number","min":1}]}]}`},
		{Dialect: wire.DialectGemini, Text: `prompt = "{{args}}"`},
		{Dialect: wire.DialectMarkdown, Text: "---\ndescription: 'd'\n---\n$ARGUMENTS"},
		{Dialect: wire.DialectTemplate, Text: warmYAML},
		{Dialect: wire.DialectTemplate, Text: warmTOML},
	} {
		var engine Engine
		var source, request, output strings.Builder
		from.Name = "warm"
		from.Encode(&source)
		if reply := engine.Answer(wire.ExportLoad, source.String(), warmHost{}); reply.Failure != nil {
			panic(reply.Failure)
		}
		(&wire.Request{Name: "warm", Arguments: map[string]string{"input": "1"}}).Encode(&request)
		reply := engine.Answer(wire.ExportRender, request.String(), warmHost{})
		guest.Write(&output, &reply)
	}
}

type warmHost struct{}

func (warmHost) Now() time.Time { return time.Unix(0, 0).UTC() }

func (warmHost) Seed() [32]byte { return [32]byte{} }

func (warmHost) Lookup(name, _ string) (string, error) {
	if name == wire.LookupGlob {
		return "_p.j2\x00", nil
	}
	return "partial", nil
}
