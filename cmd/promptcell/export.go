package main

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/cli"
	"github.com/promptcell/promptcell/host"
)

func exportCommand(app *cli.App) *cobra.Command {
	var flags cli.Flags
	var options host.ExportOptions
	command := &cobra.Command{
		Use:   "export PATH",
		Short: "Print an MCP Description of the prompts",
		Long: `Print an MCP Description 0.7.0 document of the prompts, as JSON.

It describes a server on stdio or, with --url, one on Streamable HTTP.`,
		Args: cli.Args,
		RunE: func(command *cobra.Command, args []string) error {
			s, err := openWhole(command, app, &flags, args[0], "nothing was exported")
			if err != nil {
				return err
			}
			defer s.Close()
			if options.Bearer = s.Config.HasTokens(); options.URL == "" {
				options.Command = commandLine("serve", args[0], flags)
			}
			document, err := s.Tenant.Export(options)
			if err == nil {
				_, err = app.Out.Write(document)
			}
			return err
		},
	}
	flags.Register(command)
	command.Flags().StringVar(&options.Name, "name", "", "call the server `NAME` (default promptcell)")
	command.Flags().StringVar(&options.Version, "server-version", "", "state this `VERSION` (default promptcell's own)")
	command.Flags().StringVar(&options.URL, "url", "", "describe the MCP endpoint at `URL`")
	return command
}

// commandLine is another command on the same prompts, under the same settings.
func commandLine(command, path string, flags cli.Flags) []string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	line := []string{"promptcell", command, filepath.ToSlash(path)}
	if flags.Config != "" {
		line = append(line, "--config", filepath.ToSlash(flags.Config))
	}
	for _, dir := range flags.AllowLinks {
		line = append(line, "--allow-links", filepath.ToSlash(dir))
	}
	return line
}
