package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/cli"
	"github.com/promptcell/promptcell/cmd/promptcell/internal/config"
	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/host/publish"
)

const (
	tokenVariable = "PROMPTCELL_TOKEN"
	tokenHelp     = "\n\nThe token in " + tokenVariable + " picks the tenant, and needs the scope " + host.PublishScope + "."
)

// publishing holds the flags of push, history and rollback.
type publishing struct {
	app     *cli.App
	server  string
	asJSON  bool
	base    int64
	options host.PushOptions
}

func pushCommand(app *cli.App) *cobra.Command {
	p := &publishing{app: app}
	command := &cobra.Command{
		Use:   "push PATH --server URL",
		Short: "Publish a folder as a tenant's next revision",
		Long: `Publish a folder as a tenant's next revision, in place of all its prompts.

The server checks it first, and a folder with errors changes nothing. Hidden files and
what look like credentials stay here, and no link that leaves the folder is followed.` + tokenHelp,
		Example: `  promptcell push ./prompts --server https://prompts.example.com`,
		Args:    cli.Args,
		RunE: func(command *cobra.Command, args []string) error {
			if _, err := new(cli.Flags).OptionalPath(args); err != nil {
				return err
			}
			return p.change(command, cli.Base(args[0]), func(client *publish.Client) (host.Publication, error) {
				return client.Push(command.Context(), args[0], p.options)
			})
		},
	}
	p.registerChange(command)
	command.Flags().BoolVar(&p.options.AllowEmpty, "allow-empty", false, "publish a folder without prompts, which withdraws them all")
	return command
}

func rollbackCommand(app *cli.App) *cobra.Command {
	p := &publishing{app: app}
	command := &cobra.Command{
		Use:     "rollback REVISION --server URL",
		Short:   "Publish an earlier revision again",
		Long:    "Publish the files of an earlier revision again, as a new revision." + tokenHelp,
		Example: `  promptcell rollback 41 --server https://prompts.example.com`,
		Args:    cli.Args,
		RunE: func(command *cobra.Command, args []string) error {
			number, err := strconv.ParseInt(args[0], 10, 64)
			if err != nil || number < 1 {
				return cli.Usagef("REVISION is a number from `promptcell history`, not %q", args[0])
			}
			return p.change(command, "", func(client *publish.Client) (host.Publication, error) {
				return client.Rollback(command.Context(), number, p.options)
			})
		},
	}
	p.registerChange(command)
	return command
}

func historyCommand(app *cli.App) *cobra.Command {
	p := &publishing{app: app}
	var limit int
	command := &cobra.Command{
		Use:   "history --server URL",
		Short: "List a tenant's revisions",
		Long:  "List a tenant's revisions, newest first." + tokenHelp,
		Args:  cli.Args,
		RunE: func(command *cobra.Command, _ []string) error {
			if limit < 0 {
				return cli.Usagef("--limit cannot be negative")
			}
			client, err := p.client()
			if err != nil {
				return err
			}
			revisions := []host.Revision{}
			for before := int64(0); before != 1 && (limit == 0 || len(revisions) < limit); {
				page, err := client.History(command.Context(), before, max(0, limit-len(revisions)))
				if err != nil {
					return plain(err)
				}
				if len(page) == 0 || before > 0 && page[len(page)-1].Number >= before {
					break
				}
				revisions, before = append(revisions, page...), page[len(page)-1].Number
			}
			return p.printHistory(revisions)
		},
	}
	p.register(command)
	command.Flags().IntVar(&limit, "limit", 0, "list only the newest `N`")
	return command
}

func (p *publishing) register(command *cobra.Command) {
	command.Flags().StringVar(&p.server, "server", "", "the server's `URL`: https, or http on this machine")
	command.Flags().BoolVar(&p.asJSON, "json", false, "print the result as JSON")
}

func (p *publishing) registerChange(command *cobra.Command) {
	p.register(command)
	command.Flags().Int64Var(&p.base, "base", 0, "fail unless the latest revision is `N` (0 for none)")
	command.Flags().BoolVar(&p.options.Prune, "prune", false, "drop the oldest revisions if the history is full")
}

func (p *publishing) client() (*publish.Client, error) {
	if p.server == "" {
		return nil, cli.Usagef("--server is missing")
	}
	token := os.Getenv(tokenVariable)
	if token == "" {
		return nil, fmt.Errorf("%s is not set; put a token with the scope %s in it", tokenVariable, host.PublishScope)
	}
	return publish.NewClient(p.server, token, publish.Options{CacheDir: p.app.HostOptions(&config.Config{}).CacheDir})
}

// change runs a push or a rollback, and reports it. The files of its problems are below base.
func (p *publishing) change(command *cobra.Command, base string, send func(*publish.Client) (host.Publication, error)) error {
	if p.base < 0 {
		return cli.Usagef("--base cannot be negative")
	}
	if command.Flags().Changed("base") {
		p.options.Base = &p.base
	}
	client, err := p.client()
	if err != nil {
		return err
	}
	done := p.app.Progress("Waiting for the server's check")
	publication, err := send(client)
	done()
	cli.PrintProblems(p.app.Err, base, publication.Problems...)
	if err != nil {
		return plain(err)
	}
	if publication.PrunedThrough > 0 {
		fmt.Fprintf(p.app.Err, "the history was full, so the revisions up to %d were dropped\n", publication.PrunedThrough)
	}
	if p.asJSON {
		return p.app.PrintJSON(publication.Revision)
	}
	fmt.Fprintf(p.app.Out, "published revision %d: %s\n", publication.Revision.Number, describeRevision(publication.Revision))
	return nil
}

// plain drops an error's kind, whose advice would be about calls and not about pushes.
func plain(err error) error {
	if failure, ok := errors.AsType[*host.Error](err); ok {
		return errors.New(failure.Message)
	}
	return err
}

func describeRevision(r host.Revision) string {
	if r.Restores > 0 {
		return fmt.Sprintf("%s, rollback to %d", cli.Count(r.Prompts, "prompt"), r.Restores)
	}
	return cli.Count(r.Prompts, "prompt")
}

func (p *publishing) printHistory(revisions []host.Revision) error {
	if p.asJSON {
		return p.app.PrintJSON(map[string][]host.Revision{"revisions": revisions})
	}
	if len(revisions) == 0 {
		fmt.Fprintln(p.app.Err, "nothing is published yet; use `promptcell push`")
		return nil
	}
	table := tabwriter.NewWriter(p.app.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "REVISION\tTIME\tUSER\tDIGEST\tCONTENT")
	for _, r := range revisions {
		fmt.Fprintf(table, "%d\t%s\t%s\t%x\t%s\n", r.Number, r.Time.Format(time.RFC3339), r.User, r.Digest[:6], describeRevision(r))
	}
	return table.Flush()
}
