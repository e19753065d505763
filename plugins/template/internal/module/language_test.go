package module_test

import (
	"slices"
	"strings"
	"testing"
)

func TestAbsentArguments(t *testing.T) {
	expectRenders(t, values{"gone": ""}, nil,
		"[{{ gone }}{{ f }}{{ b }}]", "[]",
		"{{ 'y' if gone else 'n' }}{{ 'y' if not gone }}{{ gone or 'o' }}", "nyo",
		"{{ gone | default('d') }} {{ gone is defined }} {{ gone == '' }}", "d False False",
		"[{{ gone | upper }}{{ gone.strip() }}{{ gone[:3] }}{{ gone | truncate(9) }}{{ gone ~ '' }}{{ gone | int }}{{ gone | join }}]", "[]",
		"{{ gone | trim | default('d') }}{{ gone.lower() | default('d') }}{{ gone | int(4) }}", "dd4",
		"{{ gone | length }}{% for i in gone %}x{% else %}-{% endfor %}{% for i in gone.split(',') %}x{% endfor %}", "0-",
		"{{ 'a' in gone }} {{ gone in 'abc' }} {{ gone in ['a'] }} {{ gone.startswith('a') }}", "False False False False",
		"{{ f and f > 1 }}.", ".",
	)
	for _, expression := range []string{
		"f > 1", "1 <= f", "0 < f < 2", "f < gone", "gone > 'a'", "f + 1", "1 - f", "f * 2", "'a' * f", "f / 2", "f // 2", "f % 2", "2 ** f", "-f",
		"'a' + gone", "f is gt(1)", "f is odd", "f | abs", "f | round", "[f, 1] | max", "[f, 1] | sum", "range(f)", "f | int > 0", "[f] < [1]",
		"[1] | select('lt', f)", "[f, 1] | sort",
	} {
		failure := load("p.j2", declared+"\n{{ "+expression+" }}", nil).render(nil).Failure
		if failure == nil || failure.Line != 5 || !strings.Contains(failure.Message, "absent") {
			t.Errorf("%s: got %+v, want an error about the absent value on line 5", expression, failure)
		}
	}
}

func TestUndeclaredVariables(t *testing.T) {
	for _, use := range []string{
		"{{ gnoe }}", "{% if gnoe %}{% endif %}", "{{ gnoe ~ 'a' }}", "{{ gnoe == 1 }}", "{{ gnoe | length }}", "{{ [gnoe] }}",
		"{% set y = gnoe %}", "{% for i in gnoe %}{% endfor %}", "{{ fence(gnoe) }}", "{{ gnoe or 1 }}", "{{ not gnoe }}",
		"{{ gnoe.a }}", "{{ gnoe.strip() }}", "{{ gone | default(gnoe) }}", "{{ gnoe is none }}", "{{ (gnoe ~ 'a') | default('') }}",
		"{% macro m() %}{{ gnoe }}{% endmacro %}{{ m() }}", "{{ (gone or gnoe) | default('') }}",
	} {
		reply := load("p.j2", declared+"a\n"+use+"\nb", nil).render(nil)
		expect(t, use, show(reply), `! p.j2:5: undeclared variable "gnoe" (did you mean "gone"?)`)
		if reply.Failure != nil && reply.Failure.Excerpt != use {
			t.Errorf("%s: the excerpt is %q", use, reply.Failure.Excerpt)
		}
	}
	expectRenders(t, nil, files{"_p.j2": "\n{{ other }}", "_base.j2": "\n\n{{ other }}"},
		"{% if false %}{{ other }}{% endif %}{{ true or other }}", "True",
		"{{ other is defined }} {{ other.a.b | default('d') }}", "False d",
		"{% include '_p.j2' %}", `! _p.j2:2: undeclared variable "other"`,
		"{% extends '_base.j2' %}", `! _base.j2:3: undeclared variable "other"`,
		"{% for i in [1] %}{% set y = 1 %}{% endfor %}{{ y }}", `! p.j2:4: undeclared variable "y"`,
		"{{ {'name': 1}.nmae }}", `! p.j2:4: a map has no attribute or item "nmae" (did you mean "name"?)`,
		"{{ 'n' if not config.tone }}{{ config.tone or 'o' }}{{ config.tone == 'a' }}", "noFalse",
	)
}

func TestTypedArguments(t *testing.T) {
	expectRenders(t, values{"x": "7", "n": "007", "f": "2.50", "b": "FALSE"}, nil,
		"{{ n + 1 }} {{ f * 2 }} {{ 'y' if b else 'n' }} {{ x * 2 }} {{ arguments['n'] }}", "8 5.0 n 77 7",
		"{{ x > 3 }}", "! p.j2:4: cannot compare a string with a number; declare the argument's type",
		"{{ x + 1 }}", "! p.j2:4: cannot apply + to a string and a number",
	)
	expectRenders(t, values{"f": "2", "n": "9007199254740993"}, nil, "{{ f }} {{ n + 2 }} {{ n == n - 1 }}", "2 9007199254740995 False")
}

func TestExpressions(t *testing.T) {
	expectValues(t,
		"1 + 2 * 3 - 4", "3", "7 / 2", "3.5", "-7 // 2", "-4", "-7 % 3", "2", "7.5 % 2", "1.5", "2 ** 10", "1024", "2 ** -1", "0.5",
		"1234567.5", "1234567.5", "7.0 // 2", "3.0", "1 ** 999999999999", "1", "'ab' * 2", "abab", "2 * [1] + [2]", "[1, 1, 2]",
		"1 < 2 <= 2 != 3 > 1 >= 1 == 1", "True", "1 in [1] not in [2]", "True", "3 in range(5)", "True", "'a' not in {'a': 1}", "False",
		"(1 < 1, 1 <= 1, 2 > 1, 1 >= 2, 1 != 1, 'a' < 'b', [1, 2] < [1, 3])", "[False, True, True, False, False, True, True]",
		"0 and 1", "0", "none", "None", "'héllo'[1]", "é", "'héllo'[-1]", "o", "'héllo'[1:-1]", "éll", "'héllo'[::-2]", "olh",
		"'abc'[-9:9]", "abc", "'abc'[2:1] ~ '.'", ".", "[1, 2, 3][1:]", "[2, 3]", "[1, 2, 3][::-1]", "[3, 2, 1]", "[1, 2].1", "2",
		"{'b': 1, 'a': 2, 3: 4}", `{"b": 1, "a": 2, 3: 4}`, "{1: 'a'}[1]", "a", "'%s=%03d' % ('a', 7)", "a=007",
		"range(*[5, 0, -2])", "[5, 3, 1]", "dict([['a', 1]], **{'b': 2})", `{"a": 1, "b": 2}`,
		"1 // 0", "! p.j2:4: division by zero", "1.5 / 0", "! p.j2:4: division by zero",
		"9223372036854775807 + 1", "! p.j2:4: the result does not fit", "2 ** 63", "! p.j2:4: the result does not fit",
		"99999999999999999999", "! p.j2:4: the integer does not fit", `'\xff'`, "! p.j2:4: the string's escapes",
		"'abc'[-4]", "! p.j2:4: a string has no attribute", "'abc'[3]", "! p.j2:4: a string has no attribute",
		"range(10 ** 9)", "! p.j2:4: range() would have more than 100000 items", "'a' * 10 ** 12", "! p.j2:4: the text is larger",
		"[1] * 10 ** 9", "! p.j2:4: the list would have", "rol('user')", `! p.j2:4: unknown function "rol" (did you mean "role"?)`,
	)
}

func expectValues(t *testing.T, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		expectRenders(t, nil, nil, "{{ "+pairs[i]+" }}", pairs[i+1])
	}
}

func TestMethods(t *testing.T) {
	expectValues(t,
		"' a '.strip() ~ '-a-'.lstrip('-') ~ '-a-'.rstrip('-')", "aa--a", "'a, b'.split(', ')", `["a", "b"]`,
		"' a  b c '.split(none, 1)", `["a", "b c "]`, "'a b'.split()", `["a", "b"]`, "'a.b.c'.split('.', maxsplit=1)", `["a", "b.c"]`,
		"'a.b.c'.rsplit('.', 1)", `["a.b", "c"]`, `'a\nb\n'.splitlines()`, `["a", "b"]`,
		"'aB'.upper() ~ 'aB'.lower() ~ 'a b'.title() ~ 'éB'.capitalize()", "ABabA BÉb", "'aa'.replace('a', 1, 1)", "1a",
		"('ab'.startswith(('x', 'a')), 'ab'.endswith('a'))", "[True, False]", "'ab'.removeprefix('a').removesuffix('x')", "b",
		"('éaa'.find('a'), 'éaa'.rfind('a'), 'a'.find('b'), 'aa'.count('a'))", "[1, 2, -1, 2]", "'-'.join([1, 'a'])", "1-a",
		"('1'.isdigit(), ''.isdigit(), 'é'.isalpha(), 'a1'.isalnum(), ' '.isspace(), 'a1'.islower(), 'a'.isupper())", "[True, False, True, True, True, True, False]",
		"'{} {k} {0} {{x}} {1:.1f}'.format('a', 1.26, k='b')", "a b a {x} 1.3", "'a'.center(4)", " a  ",
		"{'b': 1, 'a': 2}.items()", `[["b", 1], ["a", 2]]`, "{'b': 1}.keys() + {'b': 1}.values()", `["b", 1]`,
		"{'b': 1}.get('b') ~ {}.get('b', 2) ~ {}.get('b')", "12None", "{}.get('b') is none", "True", "{'items': 1}.items()", `[["items", 1]]`,
		"[1, 2, 2].index(2) ~ [1, 2, 2].count(2)", "12",
		"' a b  c '.rsplit(none, 1)", `[" a b", "c"]`, "'a::b:::c'.rsplit('::')", `["a", "b:", "c"]`, "'a=b=c'.partition('=') + 'a'.partition('=')", `["a", "=", "b=c", "a", "", ""]`,
		"'-5'.zfill(3) ~ 'é'.ljust(2, '.') ~ 'a'.rjust(2)", "-05é. a", `"it's a_b (c) x.y".title() ~ '|' ~ "it's a_b (c) x.y" | title`, "It's A_B (C) X.Y|It's A_b (C) X.y",
		"'a'.nope()", `! p.j2:4: a string has no method "nope"`,
	)
}

func TestFilters(t *testing.T) {
	const people = "[{'n': 'b', 'a': 2}, {'n': 'A', 'a': 1}, {'n': 'c', 'a': 2}]"
	expectValues(t,
		"'foo bar baz qux' | truncate(9)", "foo...", "'foo bar baz qux' | truncate(9, true)", "foo ba...", "'foo bar baz qux' | truncate(11)", "foo bar baz qux",
		"'ééééé' | truncate(3, end='…', leeway=0)", "éé…", `'a bb c\n\nlongword d' | wordwrap(4)`, "a bb\nc\n\nlongword\nd", "'a b' | wordcount", "2",
		`'a\n\nb' | indent(2)`, "a\n\n  b", `'a\n\nb' | indent('> ', first=true, blank=true)`, "> a\n> \n> b",
		"'<a>' | e", "&lt;a&gt;", "'<a>' | safe", "<a>", "'a b/c' | urlencode", "a%20b/c", "7 | string | length", "1", "'héy' | reverse", "yéh",
		"'%s: %.1f' | format('a', 2)", "a: 2.0", "'%(k)s' | format(k=1)", "1", "'%%i %02i' % 7 ~ '%(i)u' | format(i=8)", "%i 078", "'' | default('d', true)", "d", "'' | d('d') ~ '.'", ".",
		"' 42 ' | int + '1.5' | float", "43.5", "'x' | int(0)", "0", "2.7 | int", "2", "-2 | abs", "2", "1 | bool", "True",
		"(2.567 | round(2), 2.1 | round(method='ceil'), 2.9 | round(0, 'floor'), 1250 | round(-2), 3 | round)", "[2.57, 3.0, 2.0, 1300.0, 3]",
		`'{"b": [1, 2.5, null, true], "a": "é"}' | fromjson`, `{"b": [1, 2.5, None, True], "a": "é"}`, "{'a': [1]} | tojson", `{"a":[1]}`,
		people+" | sort(attribute='n') | map(attribute='n') | join(',')", "A,b,c", people+" | selectattr('a', 'eq', 2) | join('', 'n')", "bc",
		"[{'a': {'b': 1}}, {'a': {'b': 0}}, {}] | selectattr('a.b')", `[{"a": {"b": 1}}]`, people+" | rejectattr('a', '>', 1) | length", "1", "("+people+" | max(attribute='a')).n", "b", people+" | sum(attribute='a', start=1)", "6",
		people+" | groupby('a') | map(attribute='grouper') | list", "[1, 2]", "['a', 'A', 'b'] | unique", `["a", "b"]`, "[1, 3, 2] | sort(true)", "[3, 2, 1]",
		"[' a'] | map('trim') | map('indent', first=true) | first", "    a", "range(5) | select('odd') | reverse", "[3, 1]", "[0, 1] | reject | min", "0",
		"[] | select | sort | map('upper') | join ~ '.'", ".", "range(3) | batch(2, 0)", "[[0, 1], [2, 0]]", "range(3) | slice(2)", "[[0, 1], [2]]",
		"[1] | chain([2]) | zip('ab')", `[[1, "a"], [2, "b"]]`, "'ab' | last", "b", "[] | first | default('d')", "d", "{'b': 1, 'a': 2} | dictsort", `[["a", 2], ["b", 1]]`,
		"{'a': 1} | items | count", "1", "(['ab'] * 99) | map('random') | unique | sort", `["a", "b"]`, "[] | random is defined", "False", "{'a': 1} | attr('a')", "1", "[1] | pprint", "[\n    1,\n]",
		"'x' | int", `! p.j2:4: int() cannot convert "x"`, "'1e99' | int", "! p.j2:4: int() cannot convert", "'{' | fromjson", "! p.j2:4: fromjson() failed",
		"1 | sort", "! p.j2:4: a number has no items", "[1] | sort(revers=true)", `! p.j2:4: sort() has no parameter "revers" (did you mean "reverse"?)`,
		"'a' | uper", `! p.j2:4: unknown filter "uper" (did you mean "upper"?)`, "1 is od", `! p.j2:4: unknown test "od" (did you mean "odd"?)`,
	)
}

func TestTime(t *testing.T) {
	expectValues(t,
		"now()", "2025-03-09T14:05:06Z", "now()[:10] ~ now().date()", "2025-03-092025-03-09",
		"(now().year, now().month, now().day, now().hour, now().minute, now().second, now().weekday())", "[2025, 3, 9, 14, 5, 6, 6]",
		"now().strftime('%A %-d %B %Y, %I:%M %p (%a %b %e %y %j %V) %F %T %z %Z 100%%')", "Sunday 9 March 2025, 02:05 PM (Sun Mar  9 25 068 10) 2025-03-09 14:05:06 +0000 UTC 100%",
		"now().timestamp() ~ ' ' ~ now().isoformat()", "1741529106 2025-03-09T14:05:06Z", "now().split('T')[0]", "2025-03-09", "now().strftime('%')", "! p.j2:4: strftime() knows",
	)
}

func TestStatements(t *testing.T) {
	expectRenders(t, nil, nil,
		"a\n  {% if n == 1 %}\nb\n  {% elif n == 3 %}\nc\n  {% else %}\nd\n  {% endif %}\ne", "a\nc\ne",
		"{# c #}\n{% raw %}{{ x }}{% endraw %} {{- 1 -}} !", "{{ x }}1!",
		"{% for k, v in {'b': 1, 'a': 2}.items() %}{{ k }}{{ v }}{{ ',' if not loop.last }}{% endfor %}", "b1,a2",
		"{% for i in range(9) if i is odd %}{% if i == 3 %}{% continue %}{% elif i == 7 %}{% break %}{% endif %}{{ i }}/{{ loop.length }} {% endfor %}", "1/4 5/4",
		"{% for i in 'aab' %}{{ loop.cycle(0, 1) }}{{ loop.previtem }}{{ loop.nextitem }}{{ '!' if loop.changed(i) }}{{ loop.revindex0 }} {% endfor %}", "0a!2 1ab1 0a!0",
		"{% set ns = namespace(all=[]) %}{% for i in [1, 2] %}{% set ns.all = ns.all + [i] %}{% endfor %}{{ ns.all }}", "[1, 2]",
		"{% set a, c = [1, 2] %}{% with a = 3 %}{{ a }}{% endwith %}{{ a }}{{ c }}", "312",
		"{% filter trim | upper %} a {% endfilter %}{% set t | trim | title %} b {% endset %}{{ t }}.", "AB.",
		"{% macro m(a, c=a ~ '!') %}{{ a }}{{ c }}{% endmacro %}{{ m(1) }} {{ m(c=2, a=3) }} {{ m(4, gone) }}", "11! 32 44!",
		"{% macro each(all) %}{% for a in all %}{{ caller(a) }}{% endfor %}{% endmacro %}{% for i in [1] %}{% call(a) each('xy') %}{{ i }}{{ a }}{% endcall %}{% endfor %}", "1x1y",
		"{% set j = joiner() %}{% set c = cycler('a', 'b') %}{% for i in range(3) %}{{ j() }}{{ c.next() }}{% endfor %} {{ c.current }}", "a, b, a b",
		"{% autoescape false %}<{% endautoescape %}", "<",
		"{% autoescape true %}{% endautoescape %}", "! p.j2:4: autoescape is always off",
		"{% macro m() %}{% endmacro %}{% call m() %}lost{% endcall %}", "! p.j2:4: m() never calls caller()",
		"{% call range(1) %}lost{% endcall %}", "! p.j2:4: range() is not a macro",
		"{% set m = {} %}{% set m.a = 1 %}", "! p.j2:4: only the attributes of a namespace()",
		"{% for a, c in [[1]] %}{% endfor %}", "! p.j2:4: the value does not unpack",
		"\n{% for i in 3 %}{% endfor %}", "! p.j2:5: a number has no items",
		"a\n{% if %}", "! p.j2:5: syntax error", "a\n\n{{ 1 ? 2 }}", "! p.j2:6: syntax error: unexpected character",
		"{{ 1 +\n\n'a' }}", "! p.j2:4: cannot apply +",
	)
}

func TestInheritance(t *testing.T) {
	others := files{
		"_base.j2":   "[{% block outer %}o{% block inner %}i{% endblock %}{% endblock %}{{ extra | default('') }}]",
		"_middle.j2": "{% extends '_base.j2' %}{% from '_m.j2' import star as s %}{% block inner %}{{ s(super()) }}{% endblock %}",
		"_m.j2":      "{% macro star(a) %}*{{ a }}*{% endmacro %}{% set k = 5 %}dropped",
		"_need.j2":   "{% block b required %}{% endblock %}",
	}
	expectRenders(t, nil, others,
		"{% extends '_middle.j2' %}dropped{% block inner %}c{{ super() }}{% endblock %}", "[oc*i*]",
		"{% extends '_base.j2' %}{% if n %}{% set extra = 'e' %}{% endif %}", "[oie]",
		"{% if n %}{% extends '_base.j2' %}{% endif %}{% block outer %}c{% endblock %}", "[c]",
		"{% block inner %}mine{% endblock %}{% include '_base.j2' %}", "mine[oi]",
		"{% import '_m.j2' as m %}{{ m.star(m.k) }}", "*5*",
		"{% extends '_need.j2' %}", `! _need.j2:1: the block "b" is required`,
		"{% from '_m.j2' import strar %}", `! p.j2:4: the template has no macro or variable "strar" (did you mean "star"?)`,
		"{% block b %}{{ super() }}{% endblock %}", "! p.j2:4: super() needs to be in a block that replaces",
	)
}

func TestEndlessRecursionIsAnError(t *testing.T) {
	others := files{"_i.j2": "{% include '_i.j2' %}", "_e.j2": "{% extends '_e.j2' %}", "_m.j2": "{% import '_m.j2' as m %}"}
	expectRenders(t, nil, others,
		"{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", "! p.j2:4: recursion limit",
		"{% block b %}{{ self.b() }}{% endblock %}", "! p.j2:4: recursion limit",
		"{% for i in [1] recursive %}{{ loop([1]) }}{% endfor %}", "! p.j2:4: recursion limit",
		"{% include '_i.j2' %}", "! _i.j2:1: recursion limit",
		"{% extends '_e.j2' %}", "! _e.j2:1: recursion limit",
		"{% import '_m.j2' as m %}", "! _m.j2:1: recursion limit",
		"{% set ns = namespace() %}{% set ns.me = [ns] %}{{ ns.me }} {{ ns | tojson | length > 0 }}", "[<namespace>] True",
	)
}

func TestLinesInALongTemplate(t *testing.T) {
	long := strings.Repeat("{{ n }} and some text\n", 70_000)
	expectRenders(t, nil, nil, long, strings.Repeat("3 and some text\n", 70_000)[:70_000*16-1])
	expect(t, "the last line", show(load("p.j2", declared+long+"{{ other }}", nil).render(nil)), "! p.j2:70004: undeclared")
}

func TestALongTemplateActsAsOne(t *testing.T) {
	long := strings.Repeat("{% if n %}\n  {{ n }}\n  {% endif %}\n", 3000)
	text := strings.Repeat("  3\n", 3000)
	for pair := range slices.Chunk([]string{
		"{% set a = 1 %}{% macro m() %}{{ a }}{% endmacro %}<" + long + "{{ m() }}", "<" + text + "1",
		"{% for i in 'ab' %}{{ i }}" + long + "{% endfor %}" + long + ".", "a" + text + "b" + text + text + ".",
		"{% extends '_base.j2' %}" + long + "{% block b %}c{% endblock %}", "[c]",
		"{% block b %}{% endblock %}" + long + "{% block b %}{% endblock %}", "! p.j2:9004: syntax error: block 'b' defined twice",
		long + "{{ 1 + }}\n" + long, "! p.j2:9004: syntax error",
		long + "{% for i in x %}\n" + long, "! p.j2:9004: syntax error: this {% for %} has no {% endfor %}",
		long + "{% endif %}\n" + long, "! p.j2:9004: syntax error: this {% endif %} has nothing to close",
	}, 2) {
		p := load("p.j2", declared+pair[0], files{"_base.j2": "[{% block b %}{% endblock %}]"})
		expect(t, pair[0][:30], show(p.render(nil)), pair[1])
	}
}

func TestLoadWarnsOfVariablesThatNothingSets(t *testing.T) {
	p := load("p.j2", declared+`{% import '_p.j2' as p %}{% set a = 1 %}{% for i, j in [] %}{{ a ~ i ~ j ~ loop.index ~ p.m(x) }}{% endfor %}
{% if false %}{{ other }}{{ other }}{% endif %}
{{ style if style is defined }}{{ gnoe | default(config) }}`, files{"_p.j2": "{% macro m(v) %}{{ v ~ a }}\n{{ w2w }}{% endmacro %}"})
	expect(t, "warnings", p.warnings(), `p.j2:5: the variable "other" is not an argument and is never set; declare it under arguments in the header
p.j2:6: the variable "gnoe" is not an argument and is never set (did you mean "gone"?)
_p.j2:2: the variable "w2w" is not an argument and is never set; declare it under arguments in the header`)
}
