package jinja_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/mitsuhiko/minijinja/minijinja-go/v2/value"

	"github.com/promptcell/promptcell/internal/testenv"
	"github.com/promptcell/promptcell/plugins/template/internal/jinja"
	"github.com/promptcell/promptcell/plugins/template/internal/source"
	"github.com/promptcell/promptcell/plugins/template/internal/transcript"
)

// sample is a template, with the variables and partials found beside it.
type sample struct {
	name, text string
	variables  map[string]jinja.Value
	partials   map[string]string
}

func (s *sample) Variable(name string) (jinja.Value, bool) {
	v, declared := s.variables[name]
	return v, declared
}

func (*sample) Function(string) jinja.Function { return nil }

func (*sample) Names() []string { return nil }

func (*sample) Random(int) int { return 0 }

func (*sample) HasSecrets() bool { return false }

func (s *sample) Template(name, _ string) (*jinja.Template, error) {
	text, exists := s.partials[name]
	if !exists {
		return nil, jinja.ErrNotFound
	}
	return jinja.Compile(source.File{Path: name, Text: text}, 0)
}

func (s *sample) ours() (string, error) {
	template, err := jinja.Compile(source.File{Path: s.name, Text: s.text}, 0)
	var out transcript.Transcript
	if err == nil {
		err = template.Render(s, &out)
	}
	text, _ := out.Take()
	return text, err
}

func (s *sample) theirs() (string, error) {
	env := jinja.ReferenceEnvironment()
	for name, text := range s.partials {
		_ = env.AddTemplate(name, text) // a broken one fails when it is used
	}
	template, err := env.TemplateFromString(s.text)
	if err != nil {
		return "", err
	}
	return template.Render(value.FromMap(s.variables))
}

// corpus gathers the templates in the library's tests and examples, and in its manual.
func corpus(t *testing.T) (samples []*sample) {
	list := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "github.com/mitsuhiko/minijinja/minijinja-go/v2")
	dir := strings.TrimSpace(testenv.Run(t, list))
	top, _ := filepath.Glob(filepath.Join(dir, "*.go"))
	below, _ := filepath.Glob(filepath.Join(dir, "*", "*.go"))
	examples, _ := filepath.Glob(filepath.Join(dir, "examples", "*", "*.go"))
	for _, path := range append(append(top, below...), examples...) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		for _, declaration := range file.Decls {
			samples = append(samples, samplesIn(declaration)...)
		}
		for _, comment := range file.Comments {
			for block := range strings.SplitSeq(comment.Text(), "\n\n") {
				if strings.HasPrefix(block, "\t{") {
					samples = append(samples, &sample{text: block, variables: map[string]jinja.Value{}})
				}
			}
		}
	}
	return samples
}

func samplesIn(declaration ast.Decl) (samples []*sample) {
	variables, partials := map[string]jinja.Value{}, map[string]string{}
	ast.Inspect(declaration, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.CallExpr:
			if method, ok := n.Fun.(*ast.SelectorExpr); ok && method.Sel.Name == "AddTemplate" {
				partials[literal(n.Args[0]).String()] = literal(n.Args[1]).String()
			}
		case *ast.CompositeLit:
			entries, _ := literal(n).AsMap()
			maps.Copy(variables, entries)
		case *ast.BasicLit:
			if text := literal(n).String(); strings.Contains(text, "{{") || strings.Contains(text, "{%") {
				samples = append(samples, &sample{text: text, variables: variables, partials: partials})
			}
		}
		return true
	})
	return samples
}

// literal reads Go's constants, and maps and slices of them.
func literal(e ast.Expr) jinja.Value {
	switch e := e.(type) {
	case *ast.BasicLit:
		if x, err := strconv.ParseFloat(e.Value, 64); err == nil {
			return value.FromAny(x)
		}
		text, _ := strconv.Unquote(e.Value)
		return value.FromString(text)
	case *ast.Ident:
		return value.FromBool(e.Name == "true")
	case *ast.CompositeLit:
		items, entries := []jinja.Value{}, map[string]jinja.Value{}
		for _, element := range e.Elts {
			if pair, ok := element.(*ast.KeyValueExpr); ok {
				entries[literal(pair.Key).String()] = literal(pair.Value)
			} else {
				items = append(items, literal(element))
			}
		}
		if len(entries) > 0 {
			return value.FromMap(entries)
		}
		return value.FromSlice(items)
	}
	return value.None()
}

// stricter holds the errors that this package gives on purpose where the library goes on.
var stricter = []string{
	"undeclared variable", "has no attribute or item", "autoescape is always off", `unknown test "safe"`,
}

// different holds the templates whose result differs on purpose, and why.
var different = map[string]string{
	"\n{% extends \"base.html\" %}\n{% block title %}Child Page{% endblock %}\n{% block body %}Content here{% endblock %}\n": "text above extends is kept, as in Jinja2",
}

func TestAgreesWithTheLibraryOnItsOwnTemplates(t *testing.T) {
	agreed, met := 0, map[string]bool{}
	for _, s := range corpus(t) {
		want, theirError := s.theirs()
		got, ourError := s.ours()
		switch {
		case theirError != nil && ourError != nil:
		case theirError == nil && ourError == nil && got == want:
			agreed++
		case different[s.text] != "":
			met[s.text] = true
		case ourError == nil || !containsAny(ourError.Error(), stricter):
			t.Errorf("%q\n got %q, %v\nwant %q, %v", s.text, got, ourError, want, theirError)
		}
	}
	if agreed < 200 || len(met) != len(different) {
		t.Errorf("%d templates gave the same text, and %d of %d listed differences were met", agreed, len(met), len(different))
	}
	t.Logf("%d templates gave the same text", agreed)
}

func containsAny(text string, parts []string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}
