package module_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestPlaceholders(t *testing.T) {
	const untouched = "$1 $0.25 {{ x }} ${{ y }} {% raw %} {{args}} !`date` !{date} @a.txt ${input:x} $arguments"
	for c := range slices.Chunk([]string{
		"a.md", "Do $ARGUMENTS, then $ARGUMENTS.", "x", "Do x, then x.",
		"a.md", "\n  Do $ARGUMENTS \n", "", "Do",
		"a.md", " $ARGUMENTS\n", " x\n", " x\n",
		"a.md", "$ARGUMENTS $ARGUMENTS[1]", "$ARGUMENTS[1] {{args}}", "$ARGUMENTS[1] {{args}} {{args}}",
		"a.md", "$ARGUMENTS[1]/$ARGUMENTS[0]/$ARGUMENTS[2]/$ARGUMENTS[99999999999999999999].", " a\n b ", "b/a//.",
		"a.md", "$ARGUMENTS[] $ARGUMENTS[x] $ARGUMENTS[-1] $ARGUMENTS[1", "v", "v[] v[x] v[-1] v[1",
		"a.md", untouched + "\n", "x", untouched + "\n\nx",
		"a.md", untouched + "\n", "", untouched,
		"a.md", "", "x", "x",
		"s/SKILL.md", "---\nname: s\n---\nDo $ARGUMENTS[0]", "x y", "Do x",
		"a.toml", `prompt = "Do {{args}}[0] $ARGUMENTS {{ args }}\r\n."`, "{{args}}", "Do {{args}}[0] $ARGUMENTS {{ args }}\n.",
		"a.toml", "prompt = '''\nDo.\n'''\n[other]\nkey = 1", "x", "Do.\n\nx",
		"a.prompt.md", "Do ${file}.", "x", "Do ${file}.\n\nx",
	}, 4) {
		expect(t, c[1], show(load(c[0], c[1], nil).render(values{"input": c[2]})), c[3])
	}
}

func TestVSCodeInputs(t *testing.T) {
	p := load("a.prompt.md", "${input:b} ${input:a:Say: what} ${input:b:Later} ${input:c|d} ${input:} ${input:e\n} $ARGUMENTS ${input:f", nil)
	var arguments []string
	for _, a := range p.description(t).Arguments {
		arguments = append(arguments, fmt.Sprint(a.Name, "/", a.Description, "/", a.Required))
	}
	expect(t, "arguments", strings.Join(arguments, ","), "b/Later/true,a/Say: what/true")
	expect(t, "render", show(p.render(values{"a": "${input:b}", "b": "2"})), "2 ${input:b} 2 ${input:c|d} ${input:} ${input:e\n} $ARGUMENTS ${input:f")
	expect(t, "a missing one", show(p.render(values{"b": "2"})), `! rejected: missing required argument "a"`)
}

func TestMarkdownHeaders(t *testing.T) {
	for pair := range slices.Chunk([]string{
		"description: plain", "plain",
		"description: Calendar: book a room", "Calendar: book a room",
		"argument-hint: [a] [b] | --c\ndescription: 'it''s'", "it's",
		"tools: *\ndescription: \"a\\tb\" # note\nmodel: {x", "a\tb",
		"bad: : :\ndescription: >-\n  two\n\n  parts\nnext: 1", "two\nparts",
		"description: one: two\n  three\nuser: more", "one: two three",
		"description: \"a \"quoted\" word\"", `a "quoted" word`,
		"description: \"Fast\" or slow", `"Fast" or slow`,
		"description: [draft] Fix it", "[draft] Fix it",
		"description: *Bold* claim", "*Bold* claim",
		"description: `code` and C# too", "`code` and C# too",
		"description:tight", "tight",
		"# comment\n\"description\" : 7", "7",
		"base: &b shared\ndescription: *b", "shared",
		"metadata:\n  description: nested", "Body",
		"  description: indented\n  name: n", "indented",
		"{description: flow}", "flow",
		"description:", "Body",
		"description: null", "Body",
		"description: !important thing", "!important thing",
		"hint: [a] [b]\ndescription: Fix issue #12", "Fix issue #12",
		"", "Body",
	}, 2) {
		p := load("a.md", "---\n"+pair[0]+"\n---\n\n## Body\n", nil)
		expect(t, pair[0], p.description(t).Description, pair[1])
		expect(t, pair[0], show(p.render(nil)), "## Body")
	}
	d := load("a.md", "---\nname: Nice name\nargument-hint: [topic]\ntags: [a, a]\narguments: x\n---\nb", nil).description(t)
	expect(t, "the other keys", fmt.Sprint(d.Name, "/", d.Title, "/", d.Arguments[0].Description, d.Tags), "p/Nice name/[topic][]")
}

func TestRulesInADocumentAreNotAHeader(t *testing.T) {
	for _, text := range []string{
		"---\nSome prose: here.\n---\nMore", "---\n# Title\n---\nMore", "---\nkey: unclosed", "a\n---\nkey: v\n---", "+++\na = 1\n+++\nb",
		"---\nhttps://example.com\n---",
	} {
		expect(t, text, show(load("a.md", text, nil).render(nil)), text)
	}
}

func TestTOMLFiles(t *testing.T) {
	for _, text := range []string{"theme = 'dark'", "", "[prompt]\nstyle = 1", "[tool]\nprompt = 'a'", "prompt.color = 1", "# prompt = 'a'"} {
		p := load("a.toml", text, nil)
		expect(t, text, p.loaded.Catalog+p.warnings()+show(p.loaded), `{"prompts":[]}`)
	}
	if p := load("a.toml", "a = 1\nb = ", nil); p.loaded.Catalog != `{"prompts":[]}` || !strings.HasPrefix(p.warnings(), "a.toml:2: passed over") {
		t.Errorf("broken settings: %+v", p.loaded)
	}
	expect(t, "a broken command", show(load("a.toml", "description = oops\nprompt = 'a'", nil).loaded), "! a.toml:1: not valid TOML")
	expect(t, "a list", show(load("a.toml", "\nprompt = ['a']", nil).loaded), "! a.toml:2: prompt must be a string")
	expect(t, "a derived description", load("a.toml", "prompt = '''\n\n# Fix\nit'''", nil).description(t).Description, "Fix")
}

func TestATemplateHeaderInMarkdownGetsAWarning(t *testing.T) {
	const text = "+++\ntitle = 'a'\n+++\n{{ a }}"
	p := load("a.md", text, nil)
	expect(t, "text", show(p.render(nil)), text)
	expect(t, "warnings", p.warnings(), "a.md:1: a +++ header is served as text; if this is a template, end its name in .md.j2")
}

func TestWarningsSayWhereAFileExpectedMore(t *testing.T) {
	for c := range slices.Chunk([]string{
		"a.md", "---\na: b\n---\n\nOn: !`git status`\nSee @src/a.go, then\n@$ARGUMENTS", `5 "!` + "`git status`" + `" command;6 "@src/a.go" file;7 "@$ARGUMENTS" file;`,
		"a.md", "Ask @ann or a@example.com. Done!`x` and `@scope/pkg`\n```py\n@app.route\n```\n@b.txt", `5 "@b.txt" file;`,
		"a.toml", "description = 'd'\nprompt = '''\na\n!{git diff}\n@{docs/a.md}'''", `4 !{…} command;5 "@{docs/a.md}" file;`,
		"a.prompt.md", "Use #file:a.go now\n${selection}\n${input:a} ${input:b|c}", `1 "#file:a.go" file;2 ${selection} value;3 "${input:b|c}" ${input:name};`,
	}, 3) {
		got := ""
		for _, w := range load(c[0], c[1], nil).loaded.Warnings {
			what, rest, _ := strings.Cut(strings.Replace(w.Message, " is not ", " expects a ", 1), " expects a ")
			got += fmt.Sprintf("%d %s %s;", w.Line, what, strings.Fields(rest)[0])
		}
		expect(t, c[1], got, c[2])
	}
}
