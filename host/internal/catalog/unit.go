package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/promptcell/promptcell/host/internal/folder"
	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/internal/text"
	"github.com/promptcell/promptcell/sandbox"
	"github.com/promptcell/promptcell/sdk/wire"
)

// A unit is one version of one file, loaded or found broken. Catalogs and calls in flight
// hold references to it; the last to let go closes its modules.
type unit struct {
	source folder.Source
	file   *folder.File
	reach  reach

	// module renders. For a text prompt it is the engine, once that has loaded the text.
	module *sandbox.Module
	// rules is the engine, once that has loaded the rules an Extism plugin declares.
	rules *sandbox.Module

	entries  []*Entry
	declared int64 // the size of what the entries were decoded from
	problems []model.Problem
	broken   bool
	// retry marks a failure that the same file may not meet again.
	retry bool

	references atomic.Int64
}

func newUnit(source folder.Source, file *folder.File) *unit {
	u := &unit{source: source, file: file}
	u.references.Store(1)
	return u
}

func brokenUnit(source folder.Source, cause error) *unit {
	u := newUnit(source, nil)
	u.fail(cause)
	u.retry = true
	return u
}

// hold takes a reference, unless the last one is gone.
func (u *unit) hold() bool {
	for n := u.references.Load(); n > 0; n = u.references.Load() {
		if u.references.CompareAndSwap(n, n+1) {
			return true
		}
	}
	return false
}

func (u *unit) release() {
	if u.references.Add(-1) == 0 {
		u.closeModules()
	}
}

func (u *unit) closeModules() {
	for _, module := range []*sandbox.Module{u.module, u.rules} {
		if module != nil {
			module.Close()
		}
	}
}

// isFaulty also counts a TOML file that is too garbled to show its prompt key. That gets only
// a warning, since it may be another program's.
func (u *unit) isFaulty() bool { return u.broken || len(u.entries) == 0 && len(u.problems) > 0 }

// isCurrent reports whether loading the file again would give the same unit.
func (u *unit) isCurrent(b *build, source folder.Source, file *folder.File) bool {
	return !u.retry && u.source == source && u.file.Digest == file.Digest && u.reach.isCurrent(b, source.Path)
}

// loadUnit always returns a unit: a broken one, with the error, if the file does not load.
func (b *build) loadUnit(ctx context.Context, source folder.Source, file *folder.File) (*unit, error) {
	u := newUnit(source, file)
	load := b.loadText
	if source.Dialect == wire.DialectPlugin {
		load = b.loadPlugin
	}
	declared, err := load(ctx, u)
	if err != nil {
		u.fail(err)
		return u, err
	}
	for i := range declared.Prompts {
		u.entries = append(u.entries, b.newEntry(u, &declared.Prompts[i]))
	}
	return u, nil
}

func (u *unit) fail(cause error) {
	u.closeModules()
	u.module, u.rules, u.declared, u.broken = nil, nil, 0, true
	// A plugin that ran out of time is not tried again, or each reload would wait for it.
	u.retry = u.retry || errors.Is(cause, sandbox.ErrOverloaded) ||
		(errors.Is(cause, sandbox.ErrTimeLimit) && u.source.Dialect != wire.DialectPlugin)
	if failure, ok := errors.AsType[*wire.Failure](cause); ok {
		u.problems = append(u.problems, u.problem(failure))
		return
	}
	problem := problemAt(u.source.Path, cause.Error())
	if notText, ok := errors.AsType[*text.Error](cause); ok {
		problem.Location.Line, problem.Message = notText.Line, notText.Reason
	}
	if logged, ok := errors.AsType[*loggedError](cause); ok {
		problem.Detail = logged.log
	}
	u.problems = append(u.problems, problem)
}

func (u *unit) problem(f *wire.Failure) model.Problem {
	return model.Problem{Location: u.locate(f), Message: text.Line(f.Message), Detail: boundedText(f.Stack)}
}

// locate believes a module's file name only if the unit can read that file.
func (u *unit) locate(f *wire.Failure) model.Location {
	where := model.Location{File: u.source.Path, Line: f.Line, Excerpt: text.Line(f.Excerpt)}
	if u.reach.files[f.File] != nil {
		where.File = f.File
	}
	return where
}

func (b *build) loadText(ctx context.Context, u *unit) (wire.Catalog, error) {
	content, err := b.textOf(u)
	if err != nil {
		return wire.Catalog{}, err
	}
	source := wire.Source{Dialect: u.source.Dialect, Path: u.source.Path, Name: u.source.Name, Text: content}
	module, reply, err := b.teachEngine(ctx, u, source)
	if err != nil {
		return wire.Catalog{}, err
	}
	u.module = module
	return u.accept(reply)
}

const leastParseTime = 10 * time.Second

// teachEngine has the engine load a source, and returns the engine as it is afterwards.
// That state is made again when a call needs it, so an idle prompt costs only its text.
func (b *build) teachEngine(ctx context.Context, u *unit, source wire.Source) (*sandbox.Module, wire.Reply, error) {
	engine, err := b.loadEngine(ctx)
	if err != nil {
		return nil, wire.Reply{}, err
	}
	select {
	case b.Turns <- struct{}{}:
		defer func() { <-b.Turns }()
	case <-ctx.Done():
		return nil, wire.Reply{}, ctx.Err()
	}
	call := sandbox.Call{Export: wire.ExportLoad, Input: encodeSource(&source), Limits: b.start}
	// The engine is the host's own code, and a busy machine should not cost a large file its place.
	call.Limits.Time = max(call.Limits.Time, leastParseTime)
	call.Limits.Input = max(call.Limits.Input, int64(len(call.Input)), b.start.Output)
	survey := survey{build: b, from: source.Path, reach: &u.reach}
	call.Local = survey.answer
	reply, err := describe(ctx, engine, call)
	if survey.err != nil {
		err = survey.err
	}
	if err != nil {
		return nil, wire.Reply{}, tooLargeToParse(err, call.Limits)
	}
	call.Local = u.reach.answer
	return engine.Derive(call), reply, nil
}

func (b *build) loadPlugin(ctx context.Context, u *unit) (declared wire.Catalog, err error) {
	wasm := u.file.Data
	source := sandbox.Source{Digest: u.file.Digest, Bytes: func() ([]byte, error) { return wasm, nil }, Trusted: b.Trusted}
	if u.module, err = b.Owner.Load(ctx, source, b.start); err != nil {
		// Only a refusal is the module's doing; a full disk or a killed compiler is not.
		u.retry = !errors.Is(err, sandbox.ErrRefused)
		return declared, withLog(err, nil)
	}
	for _, export := range []string{wire.ExportDescribe, wire.ExportRender} {
		if !u.module.HasExport(export) {
			return declared, fmt.Errorf("the module has no %q export; build it with promptcell's Go SDK, "+
				"or with an Extism PDK and the exports describe and render", export)
		}
	}
	reply, err := describe(ctx, u.module, sandbox.Call{Export: wire.ExportDescribe, Limits: b.start})
	if err != nil {
		return declared, err
	}
	if declared, err = u.accept(reply); err != nil {
		return declared, err
	}
	if len(declared.Prompts) == 0 {
		return declared, errors.New("the plugin declares no prompts; a Go plugin registers them in init, since main does not run")
	}
	if u.isExtism() && slices.ContainsFunc(declared.Prompts, needsEngine) {
		u.rules, _, err = b.teachEngine(ctx, u, wire.Source{Dialect: wire.DialectRules, Path: u.source.Path, Text: reply.Catalog})
	}
	return declared, err
}

func (u *unit) isExtism() bool { return u.module.Convention() == sandbox.Extism }

func needsEngine(d wire.Description) bool {
	return slices.ContainsFunc(d.Arguments, func(a wire.Argument) bool { return a.HasRules() || len(a.Suggestions) > 0 })
}

// describe runs an export that answers with a catalog.
func describe(ctx context.Context, module *sandbox.Module, call sandbox.Call) (wire.Reply, error) {
	result, err := module.Call(ctx, call)
	if err != nil {
		return wire.Reply{}, withLog(fmt.Errorf("%s failed: %w", call.Export, err), result.Log)
	}
	if module.Convention() == sandbox.Extism {
		return wire.Reply{Catalog: ownedString(result.Output)}, nil
	}
	reply, err := wire.DecodeReply(ownedString(result.Output))
	if err == nil && reply.Failure != nil {
		return reply, reply.Failure
	}
	return reply, err
}

// accept checks what a module says of itself, and keeps its warnings.
func (u *unit) accept(reply wire.Reply) (declared wire.Catalog, err error) {
	if err := decodeStrictly(reply.Catalog, &declared); err != nil {
		return declared, fmt.Errorf("the output of describe is not valid: %w", err)
	}
	u.declared = declarationSize(reply.Catalog)
	reply.Warnings = append(u.hiddenText(&declared), reply.Warnings...)
	const mostWarnings = 100
	for _, warning := range reply.Warnings[:min(len(reply.Warnings), mostWarnings)] {
		problem := u.problem(&warning)
		problem.Warning = true
		u.problems = append(u.problems, problem)
	}
	return declared, declared.Check()
}
