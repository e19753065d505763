package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/cli"
	"github.com/promptcell/promptcell/cmd/promptcell/internal/playground"
	"github.com/promptcell/promptcell/cmd/promptcell/internal/workspace"
	"github.com/promptcell/promptcell/host"
)

const usualPlayground = "127.0.0.1:7766"

func devCommand(app *cli.App) *cobra.Command {
	d := developer{app: app, done: func() {}}
	command := &cobra.Command{
		Use:   "dev PATH",
		Short: "Try prompts in a browser as you edit them",
		Long: `Try prompts in a browser as you edit them.

It prints the playground's address, reloads prompts when they are saved, and rebuilds plugins
from their sources. Those builds stay in memory: 'promptcell build' writes a .wasm file.`,
		Args: cli.Args,
		RunE: func(command *cobra.Command, args []string) error { return d.run(command.Context(), args[0]) },
	}
	d.flags.Register(command)
	command.Flags().StringVar(&d.address, "http", "", "listen on the loopback address `ADDR` (default "+usualPlayground+", or a free port)")
	command.Flags().BoolVar(&d.noBuild, "no-build", false, noBuildUsage)
	return command
}

type developer struct {
	app     *cli.App
	flags   cli.Flags
	address string
	noBuild bool

	// last is the state that the terminal was told of, and done ends its progress line.
	last *workspace.State
	done func()
}

func (d *developer) run(ctx context.Context, path string) error {
	c, settings, err := d.flags.Settings(path)
	if err != nil {
		return err
	}
	h, err := host.New(d.app.HostOptions(c))
	if err != nil {
		return err
	}
	defer h.Close()
	var page *playground.Playground
	w, err := workspace.Open(h, path, workspace.Options{Tenant: settings.Options, NoBuild: d.noBuild, Changed: func(state *workspace.State) {
		page.Refresh()
		d.tell(cli.Base(path), state)
	}})
	if err != nil {
		return err
	}
	page = playground.New(w, path, inputLimit(settings.Options))
	listener, err := playground.Listen(cmp.Or(d.address, usualPlayground))
	if err != nil && d.address == "" {
		listener, err = playground.Listen("127.0.0.1:0")
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(d.app.Out, "Playground: http://%s/\n", listener.Addr())

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	server := &http.Server{Handler: page, ReadHeaderTimeout: 10 * time.Second, BaseContext: func(net.Listener) context.Context { return ctx }}
	defer server.Close()
	go func() { stop(server.Serve(listener)) }()
	d.done = d.app.Progress(cli.LoadingLabel)
	err = w.Watch(ctx)
	d.done()
	if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
		err = cmp.Or(err, cause)
	}
	return err
}

// inputLimit is no less than what any prompt takes. The limit itself is the host's to enforce.
func inputLimit(options host.TenantOptions) int64 {
	most := max(options.Limits.Input, 16<<20)
	for _, prompt := range options.Prompts {
		most = max(most, prompt.Limits.Input)
	}
	return most
}

// tell writes to the terminal what has changed, once any build is over.
func (d *developer) tell(base string, state *workspace.State) {
	d.done()
	switch {
	case state.Building != "":
		d.done = d.app.Progress("Building " + state.Building)
	case state.Loading:
		d.done = d.app.Progress(cli.LoadingLabel)
	case d.last == nil || !slices.Equal(d.last.Problems, state.Problems) ||
		!slices.EqualFunc(d.last.Prompts, state.Prompts, func(a, b *host.Prompt) bool { return a.Digest == b.Digest }):
		d.last = state
		errs := cli.Errors(state.Problems)
		cli.PrintProblems(d.app.Err, base, errs...)
		fmt.Fprintf(d.app.Err, "%s %s, %s\n", time.Now().Format(time.TimeOnly), cli.Count(len(state.Prompts), "prompt"), cli.Count(len(errs), "error"))
	}
}
