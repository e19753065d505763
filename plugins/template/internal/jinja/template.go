// Package jinja runs templates in MiniJinja's dialect. That library parses them and
// supplies values, tests and most filters. The tree is evaluated here, because a prompt
// needs what the library's evaluator has no hook for: output that tells the template's
// text from values even inside macros, an error for every use of an undeclared name, absent
// values that cannot be ordered, and Python's methods on strings, lists and maps.
//
// A template is compiled once into closures, which keep no state between renders.
package jinja

import (
	"errors"
	"fmt"
	"strings"

	"github.com/promptcell/promptcell/plugins/template/internal/source"
	"github.com/promptcell/promptcell/plugins/template/internal/transcript"
	"github.com/promptcell/promptcell/sdk/wire"
)

// ErrNotFound is what Env.Template wraps for a name that matches no file.
var ErrNotFound = errors.New("not found")

// Env is what a render can reach beyond its template.
type Env interface {
	// Variable returns a global, which may be [Absent].
	Variable(name string) (v Value, declared bool)
	// Function returns a global function, or nil.
	Function(name string) Function
	// Names lists the variables and functions, for spelling hints.
	Names() []string
	// Template finds the template that the file at path from calls name.
	Template(name, from string) (*Template, error)
	// Random returns a number below n, from the call's seed.
	Random(n int) int
	// HasSecrets reports whether errors must keep all values out of their messages.
	HasSecrets() bool
}

// Template is a compiled file.
type Template struct {
	source.File
	// Partials are the templates that it cannot do without, where their names are literal.
	Partials []Reference
	// Optional are the literal names in an include that is a list or says "ignore missing".
	Optional []Reference

	names  names
	body   statement
	blocks []*block
}

// Reference is a name written in a template.
type Reference struct {
	Name   string
	Offset int
}

// Compile compiles the part of a file from the byte offset start. Its error is a [wire.Failure].
func Compile(file source.File, start int) (t *Template, err error) {
	paced := pace(file.Text[start:], paceBytes)
	c := compiler{template: &Template{File: file}, start: start, paced: paced, blockNames: map[string]bool{}}
	defer catch(&err, &place{file: &c.template.File, offset: start}, false)
	var parts []statement
	for _, end := range append(paced.cuts, len(paced.text)) {
		part := paced.text[c.part:end]
		tree, err := parse(part)
		if err != nil {
			fault := diagnose(err, part)
			above := strings.Count(file.Text[:start+paced.original(c.part)], "\n")
			return nil, file.OnLine(above+fault.line, "syntax error: "+fault.message)
		}
		parts, c.part = append(parts, c.statements(tree.children("Children"))), end
	}
	c.template.body = inOrder(parts)
	return c.template, nil
}

// Render writes the template to out. Its error is a [wire.Failure].
func (t *Template) Render(env Env, out *transcript.Transcript) (err error) {
	r := &run{env: env, transcript: out, out: &out.Text, last: place{file: &t.File}}
	defer catch(&err, &r.last, env.HasSecrets())
	t.run(&scope{run: r})
	return nil
}

// place is a position in a file.
type place struct {
	file   *source.File
	offset int
}

// fail unwinds to Compile or Render, as text/template does.
func (p place) fail(format string, args ...any) {
	panic(p.file.At(p.offset, fmt.Sprintf(format, args...)))
}

// catch also gives a line to a panic in the library, such as on a negative width.
func catch(err *error, last *place, hasSecrets bool) {
	switch cause := recover().(type) {
	case nil:
	case *wire.Failure:
		*err = cause
	default:
		message := "the expression cannot be evaluated"
		if !hasSecrets {
			message += fmt.Sprint(": ", cause)
		}
		*err = last.file.At(last.offset, message)
	}
}

type compiler struct {
	template *Template
	start    int
	paced    paced
	part     int // where the part being compiled starts in the paced text
	// blockNames finds a name that two parts use; the parser sees only one part.
	blockNames map[string]bool
	// callerUses counts the mentions of caller so far.
	callerUses int
}

func (c *compiler) place(n node) place {
	return place{&c.template.File, c.start + c.paced.original(c.part+n.offset())}
}
