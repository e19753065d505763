package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/atomicfile"
	"github.com/promptcell/promptcell/cmd/promptcell/internal/cli"
	"github.com/promptcell/promptcell/cmd/promptcell/internal/project"
	"github.com/promptcell/promptcell/cmd/promptcell/internal/scaffold"
	"github.com/promptcell/promptcell/cmd/promptcell/internal/workspace"
	"github.com/promptcell/promptcell/host"
)

func buildCommand(app *cli.App) *cobra.Command {
	b := builder{app: app}
	command := &cobra.Command{
		Use:   "build DIR",
		Short: "Compile a Go or AssemblyScript plugin",
		Long: `Compile a Go or AssemblyScript plugin.

The module is loaded in the sandbox before it replaces FILE, so a failed build leaves FILE as
it was. If DIR holds several plugins, each is built. Templates need no build: they are
checked, and -o copies a single one. The toolchain itself runs outside the sandbox.`,
		Example: `  promptcell build explain
  promptcell build explain -o prompts/explain.wasm`,
		Args: cli.Args,
		RunE: func(command *cobra.Command, args []string) error { return b.run(command.Context(), args[0]) },
	}
	b.flags.Register(command)
	command.Flags().StringVarP(&b.output, "output", "o", "", "write to `FILE`, or into that folder (default DIR/NAME.wasm)")
	command.Flags().BoolVar(&b.updateSDK, "update-sdk", false, "first replace a Go project's copy of the SDK with this version's")
	return command
}

type builder struct {
	app       *cli.App
	flags     cli.Flags
	output    string
	updateSDK bool

	host    *host.Host
	options host.TenantOptions
}

func (b *builder) run(ctx context.Context, dir string) error {
	c, settings, err := b.flags.Settings(dir)
	if err != nil {
		return err
	}
	root, projects, err := project.Named(dir)
	if err != nil {
		return err
	}
	if len(projects) == 0 {
		return b.checkTemplates(ctx, dir)
	}
	folders, targets, err := b.plan(dir, root, projects)
	if err != nil {
		return err
	}
	if b.host, err = host.New(b.app.HostOptions(c)); err != nil {
		return err
	}
	defer b.host.Close()
	b.options = settings.Options
	var failure error
	for i, p := range projects {
		if err := b.build(ctx, p, folders[i], targets[i]); errors.Is(err, cli.ErrReported) {
			failure = err
		} else if err != nil {
			return err
		}
	}
	return failure
}

// plan names each project's folder as the user would, and the file that it is built to.
func (b *builder) plan(dir, root string, projects []*project.Project) (folders, targets []string, err error) {
	taken := map[string]string{}
	for _, p := range projects {
		folder := filepath.Join(dir, strings.TrimPrefix(p.Dir, root))
		target := b.target(folder, p.Output())
		if !strings.EqualFold(filepath.Ext(target), ".wasm") {
			return nil, nil, cli.Usagef("%s would not be served: a plugin's file must end in .wasm", target)
		}
		if other, twice := taken[target]; twice {
			return nil, nil, cli.Usagef("%s and %s would both be built to %s; build them one at a time, or without -o", other, folder, target)
		}
		taken[target], folders, targets = folder, append(folders, folder), append(targets, target)
	}
	return folders, targets, nil
}

func (b *builder) target(folder, name string) string {
	info, err := os.Stat(b.output)
	if b.output == "" || err == nil && info.IsDir() || os.IsPathSeparator(b.output[len(b.output)-1]) {
		return filepath.Join(cmp.Or(b.output, folder), name)
	}
	return b.output
}

func (b *builder) build(ctx context.Context, p *project.Project, folder, target string) error {
	if b.updateSDK {
		if err := scaffold.UpdateSDK(folder); err != nil {
			return err
		}
	}
	done := b.app.Progress("Building " + filepath.Base(p.Dir))
	wasm, _, err := p.Build(ctx)
	done()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		cli.PrintProblems(b.app.Err, folder, workspace.Problems(p.Dir, p.Dir, err)...)
		return cli.ErrReported
	}
	return b.install(ctx, wasm, p.Output(), target)
}

// install writes content to target if it loads, under that name, and serves a prompt.
func (b *builder) install(ctx context.Context, content []byte, name, target string) error {
	tenant, err := b.host.AddTenant("build", b.options)
	if err != nil {
		return err
	}
	defer b.host.RemoveTenant(tenant.Name())
	done := b.app.Progress("Loading " + name + " in the sandbox")
	report, err := tenant.LoadFiles(ctx, map[string][]byte{name: content})
	done()
	if err != nil {
		return err
	}
	cli.PrintProblems(b.app.Err, "", report.Problems...)
	if report.Err() != nil || len(report.Prompts) == 0 {
		fmt.Fprintf(b.app.Err, "%s was not written, since it would serve %s.\n", target, cli.Count(len(report.Prompts), "prompt"))
		return cli.ErrReported
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	if err := atomicfile.Write(target, content); err != nil {
		return err
	}
	b.printPrompts(target+": "+roundSize(len(content)), report.Prompts)
	return nil
}

func (b *builder) checkTemplates(ctx context.Context, dir string) error {
	s, err := b.app.Open(ctx, &b.flags, dir)
	if err != nil {
		return err
	}
	defer s.Close()
	cli.PrintProblems(b.app.Err, s.Base, s.Report.Problems...)
	switch prompts := s.Report.Prompts; {
	case s.Report.Err() != nil:
		return cli.ErrReported
	case len(prompts) == 0:
		return fmt.Errorf("%s holds no Go or AssemblyScript plugin and no template; start one with 'promptcell new DIR --lang go'", dir)
	case b.output == "":
		b.printPrompts(dir+": served as it is, with nothing to compile", prompts)
		return nil
	case len(prompts) > 1 || len(prompts[0].Files) > 0:
		return fmt.Errorf("%s has nothing to compile, and -o copies only a single template that needs no other file; serve the folder as it is", dir)
	}
	source := filepath.Join(s.Base, s.Report.Prompts[0].Path)
	target := b.target(dir, filepath.Base(source))
	if !strings.EqualFold(filepath.Ext(target), filepath.Ext(source)) {
		return fmt.Errorf("%s is not compiled, so it cannot become %s; serve it as it is, or give -o a name that ends in %s", source, target, filepath.Ext(source))
	}
	content, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	b.host = s.Host
	return b.install(ctx, content, filepath.Base(target), target)
}

func (b *builder) printPrompts(heading string, prompts []*host.Prompt) {
	fmt.Fprintf(b.app.Out, "%s, %s\n", heading, cli.Count(len(prompts), "prompt"))
	for _, prompt := range prompts {
		fmt.Fprintln(b.app.Out, " ", cli.Synopsis(prompt))
	}
}

func roundSize(bytes int) string {
	if bytes < 1<<20 {
		return fmt.Sprintf("%.1f KiB", float64(bytes)/(1<<10))
	}
	return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
}
