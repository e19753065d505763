package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/cli"
	"github.com/promptcell/promptcell/host"
)

func renderCommand(app *cli.App) *cobra.Command {
	var flags cli.Flags
	var asJSON bool
	command := &cobra.Command{
		Use:   "render PATH NAME [KEY=VALUE]...",
		Short: "Render one prompt",
		Long: `Render one prompt.

KEY=@FILE takes the value from a text file and KEY=@- from standard input.
Write @@ for a value that starts with @.`,
		Example: `  promptcell render ./prompts plan_vacation destination=Lisbon days=3
  git diff | promptcell render ./prompts code_review code=@-`,
		Args:              cli.Args,
		ValidArgsFunction: app.Suggest(&flags, cli.SuggestValues),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			values, err := cli.ParseValues(ctx, args[2:])
			if err != nil {
				return err
			}
			s, err := app.Open(ctx, &flags, args[0])
			if err != nil {
				return err
			}
			defer s.Close()
			s.PrintErrors()
			result, err := s.Tenant.Render(ctx, host.Request{Name: args[1], Arguments: values, Caller: s.Caller})
			if err != nil {
				return s.Fail(err)
			}
			cli.PrintLog(app.Err, result.Usage.Log)
			if asJSON {
				return app.PrintJSON(result)
			}
			if len(result.Messages) == 0 {
				fmt.Fprintln(app.Err, "the prompt gave no messages")
			}
			return cli.PrintMessages(app.Out, result.Messages)
		},
	}
	flags.Register(command)
	command.Flags().BoolVar(&asJSON, "json", false, "print the result of MCP's prompts/get")
	return command
}
