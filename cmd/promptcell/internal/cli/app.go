// Package cli is what the commands share: their streams, exit codes, common flags, the way
// to a loaded tenant, and the wording of problems and errors.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/promptcell/promptcell/sdk/spell"
)

// The exit codes.
const (
	exitSuccess = 0
	exitFailure = 1
	exitUsage   = 2
)

// ErrReported makes a command fail after it has said why.
var ErrReported = errors.New("failed")

type usageError struct{ error }

// Usagef returns an error for a wrong command line.
func Usagef(format string, values ...any) error { return usageError{fmt.Errorf(format, values...)} }

// App is one run of the program.
type App struct {
	Version string
	// Out takes results. It is exact, unless it is a terminal: then control characters are escaped.
	Out *Stream
	// Err takes diagnostics, and always escapes control characters.
	Err *Stream
}

// New returns the app of this process.
func New(version string) *App {
	if info, ok := debug.ReadBuildInfo(); ok {
		version = cmp.Or(version, info.Main.Version)
	}
	return &App{Version: cmp.Or(version, "(devel)"), Out: newStream(os.Stdout, false), Err: newStream(os.Stderr, true)}
}

// Run runs the command line and returns the exit code. A command's context ends at the first
// interrupt or SIGTERM; a second one ends the process.
func (a *App) Run(root *cobra.Command) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)

	root.SetOut(a.Out)
	root.SetErr(a.Err)
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetVersionTemplate("promptcell {{.Version}}\n")
	// A group runs only to refuse, so its own line would repeat the one that cobra adds.
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), "{{if .Runnable}}", "{{if not .HasAvailableSubCommands}}", 1))
	root.SetFlagErrorFunc(explainFlagError)
	root.InitDefaultCompletionCmd()
	started := false
	prepare(root, &started)

	command, err := root.ExecuteContextC(ctx)
	if err == nil && a.Out.failure != nil {
		err, started = fmt.Errorf("cannot write the result: %w", a.Out.failure), true
	}
	_, misused := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return exitSuccess
	case misused || !started:
		fmt.Fprintf(a.Err, "error: %v\nusage: %s\nRun '%s --help' for more.\n", err, command.UseLine(), command.CommandPath())
		return exitUsage
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		fmt.Fprintln(a.Err, "interrupted")
	default:
		PrintError(a.Err, "", err)
	}
	return exitFailure
}

// prepare has each command note that it started, since whatever cobra refuses before that is
// wrong usage. A command that only groups others refuses to run without one of them.
func prepare(command *cobra.Command, started *bool) {
	if !command.Runnable() {
		command.Args, command.RunE = cobra.ArbitraryArgs, needSubcommand
		command.Use, command.DisableFlagsInUseLine = command.Name()+" [command]", true
	}
	if run := command.RunE; run != nil {
		command.RunE = func(command *cobra.Command, args []string) error {
			*started = true
			return run(command, args)
		}
	}
	for _, child := range command.Commands() {
		prepare(child, started)
	}
}

func needSubcommand(command *cobra.Command, args []string) error {
	var names []string
	for _, child := range command.Commands() {
		if child.IsAvailableCommand() {
			names = append(names, child.Name())
		}
	}
	choices := "; choose from " + strings.Join(names, ", ")
	if len(args) == 0 {
		return Usagef("a command is missing%s", choices)
	}
	return Usagef("unknown command %q%s", args[0], cmp.Or(spell.Hint(args[0], names), choices))
}

// Args checks a command's arguments against the words after its name in Use, where "[X]" is
// optional and "[X]..." takes any number.
func Args(command *cobra.Command, args []string) error {
	words := strings.Fields(command.Use)[1:]
	if flag := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(strings.TrimPrefix(word, "["), "-") }); flag >= 0 {
		words = words[:flag]
	}
	switch {
	case len(args) < len(words) && !strings.HasPrefix(words[len(args)], "["):
		return Usagef("%s is missing", words[len(args)])
	case len(args) > len(words) && !strings.HasSuffix(strings.Join(words, " "), "..."):
		return Usagef("unexpected argument %q", args[len(words)])
	}
	return nil
}
