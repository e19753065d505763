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

	"github.com/promptcell/promptcell/cmd/promptcell/internal/cli"
	"github.com/promptcell/promptcell/cmd/promptcell/internal/project"
	"github.com/promptcell/promptcell/cmd/promptcell/internal/scaffold"
	"github.com/promptcell/promptcell/cmd/promptcell/internal/workspace"
	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/internal/durable"
)

func buildCommand(app *cli.App) *cobra.Command {
	b := builder{app: app}
	command := &cobra.Command{
		Use:   "build DIR",
		Short: "Compile a Go or AssemblyScript plugin",
		Long: `Compile a Go or AssemblyScript plugin.

The module is loaded in the sandbox before it replaces FILE, so a failed build leaves FILE as
it was. If DIR holds several plugins, each is built. Templates need no build and are
only checked; with -o, a single one is packed into a .wasm file or copied to a .j2 file.
The toolchain itself runs outside the sandbox.`,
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
	b.options = settings.Options
	if len(projects) == 0 {
		return b.buildTemplates(ctx, dir)
	}
	folders, targets, err := b.plan(dir, root, projects)
	if err != nil {
		return err
	}
	if b.host, err = host.New(b.app.HostOptions(c)); err != nil {
		return err
	}
	defer b.host.Close()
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
		if !isModule(target) {
			return nil, nil, cli.Usagef("%s would not be served: a plugin's file must end in .wasm", target)
		}
		if other, twice := taken[target]; twice {
			return nil, nil, cli.Usagef("%s and %s would both be built to %s; build them one at a time, or without -o", other, folder, target)
		}
		taken[target], folders, targets = folder, append(folders, folder), append(targets, target)
	}
	return folders, targets, nil
}

func isModule(file string) bool { return strings.EqualFold(filepath.Ext(file), ".wasm") }

// target takes a new name without an extension for a folder, since no such file is served.
func (b *builder) target(folder, name string) string {
	info, err := os.Stat(b.output)
	if err == nil && info.IsDir() || err != nil && filepath.Ext(b.output) == "" {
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
	if report.Err() != nil {
		fmt.Fprintf(b.app.Err, "%s was not written, since it does not load.\n", target)
		return cli.ErrReported
	}
	if len(report.Prompts) == 0 {
		return fmt.Errorf("%s was not written: a README or the like is never served, nor is a name that starts with . or _", target)
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	if err := durable.Replace(target, content); err != nil {
		return err
	}
	b.printPrompts(target+": "+roundSize(len(content)), report.Prompts)
	return nil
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
