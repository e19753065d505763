// Promptcell serves MCP prompts, each in a WebAssembly sandbox.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/cli"
	"github.com/promptcell/promptcell/host"
)

// version is set by a release build, with -ldflags "-X main.version=…".
var version string

func main() {
	host.Init()
	app := cli.New(version)
	os.Exit(app.Run(rootCommand(app)))
}

func rootCommand(app *cli.App) *cobra.Command {
	root := &cobra.Command{
		Use:   "promptcell",
		Short: "Serve MCP prompts, each in a WebAssembly sandbox",
		Long: `Serve MCP prompts, each in a WebAssembly sandbox.

PATH is a folder of prompts, or one prompt file: a Jinja template, a compiled plugin,
a Claude Code, Gemini CLI or VS Code command, or a skill.`,
		Example: `  promptcell list ./prompts
  promptcell render ./prompts plan_vacation destination=Lisbon
  promptcell serve ./prompts`,
		Version: app.Version,
	}
	addGroup(root, "Use prompts",
		serveCommand(app),
		listCommand(app),
		renderCommand(app),
		completeCommand(app),
		checkCommand(app),
	)
	addGroup(root, "Write prompts",
		newCommand(app),
		devCommand(app),
		testCommand(app),
		buildCommand(app),
	)
	addGroup(root, "Review and audit",
		showCommand(app),
		lockCommand(app),
		diffCommand(app),
		exportCommand(app),
		auditCommand(app),
	)
	addGroup(root, "Run a shared server",
		tokenCommand(app),
		pushCommand(app),
		historyCommand(app),
		rollbackCommand(app),
	)
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}
