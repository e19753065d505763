package cases

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/workspace"
	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/sdk/spell"
	"github.com/promptcell/promptcell/sdk/wire"
)

// Runner runs one case at a time.
type Runner struct {
	// Root is the folder that the files were read from.
	Root    string
	current *Case
}

// Control returns options under which each call gets its case's time and seed.
func (r *Runner) Control(options host.TenantOptions) host.TenantOptions {
	options.Now = func() time.Time { return r.current.now }
	options.Seed = func() (seed [32]byte) {
		binary.LittleEndian.PutUint64(seed[:], r.current.seed)
		return seed
	}
	return options
}

// Outcome is what became of a case.
type Outcome struct {
	Case *Case
	// Complaints say how the result differs from what was expected. There are none if it passed.
	Complaints []string
	// Err is the call's error, if it was not expected.
	Err error
	// Log is what the module printed.
	Log string

	got result
	// ran is set if the call was made.
	ran bool
}

// Passed reports whether every expectation was met.
func (o *Outcome) Passed() bool { return len(o.Complaints) == 0 && o.Err == nil }

type result struct {
	messages []message
	values   []string
	failure  *host.Error
}

// Run runs a case in a workspace that was opened with the options from Control.
func (r *Runner) Run(ctx context.Context, w *workspace.Workspace, c *Case) *Outcome {
	r.current = c
	o := &Outcome{Case: c}
	name, err := c.promptIn(w.State())
	var arguments map[string]string
	if err == nil {
		arguments, err = c.allArguments(r.Root)
	}
	if err != nil {
		o.Complaints = []string{err.Error()}
		return o
	}
	if err = o.call(ctx, w, name, arguments); err != nil && !errors.As(err, &o.got.failure) {
		o.Err = err
		return o
	}
	o.ran = true
	o.judge()
	return o
}

func (o *Outcome) call(ctx context.Context, w *workspace.Workspace, name string, arguments map[string]string) error {
	if c := o.Case; c.complete != "" {
		completion, err := w.Complete(ctx, host.CompletionRequest{Name: name, Argument: c.complete, Value: c.typed, Arguments: arguments})
		if err == nil {
			o.got.values = completion.Values
		}
		return err
	}
	rendered, err := w.Render(ctx, host.Request{Name: name, Arguments: arguments})
	if err == nil {
		o.got.messages, o.Log = summarise(rendered.Messages), rendered.Usage.Log
	}
	return err
}

func (c *Case) allArguments(root string) (map[string]string, error) {
	arguments := maps.Clone(c.arguments)
	for _, name := range slices.Sorted(maps.Keys(c.files)) {
		text, err := readInside(filepath.Join(root, path.Dir(c.Location.File)), c.files[name])
		if err != nil {
			return nil, fmt.Errorf("cannot read %s for the argument %s: %w", c.files[name], wire.Quote(name), err)
		}
		arguments[name] = text
	}
	return arguments, nil
}

// promptIn returns the name of the prompt that the case is for.
func (c *Case) promptIn(state *workspace.State) (string, error) {
	if c.prompt != "" {
		_, err := state.Find(c.prompt)
		if err != nil && state.Err() != nil {
			err = fmt.Errorf("%w; if its file did not load, see the errors above", err)
		}
		return c.prompt, err
	}
	folder, stem := path.Dir(c.Location.File), stemOf(path.Base(c.Location.File))
	var named, nearby []string
	for _, p := range state.Prompts {
		if path.Dir(p.Path) != folder {
			continue
		}
		nearby = append(nearby, p.Name)
		if p.Name == stem {
			return p.Name, nil
		}
		if isNamed(path.Base(p.Path), stem) || p.Dialect == wire.DialectSkill {
			named = append(named, p.Name)
		}
	}
	switch {
	case len(named) == 1:
		return named[0], nil
	case len(named) == 0 && slices.ContainsFunc(state.Problems, func(p host.Problem) bool { return !p.Warning && path.Dir(p.Location.File) == folder }):
		return "", fmt.Errorf("no prompt for %s has loaded beside this file; see the errors above", wire.Quote(stem))
	case len(named) == 0:
		return "", fmt.Errorf(`no prompt or prompt file called %s is served beside this file%s; rename it, or set prompt = "NAME"`,
			wire.Quote(stem), spell.Hint(stem, nearby))
	}
	return "", fmt.Errorf(`this file could be for any of %s; set prompt = "NAME"`, strings.Join(named[:min(len(named), 10)], ", "))
}

func (c *Case) expectsNothing() bool {
	return c.messages == nil && c.values == nil && c.contains == nil && c.excludes == nil && c.failure == nil
}

func (o *Outcome) complain(format string, args ...any) {
	o.Complaints = append(o.Complaints, fmt.Sprintf(format, args...))
}

func (o *Outcome) judge() {
	c, failure := o.Case, o.got.failure
	switch {
	case failure != nil && c.failure != nil && strings.Contains(failure.Error(), *c.failure):
	case failure != nil:
		if o.Err = failure; c.failure != nil {
			o.complain("expected an error that contains %q, and got another:", *c.failure)
		}
	case c.failure != nil:
		o.complain("expected an error that contains %q, and got:\n%s", *c.failure, o.got.preview())
	case c.expectsNothing():
		o.complain("the case expects nothing; run with --update to record this result:\n%s", o.got.preview())
	default:
		o.compare()
	}
}

func (o *Outcome) compare() {
	c, got := o.Case, &o.got
	if c.messages != nil && !slices.Equal(c.messages, got.messages) {
		o.complain("the messages differ:\n%s", difference(transcript(c.messages), transcript(got.messages)))
	}
	if c.values != nil && !slices.Equal(c.values, got.values) {
		o.complain("the values differ:\n%s", difference(quoted(c.values), quoted(got.values)))
	}
	var lines []string
	for _, fragment := range c.contains {
		if !got.holds(fragment) {
			lines = append(lines, fmt.Sprintf("the result does not contain %q", fragment))
		}
	}
	for _, fragment := range c.excludes {
		if got.holds(fragment) {
			lines = append(lines, fmt.Sprintf("the result should not contain %q", fragment))
		}
	}
	if lines != nil {
		o.complain("%s:\n%s", strings.Join(lines, "\n"), got.preview())
	}
}

// holds looks for a fragment in each message's text, or for a whole value of a completion.
func (r *result) holds(fragment string) bool {
	return slices.Contains(r.values, fragment) ||
		slices.ContainsFunc(r.messages, func(m message) bool { return strings.Contains(m[textField], fragment) })
}
