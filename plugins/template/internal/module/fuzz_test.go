package module_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/promptcell/promptcell/sdk/wire"
)

// exercise loads and renders a file, and checks what must hold for any file at all.
func exercise(t *testing.T, name, text, value string) wire.Reply {
	if !utf8.ValidString(text) || !utf8.ValidString(value) || strings.Contains(text, "\r") {
		t.Skip("the host passes only clean text")
	}
	p := load(name, text, files{"_p.j2": "{% macro m(a) %} {{ a }} {% endmacro %}{% block b %} p {% endblock %}"})
	arguments := values{}
	if p.loaded.Failure == nil && p.loaded.Catalog != `{"prompts":[]}` {
		if d := p.description(t); len(d.Arguments) > 0 {
			arguments[d.Arguments[0].Name] = value
		}
	}
	reply := p.render(arguments)
	if f := reply.Failure; f != nil && (f.Kind == wire.Panicked || strings.Contains(f.Message, "cannot be evaluated") ||
		(f.File == name && f.Line > strings.Count(text, "\n")+1)) {
		t.Fatal(show(reply))
	}
	if err := reply.Check(); err != nil {
		t.Fatal(err)
	}
	return reply
}

func FuzzHeader(f *testing.F) {
	f.Add(declared + "{{ x }}")
	f.Add("+++\nversion = 1.0\nicons = ['data:,']\n[_meta.a]\nb.c = [1, {d = 2e3}]\n[[arguments]]\nname = \"a\"\ntype = 'number'\nmin = 1\nenum = [1, 2]\n+++")
	f.Add("---\n_meta: &m {a: [1, ~, !!float 2]}\nfiles: ['_*']\narguments:\n  - name: a\n    pattern: a+\n    default: aa\n---\n")
	f.Fuzz(func(t *testing.T, text string) {
		if !strings.Contains(text, "{%") {
			exercise(t, "p.j2", text, "1")
		}
	})
}

func FuzzImported(f *testing.F) {
	f.Add("---\nname: 'a'\ndescription: >\n  b\nargument-hint: [c]\n---\n# T\n$ARGUMENTS[1] !`x` @a.b\n```\n${input:a:b} #file:c", "v w")
	f.Add("description = 'a'\nprompt = \"\"\"\n{{args}} !{x} @{y} \\u200b\"\"\"\n[t]\nk = [1]", "v")
	f.Add("👩‍💻 \u202e 1\ufe0f\u20e3", "")
	f.Fuzz(func(t *testing.T, text, value string) {
		exercise(t, "a.toml", text, value)
		exercise(t, "a.prompt.md", text, value)
		reply := exercise(t, "a.md", text, "")
		if want := strings.TrimSpace(text); !strings.Contains(text, "$ARGUMENTS") && !strings.HasPrefix(want, "---") && show(reply) != want {
			t.Fatalf("got %q, want %q", show(reply), want)
		}
	})
}

func FuzzTemplate(f *testing.F) {
	for _, seed := range []string{
		"{% from '_p.j2' import m %}{{ m(x) | upper | indent(2) ~ x[1:-1:2] }}{{ role('assistant') }}{{ fence(x, x) }}",
		"{% extends '_p.j2' %}{% block b %}{{ super() }}{% filter trim %} {{ now().strftime('%-d %Y') }}{% endfilter %}{% endblock %}",
		"{% for k, v in {'a': 1}.items() if v %}{{ '{} {k:.1f}'.format(k, k=v) }}{{ loop.cycle(1, 2) }}{% else %}{% endfor %}",
		"{{ (x | fromjson) | tojson(2) }}{{ x.rsplit(',', 1) | map('truncate', 5) | batch(2) | sort | join }}{{ x | wordwrap(3) | center(9) }}",
		"{% set ns = namespace(a=1) %}{% set ns.a = ns.a // 2 % 3 - f | default(1.5) | round(1) %}{{ 1 < ns.a is odd }}{{ '%5s' % x }}",
		"{% macro w() %}{{ caller(1) }}{% endmacro %}{% call(a) w() %}{{ resource('a:b', text=x) }}{% endcall %}{{ range(3) | select('in', [1]) | slice(2) }}",
	} {
		f.Add(seed, `{"a": [1, "é"]}`)
	}
	// Outside the sandbox nothing stops a template that is merely expensive.
	expensive := regexp.MustCompile(`\d{3}|\de|0x|_\d|\*\*|recursive|self`)
	f.Fuzz(func(t *testing.T, body, value string) {
		if len(body) < 400 && !expensive.MatchString(body+value) && strings.Count(body, "for ") < 3 && strings.Count(body, "*") < 3 {
			exercise(t, "p.j2", declared+body, value)
		}
	})
}
