package native

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/promptcell/promptcell/plugins/template/internal/jinja"
	"github.com/promptcell/promptcell/plugins/template/internal/source"
	"github.com/promptcell/promptcell/sdk/guest"
	"github.com/promptcell/promptcell/sdk/spell"
	"github.com/promptcell/promptcell/sdk/wire"
)

// loader is the state of one load.
type loader struct {
	*template
	host     guest.Host
	warnings []wire.Failure
}

func (l *loader) glob() error {
	patterns, line := l.header.Files, l.header.FilesLine
	if patterns == nil {
		if patterns = []string{"_*.j2"}; strings.Contains(l.main.Path, "/") {
			patterns = append(patterns, "/_*.j2")
		}
	}
	for _, pattern := range patterns {
		answer, err := l.host.Lookup(wire.LookupGlob, pattern)
		if err != nil {
			return l.main.OnLine(line, fmt.Sprintf("files: %s: %v", wire.Quote(pattern), err))
		}
		if answer != "" {
			l.files = slices.AppendSeq(l.files, strings.SplitSeq(strings.TrimSuffix(answer, "\x00"), "\x00"))
		} else if l.header.Files != nil {
			l.warnings = append(l.warnings, *l.main.OnLine(line, "files: "+wire.Quote(pattern)+" matches no file"))
		}
	}
	slices.Sort(l.files)
	l.files = slices.Compact(l.files)
	return nil
}

// compilePartials compiles what a template names, and what those name in turn.
func (l *loader) compilePartials(of *jinja.Template) error {
	for i, reference := range slices.Concat(of.Partials, of.Optional) {
		name, err := l.resolve(reference.Name, of.Path)
		if isOptional := i >= len(of.Partials); l.partials[name] != nil || (err != nil && isOptional) {
			continue
		}
		var partial *jinja.Template
		if err == nil {
			partial, err = compileFile(l.host.Lookup, name)
		}
		if _, isLocated := errors.AsType[*wire.Failure](err); isLocated {
			return err
		} else if err != nil {
			return of.At(reference.Offset, "cannot load the template: "+err.Error())
		}
		if l.partials == nil {
			l.partials = map[string]*jinja.Template{}
		}
		l.partials[name], l.warnings = partial, append(l.warnings, partial.Invisible()...)
		if err := l.compilePartials(partial); err != nil {
			return err
		}
	}
	return nil
}

func compileFile(lookup func(name, input string) (string, error), name string) (*jinja.Template, error) {
	text, err := lookup(wire.LookupFile, name)
	if err != nil {
		return nil, err
	}
	if !utf8.ValidString(text) {
		return nil, fmt.Errorf("%s is not UTF-8 text", wire.Quote(name))
	}
	return jinja.Compile(source.File{Path: name, Text: text}, 0)
}

// resolve finds the file that the file at path from calls name: beside that file, beside
// the prompt's own, or in the root. A leading slash means the root.
func (t *template) resolve(name, from string) (string, error) {
	for _, dir := range [...]string{path.Dir(from), path.Dir(t.main.Path), ""} {
		if strings.HasPrefix(name, "/") {
			dir = ""
		}
		if i, found := slices.BinarySearch(t.files, path.Join(dir, strings.TrimLeft(name, "/"))); found {
			return t.files[i], nil
		}
	}
	return "", &notFound{t, name}
}

// notFound builds its message only when asked: an optional include may miss on every call.
type notFound struct {
	*template
	name string
}

func (e *notFound) Unwrap() error { return jinja.ErrNotFound }

func (e *notFound) Error() string {
	names := make([]string, len(e.files))
	for i, file := range e.files {
		names[i] = strings.TrimPrefix(file, path.Dir(e.main.Path)+"/")
	}
	message := wire.Quote(e.name) + " is not among this prompt's files" + spell.Hint(e.name, names)
	if e.header.Files == nil {
		return message + "; without a files key in the header, those are the _*.j2 files beside it and in the root"
	}
	return message + "; it must exist and match the header's files key"
}
