package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/cli"
	"github.com/promptcell/promptcell/cmd/promptcell/internal/project"
	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/internal/packed"
	"github.com/promptcell/promptcell/internal/place"
	"github.com/promptcell/promptcell/sdk/wire"
)

// buildTemplates checks a folder that has nothing to compile, and writes its template to -o.
func (b *builder) buildTemplates(ctx context.Context, dir string) error {
	s, err := b.app.Open(ctx, &b.flags, dir)
	if err != nil {
		return err
	}
	defer s.Close()
	b.host = s.Host
	cli.PrintProblems(b.app.Err, s.Base, s.Report.Problems...)
	sources := slices.DeleteFunc(slices.Clone(s.Report.Prompts), func(p *host.Prompt) bool { return isModule(p.Path) })
	switch {
	case s.Report.Err() != nil:
		return cli.ErrReported
	case len(sources) == 0:
		return fmt.Errorf("%s holds no Go or AssemblyScript plugin and no template; start one with 'promptcell new DIR --lang go'", dir)
	case b.output == "":
		b.printPrompts(dir+": served as it is, with nothing to compile", s.Report.Prompts)
		return nil
	case len(sources) > 1 || len(sources[0].Files) > 0 || sources[0].Dialect != wire.DialectTemplate:
		return fmt.Errorf("%s has nothing to compile, and -o takes only a single template (.j2) that needs no other file; serve the folder as it is", dir)
	}
	return b.writeTemplate(ctx, dir, filepath.Join(s.Base, sources[0].Path))
}

// writeTemplate packs a template or copies it, as the name of the target asks.
func (b *builder) writeTemplate(ctx context.Context, dir, source string) error {
	content, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	origin := filepath.Base(source)
	stem := strings.TrimSuffix(strings.TrimSuffix(origin, filepath.Ext(origin)), ".md")
	target := b.target(dir, stem+".wasm")
	switch extension := strings.ToLower(filepath.Ext(target)); {
	case isModule(target):
		content = packed.Template{Origin: origin, Text: content}.Module()
	case extension != ".j2" && extension != ".jinja":
		return cli.Usagef("%s would not be served as a template: give -o a name that ends in .wasm or .j2, or a folder", target)
	case isServedWith(dir, target) && !place.SameFile(source, target):
		return cli.Usagef("%s would be served beside %s, as a second copy; give -o a name that ends in .wasm, or one outside %s", target, source, dir)
	}
	return b.install(ctx, content, filepath.Base(target), target)
}

// isServedWith reports whether serving a folder would find a file, which need not exist yet.
func isServedWith(dir, file string) bool {
	below, err := filepath.Rel(place.Resolve(dir), place.Resolve(file))
	// ".." counts as a private name too.
	return err == nil && !slices.ContainsFunc(strings.Split(below, string(filepath.Separator)), project.IsPrivate)
}
