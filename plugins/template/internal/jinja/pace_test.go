package jinja

import (
	"strings"
	"testing"

	minijinja "github.com/mitsuhiko/minijinja/minijinja-go/v2"
	"github.com/mitsuhiko/minijinja/minijinja-go/v2/syntax"
)

// ReferenceEnvironment returns the library's own environment, set up like this package.
func ReferenceEnvironment() *minijinja.Environment {
	env := minijinja.NewEnvironment()
	env.SetWhitespace(syntax.WhitespaceConfig{TrimBlocks: true, LstripBlocks: true})
	env.SetAutoEscapeFunc(func(string) minijinja.AutoEscape { return minijinja.AutoEscapeNone })
	return env
}

func FuzzPaceChangesNoOutput(f *testing.F) {
	for _, seed := range []string{
		"a\n  {% if 1 %}\n b \n  {% else %}\nc{% endif %}\n",
		" {{- '}} {{' -}} \n {%+ if {'a': {'b': '%}'}} +%}\n {%- endif %} {{+ 1 }}",
		"  {% raw %} {{ a }} {% b %}\n {%- endraw %}\n{# {{ #}\n  {{ \"\\\"\" }}\n",
		"a{%f 1 %}\n b \n  \xc4{% %if 1%}ic{k",
		"a\n  {# b #}\n {#- c -#} d {#+ e +#}\n{##} ",
		"{% set a %}1{% endset %}{% set b = a %}{% set c | trim %} {{ b }}{% endset %}{% for i in c %}{{ i }}{% else %}{% endfor %}",
		"x {% with %}{% endwith %} {% with %}\n{% endwith %}",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, piece string) {
		if piece == "" || len(piece) > 200 || strings.Contains(piece, "*") || strings.Contains(piece, "(") {
			return
		}
		text := strings.Repeat(piece, 2*paceTags*pacesInPart)
		original, err := ReferenceEnvironment().TemplateFromString(text)
		p := pace(text, 1)
		changed, pacedErr := ReferenceEnvironment().TemplateFromString(p.text)
		if (err == nil) != (pacedErr == nil) {
			t.Fatalf("parsing gave %v, and once paced %v", err, pacedErr)
		} else if err != nil {
			return
		}
		want, _ := original.Render(nil)
		if got, _ := changed.Render(nil); got != want {
			t.Fatal("the output differs")
		}
		from := 0
		for _, end := range append(p.cuts, len(p.text)) {
			if _, err := parse(p.text[from:end]); err != nil {
				t.Fatalf("the part %q does not parse alone: %v", p.text[from:end], err)
			}
			from = end
		}
		for _, end := range p.ends {
			if !strings.HasPrefix(text[p.original(end):], p.text[end:end+2]) {
				t.Fatalf("the offset %d does not map back", end)
			}
		}
	})
}

func TestPaceKeepsEveryKindOfTagNear(t *testing.T) {
	for _, piece := range []string{"{{ a }} text\n", "{% do a() %} text\n"} {
		text := pace(strings.Repeat(piece, 5000), paceBytes).text
		for _, opening := range []string{"{{", "{%", "{#"} {
			for gap := range strings.SplitSeq(text, opening) {
				if len(gap) > 2*paceBytes {
					t.Fatalf("%q: %d bytes without %s", piece, len(gap), opening)
				}
			}
		}
	}
}

func TestListedNamesExist(t *testing.T) {
	for name := range strings.FieldsSeq(filterNames) {
		if filterNamed(name) == nil {
			t.Errorf("no filter %s", name)
		}
	}
	for name := range strings.FieldsSeq(testNames) {
		if testNamed(name) == nil {
			t.Errorf("no test %s", name)
		}
	}
}
