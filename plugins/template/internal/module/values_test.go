package module_test

import (
	"strings"
	"testing"
)

func TestListsAndMapsChange(t *testing.T) {
	expectRenders(t, nil, nil,
		"{% set l = [] %}{% for i in [1, 2] %}{% set _ = l.append(i) %}{% do l.extend([0]) %}{% endfor %}{{ l }}", "[1, 0, 2, 0]",
		"{% set l = [3, 1] %}{{ l.insert(-1, 2) }}{{ l.pop() }}{{ l.pop(0) }}{{ l }}", "13[2]",
		"{% set l = 'b c a'.split() %}{% do l.remove('c') %}{% do l.sort() %}{{ l }}{% do l.reverse() %}{{ l }}{% do l.clear() %}{{ 'empty' if not l }}", `["a", "b"]["b", "a"]empty`,
		"{% macro add(to) %}{% do to.append(1) %}{% endmacro %}{% set l = [] %}{% set same = l %}{{ add(l) }}{{ same }}", "[1]",
		"{% set l = [1, 2] %}{% set copies = [l[:], l | list, l.copy(), l + []] %}{% do l.pop() %}{% do l.append(9) %}{% do copies[0].append(3) %}{{ copies }}{{ l }}",
		"[[1, 2, 3], [1, 2], [1, 2], [1, 2]][1, 9]",
		"{% set l = [1, 2] %}{% for i in l %}{% do l.append(i) %}{% endfor %}{{ l }}", "[1, 2, 1, 2]",
		"{% set m = {'a': 1} %}{% set c = m.copy() %}{% do m.update({'b': 2}, a=3) %}{% do m.setdefault('l', []).append(4) %}{{ m.pop('b') }}{{ m.pop('z', 0) }}{{ m }}{{ c }}",
		`20{"a": 3, "l": [4]}{"a": 1}`,
		"{% set m = {} %}{% for i in range(20) %}{% do m.update({i: i}) %}{% endfor %}{{ m.pop(3) }} {{ m[19] }} {{ 3 in m }} {{ m | length }}", "3 19 False 19",
		"{% do config.update(tone='dry') %}{{ config.tone }}", "dry",
		"{{ [].pop() }}", "! p.j2:4: pop() found no such item", "{{ {}.pop('a') }}", `! p.j2:4: pop() did not find the key "a"`,
	)
	p := load("p.j2", "{% set l = [] %}{% do l.append(1) %}{{ l }}", nil)
	expect(t, "two renders", show(p.render(nil))+show(p.render(nil)), "[1][1]")
}

func TestAListThatHoldsItself(t *testing.T) {
	const cycle, tooDeep = "{% set l = [] %}{% do l.append({'l': l}) %}", "! p.j2:4: the expression cannot be evaluated: lists and maps nest"
	expectRenders(t, nil, nil, cycle+"{{ l }}", `[{"l": [...]}]`, cycle+"{{ l == l }}", tooDeep, cycle+"{{ l | tojson }}", tooDeep,
		"{% set l = [] %}{% do l.append(l) %}{{ l < l }}", tooDeep)
}

// The wanted texts are Python's.
func TestFormats(t *testing.T) {
	expectValues(t,
		"'{:,} {:,.2f} {:_}'.format(1234567, -1234.567, 123)", "1,234,567 -1,234.57 123", "'{:.0%} {:.1%}'.format(0.5, 0.1234)", "50% 12.3%",
		"'|{:>3}|{:<3}|{:é^4}|{:3}|{:3}|{:3s}|'.format('a', 1, 'c', 'd', 5, 'f')", "|  a|1  |écéé|d  |  5|f  |",
		"'{:+05d} {:#x} {:X} {:b} {:.2e} {:.3} {:.2}'.format(7, 255, 255, 5, 12345.0, 3.14159, 'abc')", "+0007 0xff FF 101 1.23e+04 3.14 ab",
		"'|%3s|%-3s|%05.1f|%d|%s|%c|' % ('é', 'b', -2.26, 2.7, 1234567.5, 65)", "|  é|b  |-02.3|2|1234567.5|A|", "'%(a)s' % {'a': [1]}", "[1]",
		"[1234567.5]", "[1234567.5]", "'%d %d' % (1e20, -0.5)", "100000000000000000000 0",
		"'%s' % (1, 2)", "! p.j2:4: format() has 2 values for 1 fields", "'%s 5%' % 1", "! p.j2:4: format() has more fields",
		"'%d' % 'a'", "! p.j2:4: format() needs a number", "'{:q}'.format(1)", `! p.j2:4: format() cannot read the format "q"`,
		"'%99999999999999999999d' % 1", "! p.j2:4: the text is larger",
		`'a  b\n  c d e f' | wordwrap(5)`, "a  b\n  c d\ne f", "'a b' | wordwrap(1, false, '|')", "a|b",
	)
}

func TestAttributesOfItems(t *testing.T) {
	const rows = "[{'a': 1, 'b': 2}, {'a': 1, 'b': 1}, {'a': 0, 'b': 3, 'c': 4}]"
	expectValues(t,
		rows+" | sort(attribute='a,b') | join('', 'b')", "312", rows+" | sort(attribute='a', reverse=true) | join('', 'b')", "213",
		"[[1, 'b'], [2, 'a']] | sort(attribute=1) | map('first') | join", "21", rows+" | map(attribute='c') | select('defined') | join", "4",
		rows+" | map(attribute='x') | join", "! p.j2:4: an item lacks the attribute", rows+" | sort(attribute='x')", "! p.j2:4: sort() found an item that lacks",
		"[3, '1'] | sort", "! p.j2:4: cannot compare", "[{'a': [1]}] == [{'a': [1]}] != [{'b': [1]}]", "True",
	)
}

func TestFromJSON(t *testing.T) {
	expectRenders(t, values{"x": ` { "a\"\u00e9" : [ [], {}, -1.5e1, 9007199254740993,false,null ],"b":"\\" ,"b": "]" } `}, nil,
		"{{ x | fromjson }}", `{"a\"é": [[], {}, -15.0, 9007199254740993, False, None], "b": "]"}`,
		"{{ '12' | fromjson + 1 }} {{ 'true' | fromjson }}", "13 True", "{{ '1 2' | fromjson }}", "! p.j2:4: fromjson() failed")
}

func TestSyntaxErrorsPointAtWhatIsLeftOpen(t *testing.T) {
	const more = "\nmore\nmore\n"
	expectRenders(t, nil, nil,
		"{% if 1 %}\n{% set a = 1 %}{% for a in [] %}{% endfor %}"+more, "! p.j2:4: syntax error: this {% if %} has no {% endif %}",
		"{% for a in [] %}\n{%- if 1 %}\n{% endfor %}"+more, "! p.j2:5: syntax error: this {% if %} has no {% endif %} before the {% endfor %}",
		"{% set a | indent(width=1) %}"+more, "! p.j2:4: syntax error: this {% set %} has no {% endset %}",
		"\n{% endif %}"+more, "! p.j2:5: syntax error: this {% endif %} has nothing to close",
		"${#all[@]}"+more, "! p.j2:4: syntax error: {# starts a comment, which has no #}; to keep braces",
		"{{ 'a }}"+more, "! p.j2:4: syntax error: this {{ is not closed", "{{ x"+more, "! p.j2:4: syntax error: this {{ is not closed",
		"{% if x"+more, "! p.j2:4: syntax error: this {% is not closed", "{% raw %}"+more, "! p.j2:4: syntax error: this {% raw %} has no",
		"{% nope %}\n{% if 1 %}", "! p.j2:4: syntax error: unknown statement nope",
		`{{"a": 1}}`, "! p.j2:4: syntax error: unexpected `:`, expected end of variable block; to keep braces",
	)
}

func TestSyntaxErrorsPast65535Lines(t *testing.T) {
	for lines, want := range map[int]string{9: "10", 65_534: "65535", 65_535: "65536", 65_536: "65537", 140_000: "140001"} {
		for _, fault := range []string{"{% nope %}", "{{ ? }}"} {
			text := strings.Repeat("a\n", lines) + fault + strings.Repeat("\nb", 70_000)
			expect(t, fault, show(load("p.j2", text, nil).loaded), "! p.j2:"+want+": syntax error")
		}
	}
}

func TestHeadersInTheWrongPlace(t *testing.T) {
	expect(t, "TOML", show(load("p.j2", "---\ntitle = 'a'\n---\n", nil).loaded), "! p.j2:1: the header is TOML, which goes between +++")
	expect(t, "YAML", show(load("p.j2", "+++\ntitle: a\n+++\n", nil).loaded), "! p.j2:1: the header is YAML, which goes between ---")
	expect(t, "below a comment", load("p.j2", "{# a\n#}\n---\ntitle: a\n---\n", nil).warnings(),
		"p.j2:3: a header must come first, so this one is served as text; move the comment below it")
	expect(t, "a comment is no description", load("p.md", "<!-- a\nb -->\n# Title\n", nil).description(t).Description, "Title")
}

func TestValuesOutliveTheCallsThatMadeThem(t *testing.T) {
	const churn = "{% macro other(a) %}{% for i in [a | trim('z')] %}{% endfor %}{% endmacro %}{{ other('no') }}"
	expectRenders(t, nil, nil,
		"{% set all = [] %}{% macro make(a) %}{% for i in [1] %}{% macro m() %}{{ a }}{% endmacro %}{% do all.append(m) %}{% endfor %}{% endmacro %}"+
			"{{ make(1) }}{{ make(2) }}"+churn+"{% for m in all %}{{ m() }}{% endfor %}", "12",
		"{% set all = [] %}{% macro save() %}{% do all.append(caller) %}{% endmacro %}{% macro make(a) %}{% call save() %}{{ a }}{% endcall %}{% endmacro %}"+
			"{{ make(1) }}{{ make(2) }}"+churn+"{% for m in all %}{{ m() }}{% endfor %}", "12",
		"{% set all = [] %}{% macro make(a) %}{% for i in [1] recursive %}{{ a }}{% do all.append(loop) %}{% endfor %}{% endmacro %}"+
			"{{ make(7) }}"+churn+"{{ all[0]([1]) }}", "77",
		"{% set c = cycler('a', 'b') %}"+churn+"{{ c.next() }}{{ c.next() }}", "ab",
		"{% macro m(a, b=1, c=2, d=3, e=range(1, 3) | join) %}{{ a }}{{ b }}{{ c }}{{ d }}{{ e }}{% endmacro %}{{ m(m(0), d=m(9, 8, 7, 6, 5)) }}", "012312129876512",
	)
}

func TestAdviceOnPathsThatGiveTheName(t *testing.T) {
	const advice = `: the path has characters that a name cannot hold, so it gives the name "p"; rename it in snake_case or kebab-case`
	expect(t, "Markdown", load("a b/c.md", "text", nil).warnings(), "a b/c.md:0"+advice)
	expect(t, "a template", load("a b.j2", "text", nil).warnings(), "a b.j2:0"+advice)
	expect(t, "a named template", load("a b.j2", "+++\nname = 'p'\n+++\ntext", nil).warnings(), "")
	expect(t, "no prompt", load("a b.toml", "key = 1", nil).warnings(), "")
}

func TestEveryHalfTypedTemplateLoadsOrHasASyntaxError(t *testing.T) {
	const whole = "é{# c #}{%- if {'a': \"\\\"\"} +%}\n{% raw %}{{{% endraw %}{% set a %}{{ [1][0] }}{% endset %}{% endif %}"
	for end := range whole {
		if got := show(load("p.j2", whole[:end], nil).loaded); got != "" && !strings.Contains(got, ": syntax error: ") {
			t.Errorf("%q: %s", whole[:end], got)
		}
	}
}
