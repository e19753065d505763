package module_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/promptcell/promptcell/sdk/wire"
)

func TestBothHeadersGiveTheSameCatalog(t *testing.T) {
	const want = `{"prompts":[{"name":"trip","title":"Trip","description":"Two\nlines","version":"1.10",` +
		`"icons":[{"src":"https://example.com/i.png","mimeType":"image/png","sizes":["48x48"],"theme":"dark"}],"tags":["a","2"],` +
		`"deprecated":true,"authors":["Docs team"],"source":"wiki","purpose":"Plans","scope":"travel",` +
		`"_meta":{"example.com/k":{"big":9007199254740993,"day":"2025-01-02","list":[1.5,true,"s"]}},` +
		`"arguments":[{"name":"days","title":"Days","description":"How long","required":true,"default":"7","enum":["1","7"],` +
		`"type":"integer","min":1,"max":1000},{"name":"key","suggestions":["k"],"pattern":"\\w+","max_length":9,"sensitive":true}]}]}`
	for _, text := range []string{`+++
name = "trip"
title = "Trip"
description = """
Two
lines"""
version = 1.10 # as written
tags = ["a", 2]
deprecated = true
authors = "Docs team"
source = "wiki"
purpose = "Plans"
scope = "travel"
icons = [{ src = "https://example.com/i.png", mimeType = "image/png", sizes = ["48x48"], theme = "dark" }]
[_meta."example.com/k"]
big = 9007199254740993
day = 2025-01-02
list = [1.5, true, "s"]
[[arguments]]
name = "days"
title = "Days"
description = "How long"
required = true
default = 7
enum = [1, 7]
type = "integer"
min = 1
max = 1_000
[[arguments]]
name = "key"
suggestions = ["k"]
pattern = '\w+'
max_length = 9
sensitive = true
+++`, "\n--- \n" + `name: trip
title: Trip
description: |-
  Two
  lines
version: 1.10
tags: [a, 2]
deprecated: yes
authors: [Docs team]
source: wiki
purpose: Plans
scope: travel
files:
icons:
  - {src: "https://example.com/i.png", mimeType: image/png, sizes: [48x48], theme: dark}
_meta:
  example.com/k: {big: 9007199254740993, day: 2025-01-02, list: [1.5, true, s]}
arguments:
  - {name: days, title: Days, description: How long, required: true, default: 7, enum: [1, 7], type: integer, min: 1, max: 1000}
  - name: key
    suggestions: [k]
    pattern: \w+
    max_length: 9
    sensitive: true
---
`} {
		p := load("p.j2", text, nil)
		expect(t, show(p.loaded), p.loaded.Catalog, want)
	}
}

func TestHeaderFaultsHaveTheirLine(t *testing.T) {
	bomb := "---\n_meta:\n  a: &a [x,x,x,x,x,x,x,x,x]\n"
	for c := 'b'; c < 'm'; c++ {
		bomb += "  " + string(c) + ": &" + string(c) + " [" + strings.Repeat("*"+string(c-1)+",", 9) + "]\n"
	}
	for pair := range slices.Chunk([]string{
		"+++\ntitle = 'a'\ndescripton = 'b'\n+++", `3: unknown key "descripton" in the header (did you mean "description"?)`,
		"---\narguments:\n  - name: a\n    requird: true\n---", `4: unknown key "requird" in an argument (did you mean "required"?)`,
		"+++\n[[arguments]]\nname = 'a'\ntags = []\n+++", `4: unknown key "tags" in an argument; a key of the prompt goes above`,
		"+++\n[[arguments]]\nname = 'a'\n[[arguments]]\nname = 'b'\nmax = 1\n+++", `4: argument "b": min and max need the type`,
		"+++\n[[arguments]]\nname = 'a'\npattern = '('\n+++", `2: argument "a": the pattern is not valid`,
		"+++\n[[arguments]]\ntitle = 'a'\n+++", "2: an argument has no name",
		"+++\n[arguments]\nname = 'a'\n+++", "2: arguments must be a list",
		"---\narguments: [a]\n---", "2: an argument needs keys",
		"+++\narguments = [{name='a'}, {name='a'}]\n+++", `2: argument "a" is declared twice`,
		"+++\narguments = [{name='a', enum=[]}]\n+++", "2: enum is empty",
		"+++\narguments = [{name='a', max_length=0}]\n+++", "2: max_length must be a whole number",
		"+++\narguments = [{name='a', required='maybe'}]\n+++", "2: required must be true or false",
		"+++\narguments = [{name='a', enum=['b'], lookup='c'}]\n+++", "2: an argument can complete from a lookup",
		"+++\n\nname = 'a b'\n+++", `3: the name "a b" must be`,
		"+++\n\ntags = ['a', 'a']\n+++", `3: the tag "a" is repeated`,
		"---\ntags: a, b\n---", "2: tags must be a list",
		"---\ndescription: [a]\n---", "2: description must be text",
		"+++\nicons = ['http://example.com/i.png']\n+++", "2: the icon",
		"+++\n_meta = {'promptcell/digest' = 'x'}\n+++", `2: the _meta key "promptcell/digest" has a reserved prefix`,
		"+++\n_meta = {a = nan}\n+++", "2: _meta holds a number that JSON cannot",
		"+++\ntitle = 'a'\ntitle = 'b'\n+++", `3: not valid TOML: the key "title" is set twice`,
		"+++\n[_meta]\n[_meta]\n+++", `3: not valid TOML: the key "_meta" is set twice`,
		"---\ntitle: a\ntitle: b\n---", "3: title is set twice",
		"+++\n\ntitle = a\n+++", "3: not valid TOML: unexpected character U+0061 'a' at start of value; put text in quotes",
		"+++\ntitle = \"\\d\"\n+++", "2: not valid TOML: invalid escape character U+0064 'd'; write text that has a backslash in single quotes",
		"---\ntitle: \"\\d\"\n---", "2: not valid YAML: found unknown escape character; write text that has a backslash in single quotes",
		"---\ntitle: a\ntags: [a, b\nversion: 1\n---", "3: not valid YAML: did not find expected ',' or ']'",
		"---\ntags: [a,\n  b]\narguments:\n  - name: a\n    title: b\n   required: true\nversion: 1\n---", "7: not valid YAML: did not find expected '-' indicator; check the indentation",
		"---\ntitle: a\nversion: 1\ndescription: {{ a }} b\ntags: []\n---", "4: not valid YAML: did not find expected key; put text that starts with { in quotes",
		"---\ntitle: a\ndescription: *new\nversion: 1\n---", "3: not valid YAML: unknown anchor 'new' referenced; put text that starts with * in quotes",
		"---\ntitle: \"a\nversion: 1\n---", "2: not valid YAML: found unexpected end of stream; a closing quote is missing",
		"---\narguments:\n\t- name: a\n---", "3: not valid YAML: found character that cannot start any token; indent with spaces",
		"---\ntitle: éé\nversion: 1\ndescription: a\x01\ntags: []\n---", "4: not valid YAML: control characters",
		"---\ntitle: a\nstray words\nversion: 1\n---", "3: not valid YAML: could not find expected ':'",
		"---\ntags: [a, b\nversion: 1\npurpose: |\n  c\n---", "2: not valid YAML: did not find expected ',' or ']'",
		"---\ntitle: \"a\nversion: 1\npurpose: \"b\"\n---", "2: not valid YAML: found unexpected end of stream; a closing quote",
		"---\ntitle: \"a\n  b\"\npurpose: \"c\n  \\d\"\n---", "5: not valid YAML: found unknown escape",
		"---\ntitle: \"C:\\Users\"\n---", "2: not valid YAML: did not find expected hexadecimal number; write text that has a backslash",
		"---\ntitle: !important news\n---", "2: title starts with !",
		"---\ntitle: a\ndescription: b: c\n---", "3: not valid YAML",
		"---\ntitle: é\ndescription:\u00a0b\nversion: 1\n---", "3: not valid YAML: unexpected U+00A0, which only looks like a space",
		"+++\ntitle =\u00a0'a'\n+++", "2: not valid TOML: unexpected U+00A0, which only looks like a space",
		"+++\ntitle = “a”\n+++", "2: not valid TOML: unexpected character U+201C '“'; use straight quotes",
		"+++\n+++\né\né {{\u00a01 }}", "4: syntax error: unexpected U+00A0, which only looks like a space",
		"é {{ größe }}", "1: syntax error: unexpected character U+00F6 'ö'",
		"\n+++\ntitle = 'a'\n---\n", "2: the header has no closing +++ line",
		"---\n_meta: &m {a: *m}\n---", "2: _meta is nested too deep",
		bomb + "---", "3: _meta is too large once aliases are expanded",
	}, 2) {
		expect(t, pair[0], show(load("p.j2", pair[0], nil).loaded), "! p.j2:"+pair[1])
	}
}

func TestATemplateNeedsNoHeader(t *testing.T) {
	for _, text := range []string{"a\n---\nb", "+++\n+++\na\n---\nb", "---\n---\na\n---\nb\n"} {
		expect(t, text, show(load("p.j2", text, nil).render(nil)), "a\n---\nb")
	}
}

func TestPartials(t *testing.T) {
	others := files{
		"_root.j2": "root", "_both.j2": "far", "_broken.j2": "\n{% if %}", "notes.txt": "n", "_outer.j2": "{% include '_gone.j2' %}",
		"git/_both.j2": "near", "git/parts/a.j2": "{% include 'b.j2' %}", "git/parts/b.j2": "b", "other/_far.j2": "x", "_binary.j2": "\xff",
	}
	const parts = "+++\nfiles = ['parts/*']\n+++\n"
	for pair := range slices.Chunk([]string{
		"{% include '_root.j2' %} {% include '_both.j2' %} {% include '/_both.j2' %} {% include '../_both.j2' %}", "root near far far",
		parts + "{% include 'parts/a.j2' %}", "b",
		"{% include '_gone.j2' ignore missing %}{% include ['_gone.j2', '_root.j2'] %}{% include '_bo' ~ 'th.j2' %}", "rootnear",
		"{% include '_bro' ~ 'ken.j2' %}", "! _broken.j2:2: syntax error",
		"{% include '../other/' ~ '_far.j2' %}", "! git/p.j2:1: cannot load the template",
	}, 2) {
		expect(t, pair[0], show(load("git/p.j2", pair[0], others).render(nil)), pair[1])
	}
	for pair := range slices.Chunk([]string{
		"{% if false %}\n{% include '_bth.j2' %}{% endif %}", `! git/p.j2:2: cannot load the template: "_bth.j2" is not among this prompt's files (did you mean "_both.j2"?)`,
		"{% import '_broken.j2' as b %}", "! _broken.j2:2: syntax error",
		"{% extends '_outer.j2' %}", "! _outer.j2:1: cannot load the template",
		"{% include '/notes.txt' %}", "! git/p.j2:1: cannot load the template",
		"{% include '_binary.j2' %}", `! git/p.j2:1: cannot load the template: "_binary.j2" is not UTF-8`,
		parts + "{% include '_root.j2' %}", "! git/p.j2:4: cannot load the template",
		"+++\n\nfiles = ['../../*']\n+++", `! git/p.j2:3: files: "../../*": it leaves the folder`,
	}, 2) {
		expect(t, "loading "+pair[0], show(load("git/p.j2", pair[0], others).loaded), pair[1])
	}
}

func TestFilesAreReadWhenNeededAndListed(t *testing.T) {
	others := files{"_a.j2": "a", "_b.j2": "b", "_c.j2": "c", "n.txt": "n", "m.txt": "m"}
	p := load("p.j2", "+++\nfiles = ['_*', '*.txt', '*.png']\n+++\n"+
		"{{ file('n.txt') }}{% include '_a.j2' %}{% include '_a.j2' %}{% if false %}{% include '_b.j2' %}{{ file('m.txt') }}{% endif %}", others)
	expect(t, "warnings", p.warnings(), `p.j2:2: files: "*.png" matches no file`)
	const glob, file = wire.LookupGlob + " ", wire.LookupFile + " "
	expect(t, "lookups of load", strings.Join(p.lookups, ","), glob+"_*,"+glob+"*.txt,"+glob+"*.png,"+file+"_a.j2,"+file+"_b.j2")
	p.lookups = nil
	expect(t, "files", strings.Join(p.render(nil).Files, ","), "_a.j2,n.txt")
	expect(t, "lookups of render", strings.Join(p.lookups, ","), file+"n.txt")
}

func TestConfigAndLookups(t *testing.T) {
	p := load("p.j2", declared+`{{ config.tone }} {{ config }} {{ lookup("projects") | lines | first }} {{ (lookup("echo", {"k": n} | tojson) | fromjson).k }}`, nil)
	p.config = values{"tone": "dry", "a": "b"}
	expect(t, "render", show(p.render(nil)), `dry {"a": "b", "tone": "dry"} Apollo 3`)
	expectValues(t, "lookup('other', 'q')", "! p.j2:4: lookup() failed: no answer for q", "lookup('binary')", "! p.j2:4: lookup() failed: the answer is not UTF-8")
}

func TestCompletion(t *testing.T) {
	p := load("p.j2", `+++
arguments = [
  {name = "city", suggestions = ["Dublin", "Lisbon", "Lima"]},
  {name = "project", lookup = "projects"},
  {name = "n", type = "integer", default = 3},
  {name = "broken", lookup = "other"},
]
+++`, nil)
	complete := func(argument, typed string) string {
		reply := p.call(wire.ExportComplete, wire.Request{Argument: argument, Value: typed, Arguments: values{"city": "Rome", "n": "many"}})
		return show(reply) + strings.Join(reply.Values, ",")
	}
	expect(t, "suggestions", complete("city", "LI"), "Lisbon,Lima,Dublin")
	expect(t, "a lookup", complete("project", "apo"), "Apollo,Old Apollo")
	expect(t, "its input", p.lookups[len(p.lookups)-1], `projects {"argument":"project","value":"apo","arguments":{"city":"Rome","n":"3"}}`)
	expect(t, "nothing typed", complete("project", ""), "Apollo,Gemini,Old Apollo")
	expect(t, "no source", complete("n", ""), "")
	expect(t, "a failed lookup", complete("broken", ""), `! p.j2:6: the lookup "other" failed: no answer`)
	expect(t, "an unknown argument", complete("citi", ""), `! rejected: unknown argument "citi" (did you mean "city"?)`)
}

func TestRulesOfAnotherModule(t *testing.T) {
	p := load("m.json", `{"prompts":[{"name":"q"},{"name":"p","arguments":[{"name":"a","enum":["x","y"],"default":"x"},{"name":"b","type":"boolean"},{"name":"c"}]}]}`, nil)
	got := p.call(wire.ExportCheck, wire.Request{Arguments: values{"b": "True", "c": ""}}).Arguments
	if len(got) != 2 || got["a"] != "x" || got["b"] != "true" {
		t.Errorf("checked arguments: %v", got)
	}
	expect(t, "a broken rule", show(p.call(wire.ExportCheck, wire.Request{Arguments: values{"a": "z"}})), `! rejected: argument "a" must be one of "x", "y"`)
	expect(t, "completion", strings.Join(p.call(wire.ExportComplete, wire.Request{Argument: "a"}).Values, ","), "x,y")
	expect(t, "a senseless rule", show(load("m.json", `{"prompts":[{"name":"p","arguments":[{"name":"a","type":"int"}]}]}`, nil).loaded),
		`! m.json:0: prompt "p": argument "a": the type "int" is not`)
}

func TestInvisibleCharactersAreReported(t *testing.T) {
	p := load("p.j2", "+++\ndescription = 'a\u200bb\u200b'\n+++\n👩‍💻\n{% include '_p.j2' %}", files{"_p.j2": "\na\u202eb", "_unused.j2": "\u202e"})
	expect(t, "warnings", p.warnings(), "p.j2:2: the invisible character U+200B can hide text from a reviewer\n"+
		"_p.j2:2: the bidirectional control character U+202E can hide text from a reviewer")
	expect(t, "the excerpt", p.loaded.Warnings[1].Excerpt, "a<U+202E>b")
	expect(t, "Markdown", load("p.md", "a\n\U000e0041", nil).warnings(), "p.md:2: the invisible character U+E0041 can hide text from a reviewer")
	expect(t, "an escape", load("p.toml", `prompt = "a\u200b"`, nil).warnings(), "p.toml:1: written as an escape, the invisible character U+200B can hide text from a reviewer")
}

func TestLongIntegersInMetaKeepTheirDigits(t *testing.T) {
	for _, text := range []string{
		"+++\n_meta = {n = [+99_999_999_999_999_999_999, -18446744073709551617]}\n+++",
		"---\n_meta: {n: [99999999999999999999, -18446744073709551617]}\n---",
	} {
		expect(t, text, load("p.j2", text, nil).loaded.Catalog, `{"prompts":[{"name":"p","_meta":{"n":[99999999999999999999,-18446744073709551617]}}]}`)
	}
}
