package module_test

import (
	"slices"
	"strings"
	"testing"
)

// The wanted values are Jinja2's, but for the quotes in a printed list.
func TestWhereTheLibraryWouldGoWrong(t *testing.T) {
	expectValues(t,
		"{10: 'a', 9: 'b'} | dictsort", `[[9, "b"], [10, "a"]]`, "{'b': 1, 'A': 2, 'C': 1} | dictsort | map('first') | join", "AbC",
		"{'b': 1, 'A': 2, 'C': 1} | dictsort(true) | map('first') | join", "ACb", "{'b': 1, 'A': 2, 'C': 1} | dictsort(by='value', reverse=true) | map('first') | join", "AbC",
		"{} | dictsort(by='size')", `! p.j2:4: dictsort() sorts by "key" or by "value"`,
		"[1, '1', 1.0, 'a', 'A'] | unique", `[1, "1", "a"]`, "['a', 'A'] | unique(true)", `["a", "A"]`,
		"[{'a': 1}, {'a': 1}, {'a': 2}] | unique(attribute='a') | length", "2", "[{'a': 1}] | unique(attribute='b')", "! p.j2:4: an item lacks the attribute",
		"{'b': 1, 'a': '&'} | urlencode", "b=1&a=%26", "[('b', 1), ('a', 2), ('b', 3)] | urlencode", "b=1&a=2&b=3",
		"('1' is lower, '' is upper, 'a 1' is lower, 'A 1' is upper)", "[False, False, True, True]",
		"(1e15 + 1, 1e16)", "[1000000000000001.0, 1e+16]", "'%.3d' % -5", "-005", "'ab'.center(5, '=')", "==ab=",
		"['b', 'a'] | sort(attribute=none) | join", "ab",
	)
}

func TestHabitsFromOtherLanguagesGetAdvice(t *testing.T) {
	for pair := range slices.Chunk([]string{
		"{% if x && n %}{% endif %}", `write "and" for &&`,
		"{% if x || n %}{% endif %}", `write "or" for ||`,
		"{% if !x %}{% endif %}", `write "not" for !`,
		"{{ x ? 1 : 2 }}", `write "a if test else b"`,
		"{% if x %}{% else if n %}{% endif %}", "write elif",
		"{% if x %}{% elsif n %}{% endif %}", "write elif",
		"{% if x: %}{% endif %}", "a tag has no colon",
		"{% if x = 1 %}{% endif %}", "compare with ==",
		"{% set n += 1 %}", "write x = x + 1",
		"{% for i in 1, 2 %}{% endfor %}", "put a list in [brackets]",
		"{% role 'user' %}", `write {{ role("assistant") }}`,
		"{{ .Name }}", "{% raw %}",
		"{{ len('a') }}", "value | length", "{{ str(1) }}", "value | string", "{{ sorted([]) }}", "value | sort", "{{ max([1]) }}", "value | max",
		"{{ enumerate([]) }}", "loop.index", "{{ [].length }}", "value | length", "{{ 'a'.trim() }}", "value | trim",
		"{{ 'a'.find('a', 1) }}", "find() was given too many arguments: it takes sub",
		"{{ '{:d}'.format(2.5) }}", "needs a whole number",
	}, 2) {
		if got := show(load("p.j2", declared+pair[0], nil).render(nil)); !strings.HasPrefix(got, "! p.j2:4: ") || !strings.Contains(got, pair[1]) {
			t.Errorf("%s\n got %q\nwant an error with %q", pair[0], got, pair[1])
		}
	}
	p := load("p.j2", "+++\narguments = [{name='due-date'}]\n+++\n{{ due-date }}", nil)
	expect(t, "a hyphen", show(p.render(nil)), `! p.j2:4: undeclared variable "due"; for due-date, write arguments["due-date"]`)
}
