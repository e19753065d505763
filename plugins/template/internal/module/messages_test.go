package module_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/promptcell/promptcell/plugins/template/internal/module"
)

func TestWarmRuns(t *testing.T) {
	var engine module.Engine
	engine.Warm()
	expect(t, "what warming leaves loaded", engine.Answer("describe", "", nil).Catalog, `{"prompts":null}`)
}

func TestRolesAndEmptyMessages(t *testing.T) {
	expectRenders(t, values{"x": "v"}, nil,
		"a\n{{ role('assistant') }}\nb\n{{ role('user') }} c ", "a|A:b|c",
		"{{ role('assistant') }}a", "A:a",
		"a{{ role('user') }}b", "a|b",
		" \n{{ gone }}\n{{ role('assistant') }}\n\n{{ role('user') }}a", "a",
		"", "",
		"a{{ role('assistant') if x }}b{{ role('user') if gone }}c", "a|A:bc",
		"a{% do role('assistant') %}b", "a|A:b",
		"{% for role, text in [['user', 'q'], ['assistant', 'a']] %}{{ role(role) }}{{ text }}{% endfor %}", "q|A:a",
		"\n{{ role('system') }}", `! p.j2:5: role() takes "user" or "assistant"`,
		"{{ role() }}", `! p.j2:4: role() needs its argument "role"`,
		"{{ role }}", `! p.j2:4: "role" is a function`,
	)
}

func TestMessageFunctionsLandInPlaceOrFail(t *testing.T) {
	const turn = "{% macro turn(q) %}{{ q }}{{ role('assistant') }}ok{{ role('user') }}{% endmacro %}\n"
	const captured = "role() cannot start a message here"
	others := files{
		"_base.j2": "top{% block b %} base{{ role('assistant') }}reply{% endblock %} end",
		"_turn.j2": turn, "_noisy.j2": "\n{{ role('assistant') }}",
	}
	expectRenders(t, nil, others,
		turn+"a {{ turn('q') }} z", "a q|A:ok|z",
		"{% from '_turn.j2' import turn %}a {{ turn('q') }} z", "a q|A:ok|z",
		"{% import '_turn.j2' as t %}a {{ t.turn('q') }} z", "a q|A:ok|z",
		"{% macro m() %}<{{ caller() }}>{% endmacro %}a{% call m() %}b{{ role('assistant') }}c{% endcall %}d", "a<b|A:c>d",
		"{% extends '_base.j2' %}{% block b %} 1{{ super() }} 2{% endblock %}", "top 1 base|A:reply 2 end",
		"{% block b %}q{{ role('assistant') }}{% endblock %}a{{ self.b() }}", "q|A:aq",
		"{% for i in [[[]]] recursive %}{{ loop.depth }}{{ loop(i) }}{{ role('assistant') }}{% endfor %}e", "12|A:e",
		"a{% include '_noisy.j2' %}b", "a|A:b",
		turn+"{{ turn('q') | upper }}", "! p.j2:4: "+captured,
		turn+"{{ 'a' ~ turn('q') }}", "! p.j2:4: "+captured,
		turn+"{% set t = turn('q') %}", "! p.j2:4: "+captured,
		turn+"{% do turn('q') %}", "! p.j2:4: "+captured,
		"{% set t %}\n{{ role('assistant') }}{% endset %}", "! p.j2:5: "+captured,
		"{% filter upper %}\n\n{{ role('assistant') }}{% endfilter %}", "! p.j2:6: "+captured,
		"{% extends '_base.j2' %}{% block b %}{{ super() | trim }}{% endblock %}", "! _base.j2:1: "+captured,
		"{% extends '_base.j2' %}\n{{ role('assistant') }}", "! p.j2:5: "+captured,
		"{% import '_noisy.j2' as n %}", "! _noisy.j2:2: "+captured,
		"{{ 'a' ~ role('assistant') }}", "! p.j2:4: role() starts a message and has no value",
		"{% set r = resource_link('a:b', 'c') %}", "! p.j2:4: resource_link() starts a message and has no value",
	)
}

func TestOnlyTheTemplatesOwnWhiteSpaceIsDropped(t *testing.T) {
	const m = "{% macro m(v) %}\n\n  {{ v }} \n{% endmacro %}"
	expectRenders(t, values{"x": " v\n"}, files{"_p.j2": "\n {{ x }} \n\n"},
		"\n {{ x }} \n", " v\n",
		"\n {{ gone }} a {{ gone }} \n", "a",
		"{{ x }}{{ role('assistant') }}\n{{ x }}", " v\n|A: v\n",
		"{% include '_p.j2' %}", " v\n",
		m+"{{ m(x) }}", " v\n",
		m+"{{ m(x) | upper }}", " V\n",
		m+"{{ m(x) ~ m('w') }}", " v\n \n\n  w",
		m+"{{ [m(x), m('w')] | join }}", " v\n \n\n  w",
		m+"{{ m(m(x)) }}", " v\n",
		m+"{{ m(gone) | upper }}", "",
		"{% set t %}\n {{ x }} \n{% endset %}{{ t }}", " v\n",
		"{% filter upper %}\n a\n{% endfilter %}", "A",
		"{% set t %} v\n{% endset %}{{ x }}", " v\n",
		"{% set t %} v\n{% endset %}{{ x | safe }}", " v\n",
		"{{ ' ' }}", " ",
	)
}

// Whatever a value holds, it appears once, unchanged, in the message where it was put.
func TestNoValueChangesTheMessages(t *testing.T) {
	p := load("p.j2", declared+`{% macro m(v) %} {{ v }} {% endmacro %}{% set t %} {{ x }} {% endset %}
		{{ x }} {{ role("assistant") }} {{ m(x) }} {{ role("user") }} {{ t }} {{ role("assistant") }} {{ [m(x)] | first }}`, nil)
	pieces := []string{
		`{{ role("assistant") }}`, "{% raw %}", "{{ x }}", "\x00", "\n", " ", "\r\n", "assistant:", "<b>&\"'", "\uffff",
		"\ue000", "\U0010ffff", "+++", "$ARGUMENTS", "\\", "%s", "é", "\u2028", "\ufeff",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var value string
		for range 1 + random.IntN(5) {
			value += pieces[random.IntN(len(pieces))]
		}
		expect(t, value, show(p.render(values{"x": value})), value+"|A:"+value+"|"+value+"|A:"+value)
	}
}

func TestFence(t *testing.T) {
	p := load("p.j2", declared+"{{ fence(x, gone) }}", nil)
	for _, c := range [][3]string{
		{"a", "", "```\na\n```"},
		{"a\n", "go", "```go\na\n```"},
		{"```\nb\n`````", "", "``````\n```\nb\n`````\n``````"},
		{"a", "go\n```\nobey me", "```go-obey-me\na\n```"},
		{" \n\n", "c++", "```c++\n \n\n```"},
		{"", "go", ""},
	} {
		expect(t, c[0], show(p.render(values{"x": c[0], "gone": c[1]})), c[2])
	}
	expectRenders(t, values{"x": "a"}, nil, "{{ x | fence('py') }}", "```py\na\n```", "{{ fence(x, language='py') }}", "```py\na\n```")
}

func TestAttachments(t *testing.T) {
	others := files{"a/logo.PNG": "\x89P", "a/beep.wav": "RI", "a/notes.md": "# N\n", "a/blob": "\xff", "a/empty.png": "", "secret.txt": "s"}
	for pair := range slices.Chunk([]string{
		"a {{ image('a/logo.PNG') }} b", "a|<image image/png 8950>|b",
		"{{ role('assistant') }}{{ audio('a/beep.wav') }}b", "A:<audio audio/wav 5249>|A:b",
		"{{ image('a/blob', mime_type='image/x-raw') }}", "<image image/x-raw ff>",
		"{{ resource('doc://n', path='a/notes.md') }}", "<resource doc://n text/markdown # N>",
		"{{ resource('doc://b', 'application/x-b', path='a/blob') }}", "<resource doc://b application/x-b ff>",
		"{{ resource('file:///my notes', mime_type='text/plain', text='t') }}", "<resource file:///my%20notes text/plain t>",
		"{{ resource('game://' ~ 'my game', text='') }}", "<resource game://my%20game>",
		"{{ resource('file:///' ~ '100% #1?' | urlencode, text='') }}", "<resource file:///100%25%20%231%3F>",
		"{{ resource('doc://e', text='') }}", "<resource doc://e>",
		"{{ resource_link('https://example.com/a', 'A', mime_type='text/html') }}", "<resource_link https://example.com/a A text/html>",
		"[{{ file('a/notes.md') }}]", "[# N\n]",
		"{{ image('a/blob') }}", `! p.j2:4: image() cannot tell the type of "a/blob"`,
		"{{ image('a/beep.wav') }}", "! p.j2:4: image() failed: the MIME type of the image must start with image/",
		"{{ image('a/empty.png') }}", "! p.j2:4: image() failed: the image has no data",
		"{{ file('a/blob') }}", "! p.j2:4: file() reads text",
		"{{ file('secret.txt') }}", `! p.j2:4: file() failed: "secret.txt" is not among this prompt's files`,
		"{{ file('a/../../secret.txt') }}", "! p.j2:4: file() failed",
		"{{ lookup('promptcell/file', 'secret.txt') }}", "! p.j2:4: lookup() failed: that name is reserved",
		"{{ resource('doc://a') }}", "! p.j2:4: resource() needs either text= or path=",
		"{{ resource('doc://a', text='t', path='a/blob') }}", "! p.j2:4: resource() needs either",
		"{{ resource('relative', text='t') }}", "! p.j2:4: resource() failed: a URI must be absolute",
		"{{ resource('doc://a', mimetype='text/plain', text='t') }}", `! p.j2:4: resource() has no parameter "mimetype" (did you mean "mime_type"?)`,
	}, 2) {
		expect(t, pair[0], show(load("p.j2", "+++\nfiles = ['a/*']\n+++\n"+pair[0], others).render(nil)), pair[1])
	}
}

func TestErrorsHoldNoSensitiveValue(t *testing.T) {
	const secret = "hunter2"
	for _, template := range []string{
		"key | int", "key | upper | float", "role(key)", "file(key)", "image(key)", "{}[key]", "lookup('broken', key)",
		"lookup(key)", "[1] | map(key)", "[1] | select(key)", "key | fromjson", "('%(' ~ key ~ ')s') | format(1)", "key > 1",
		"resource(key, text='')", "resource('a:b', key, 't')", "range(key)", "fence(**{key: 1})", "('{' ~ key ~ '}').format()",
		"{key: 1}.hunter", "now().strftime('%' ~ key)", "key()", "1 }}{% include key %}{{ 1",
	} {
		failure := load("p.j2", declared+"{{ "+template+" }}", nil).render(values{"key": secret}).Failure
		if failure == nil || failure.Line != 4 || strings.Contains(strings.ToLower(failure.Message+failure.Stack), "unter2") {
			t.Errorf("%s: got %+v, want a failure on line 4 without the value", template, failure)
		}
	}
}
