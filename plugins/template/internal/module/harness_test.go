package module_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/promptcell/promptcell/plugins/template/internal/module"
	"github.com/promptcell/promptcell/sdk/guest"
	"github.com/promptcell/promptcell/sdk/wire"
)

type (
	values = map[string]string
	files  = map[string]string
)

// prompt is a file loaded into a native engine, and that engine's host.
type prompt struct {
	engine  module.Engine
	path    string
	files   files
	config  values
	lookups []string // as "name input", in order
	loaded  wire.Reply
}

func (p *prompt) Now() time.Time { return time.Date(2025, 3, 9, 14, 5, 6, 0, time.UTC) }

func (p *prompt) Seed() [32]byte { return [32]byte{} }

func (p *prompt) Lookup(name, input string) (string, error) {
	p.lookups = append(p.lookups, name+" "+input)
	switch name {
	case wire.LookupGlob:
		return p.glob(input)
	case wire.LookupFile:
		return p.files[input], nil
	case "projects":
		return "Apollo\r\nGemini\n\nOld Apollo\n", nil
	case "echo":
		return input, nil
	case "binary":
		return "\xff", nil
	}
	return "", errors.New("no answer for " + input)
}

func (p *prompt) glob(pattern string) (answer string, err error) {
	pattern, fromRoot := strings.CutPrefix(pattern, "/")
	if !fromRoot {
		pattern = path.Join(path.Dir(p.path), pattern)
	}
	if strings.HasPrefix(pattern, "../") {
		return "", errors.New("it leaves the folder")
	}
	for _, name := range slices.Sorted(maps.Keys(p.files)) {
		if matches, _ := path.Match(pattern, name); matches {
			answer += name + "\x00"
		}
	}
	return answer, nil
}

func dialectOf(name string) wire.Dialect {
	switch name = strings.ToLower(name); {
	case strings.HasSuffix(name, ".j2"):
		return wire.DialectTemplate
	case strings.HasSuffix(name, ".prompt.md"):
		return wire.DialectVSCode
	case path.Base(name) == "skill.md":
		return wire.DialectSkill
	case strings.HasSuffix(name, ".toml"):
		return wire.DialectGemini
	case strings.HasSuffix(name, ".json"):
		return wire.DialectRules
	}
	return wire.DialectMarkdown
}

func load(name, text string, others files) *prompt {
	p := &prompt{path: name, files: others}
	var input strings.Builder
	(&wire.Source{Dialect: dialectOf(name), Path: name, Name: "p", Text: text}).Encode(&input)
	p.loaded = guest.Answer(&p.engine, wire.ExportLoad, input.String(), p)
	return p
}

func (p *prompt) call(export string, request wire.Request) wire.Reply {
	if p.loaded.Failure != nil {
		return p.loaded
	}
	var input strings.Builder
	request.Name, request.Config = "p", p.config
	request.Encode(&input)
	return guest.Answer(&p.engine, export, input.String(), p)
}

func (p *prompt) render(arguments values) wire.Reply {
	return p.call(wire.ExportRender, wire.Request{Arguments: arguments})
}

func (p *prompt) description(t *testing.T) wire.Description {
	t.Helper()
	var catalog wire.Catalog
	if err := json.Unmarshal([]byte(p.loaded.Catalog), &catalog); err != nil || len(catalog.Prompts) != 1 {
		t.Fatalf("no one prompt in %q: %v, %s", p.loaded.Catalog, err, show(p.loaded))
	}
	return catalog.Prompts[0]
}

func (p *prompt) warnings() string {
	var lines []string
	for i := range p.loaded.Warnings {
		lines = append(lines, showFailure(&p.loaded.Warnings[i]))
	}
	return strings.Join(lines, "\n")
}

func showFailure(f *wire.Failure) string {
	switch f.Kind {
	case wire.Rejected:
		return "rejected: " + f.Message
	case wire.Panicked:
		return "panic: " + f.Message + "\n" + f.Stack
	}
	return fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Message)
}

// show writes a reply on one line: messages between bars, the assistant's marked with "A:".
func show(reply wire.Reply) string {
	if reply.Failure != nil {
		return "! " + showFailure(reply.Failure)
	}
	if err := reply.Check(); err != nil {
		return "! invalid: " + err.Error()
	}
	var parts []string
	for _, m := range reply.Messages {
		c, part := m.Content, m.Content.Text
		if c.Type != wire.Text {
			part = "<" + strings.Join(strings.Fields(fmt.Sprintf("%s %s %s %s %s %x", c.Type, c.URI, c.Name, c.MIMEType, c.Text, c.Data)), " ") + ">"
		}
		if m.Role == wire.Assistant {
			part = "A:" + part
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "|")
}

// expect compares with what show wrote. A failure need only start as wanted.
func expect(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want && (!strings.HasPrefix(want, "! ") || !strings.HasPrefix(got, want)) {
		t.Errorf("%s\n got %q\nwant %q", what, got, want)
	}
}

// declared is a header of three lines, so that a template's first line is line 4.
const declared = "+++\n" + `arguments = [{name="x"}, {name="gone"}, {name="n", type="integer", default=3}, ` +
	`{name="f", type="number"}, {name="b", type="boolean"}, {name="key", sensitive=true}]` + "\n+++\n"

// expectRenders takes pairs of a template under that header and what it shows.
func expectRenders(t *testing.T, arguments values, others files, pairs ...string) {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		expect(t, pair[0], show(load("p.j2", declared+pair[0], others).render(maps.Clone(arguments))), pair[1])
	}
}
