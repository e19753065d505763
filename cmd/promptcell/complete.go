package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/cli"
	"github.com/promptcell/promptcell/host"
)

func completeCommand(app *cli.App) *cobra.Command {
	var flags cli.Flags
	var others []string
	var asJSON bool
	command := &cobra.Command{
		Use:               "complete PATH NAME ARGUMENT [PREFIX]",
		Short:             "Suggest values for a prompt's argument",
		Example:           `  promptcell complete ./prompts opening_guide opening_name si`,
		Args:              cli.Args,
		ValidArgsFunction: app.Suggest(&flags, cli.SuggestArgument),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			values, err := cli.ParseValues(ctx, others)
			if err != nil {
				return err
			}
			s, err := app.Open(ctx, &flags, args[0])
			if err != nil {
				return err
			}
			defer s.Close()
			s.PrintErrors()
			completion, err := s.Tenant.Complete(ctx, host.CompletionRequest{
				Name: args[1], Argument: args[2], Value: strings.Join(args[3:], ""), Arguments: values, Caller: s.Caller,
			})
			if err != nil {
				return s.Fail(err)
			}
			if asJSON {
				return app.PrintJSON(completion)
			}
			for _, value := range completion.Values {
				fmt.Fprintln(app.Out, strings.ReplaceAll(value, "\n", `\n`))
			}
			if more := completion.Total - len(completion.Values); more > 0 {
				fmt.Fprintf(app.Err, "%d more; give a longer prefix\n", more)
			}
			return nil
		},
	}
	flags.Register(command)
	command.Flags().StringArrayVar(&others, "with", nil, "another argument's `KEY=VALUE`, as context (repeatable)")
	command.Flags().BoolVar(&asJSON, "json", false, "print the result of MCP's completion/complete")
	return command
}
