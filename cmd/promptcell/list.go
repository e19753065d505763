package main

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/cli"
	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/internal/text"
)

func listCommand(app *cli.App) *cobra.Command {
	var flags cli.Flags
	var asJSON bool
	command := &cobra.Command{
		Use:   "list PATH",
		Short: "List the prompts and their arguments",
		Args:  cli.Args,
		RunE: func(command *cobra.Command, args []string) error {
			s, err := app.Open(command.Context(), &flags, args[0])
			if err != nil {
				return err
			}
			defer s.Close()
			s.PrintErrors()
			if asJSON {
				return app.PrintJSON(map[string][]*host.Prompt{"prompts": append([]*host.Prompt{}, s.Report.Prompts...)})
			}
			if len(s.Report.Prompts) == 0 {
				fmt.Fprintf(app.Err, "%s has no prompts; add a .j2, .md, .toml or .wasm file\n", args[0])
			}
			_, err = app.Out.Write(formatList(s.Report.Prompts))
			return err
		},
	}
	flags.Register(command)
	command.Flags().BoolVar(&asJSON, "json", false, "print the result of MCP's prompts/list")
	return command
}

func formatList(prompts []*host.Prompt) []byte {
	var out bytes.Buffer
	for _, prompt := range prompts {
		out.WriteString(cli.Synopsis(prompt))
		if prompt.Deprecated {
			out.WriteString(" (deprecated)")
		}
		if len(prompt.Scopes) > 0 {
			fmt.Fprintf(&out, " (needs scope %s)", strings.Join(prompt.Scopes, ", "))
		}
		if about := cmp.Or(prompt.Description.Description, prompt.Title); about != "" {
			out.WriteString("\n    " + text.Line(about))
		}
		out.WriteByte('\n')
	}
	return out.Bytes()
}
