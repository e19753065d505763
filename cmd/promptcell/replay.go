package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/cli"
	"github.com/promptcell/promptcell/cmd/promptcell/internal/config"
	"github.com/promptcell/promptcell/host"
)

// replay is the command's flags.
type replay struct {
	app *cli.App
	host.ReplayOptions
	values []string
	config string
	asJSON bool
}

func replayCommand(app *cli.App) *cobra.Command {
	r := &replay{app: app}
	command := &cobra.Command{
		Use:   "replay FILE [FILE]...",
		Short: "Render recorded calls again and confirm the same bytes",
		Long: `Render recorded calls again, from the archive beside the log, and confirm the same bytes.

The exit code is 1 if any call differs or the chain is broken. A record with sensitive values
is replayed only if --value gives the ones it had; NAME=@FILE and NAME=@- keep them out of
the shell's history.`,
		Example: `  promptcell audit replay audit.jsonl
  promptcell audit replay audit.jsonl --id 5f0c1e9a7b3d42c68e01aa47 --value token=@token.txt`,
		Args: cli.Args,
		RunE: func(command *cobra.Command, args []string) error {
			r.Files = args
			if err := r.prepare(command); err != nil {
				return err
			}
			whole, err := checkChain(command, app, args)
			if err == nil {
				err = r.run(command.Context())
			}
			if err == nil && !whole {
				return cli.ErrReported
			}
			return err
		},
	}
	flags := command.Flags()
	flags.StringVar(&r.ID, "id", "", "replay the call with this `ID` alone, and print its messages")
	flags.BoolVar(&r.asJSON, "json", false, "with --id, print the result of MCP's prompts/get")
	flags.StringArrayVar(&r.values, "value", nil, "give a sensitive value as `NAME=VALUE` (repeatable)")
	flags.StringVar(&r.Archive, "archive", "", "take content from `DIR` (default: beside the log)")
	flags.StringVar(&r.KeyFile, "key", "", "take the secret from `FILE` (default: beside the log)")
	flags.StringVar(&r.config, "config", "", "take the memory budget and higher limits from `FILE`")
	return command
}

func (r *replay) prepare(command *cobra.Command) (err error) {
	if r.ID == "" && (r.asJSON || command.Flags().Changed("id")) {
		return cli.Usagef("--id needs a record's id, and --json needs --id")
	}
	r.Values, err = cli.ParseValues(command.Context(), r.values)
	return err
}

func (r *replay) run(ctx context.Context) error {
	c, err := config.Load(r.config)
	if err != nil {
		return err
	}
	options := r.app.HostOptions(c)
	options.Limits = c.Default.Options.Limits
	h, err := host.New(options)
	if err != nil {
		return err
	}
	defer h.Close()
	if r.ID != "" {
		return r.one(ctx, h)
	}
	return r.all(ctx, h)
}

func (r *replay) one(ctx context.Context, h *host.Host) error {
	for call, err := range h.Replay(ctx, r.ReplayOptions) {
		switch {
		case err != nil:
			return err
		case call.NeedsValues:
			return fmt.Errorf("%s; sensitive values are given with --value NAME=VALUE", verdictLine(call))
		case call.Verdict != host.Identical:
			return errors.New(verdictLine(call))
		case call.Err != nil:
			fmt.Fprintf(r.app.Err, "%s: the call failed, and fails the same way now: %v\n", verdictLine(call), call.Err)
			return nil
		}
		fmt.Fprintln(r.app.Err, verdictLine(call))
		if r.asJSON {
			return r.app.PrintJSON(call.Result)
		}
		return cli.PrintMessages(r.app.Out, call.Result.Messages)
	}
	return nil
}

func (r *replay) all(ctx context.Context, h *host.Host) error {
	counts, calls, valuesUsed := map[host.Verdict]int{}, 0, len(r.Values) == 0
	for call, err := range h.Replay(ctx, r.ReplayOptions) {
		if err != nil {
			return err
		}
		calls++
		counts[call.Verdict]++
		if valuesUsed = valuesUsed || call.UsedValues; call.Verdict == host.Mismatch || call.Verdict == host.NotReplayable {
			fmt.Fprintln(r.app.Out, verdictLine(call))
		}
	}
	fmt.Fprintf(r.app.Out, "%s: %d %s", cli.Count(calls, "call"), counts[host.Identical], host.Identical)
	for _, verdict := range []host.Verdict{host.Mismatch, host.NotReplayable, host.NotRendered} {
		if counts[verdict] > 0 {
			fmt.Fprintf(r.app.Out, ", %d %s", counts[verdict], verdict)
		}
	}
	fmt.Fprintln(r.app.Out)
	switch {
	case counts[host.Mismatch] > 0:
		return cli.ErrReported
	case !valuesUsed:
		return errors.New("the values of --value fit no record; they need the log's key, and those from a file include its last line break")
	}
	return nil
}

func verdictLine(call host.Replayed) string {
	line := fmt.Sprintf("%s: %s %s: %s", call.Place, call.ID, call.Prompt, call.Verdict)
	if call.Reason != "" {
		line += ": " + call.Reason
	}
	return line
}
