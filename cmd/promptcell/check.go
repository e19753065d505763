package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/cli"
	"github.com/promptcell/promptcell/cmd/promptcell/internal/config"
	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/internal/text"
	"github.com/promptcell/promptcell/sdk"
	"github.com/promptcell/promptcell/sdk/invisible"
)

func checkCommand(app *cli.App) *cobra.Command {
	var flags cli.Flags
	command := &cobra.Command{
		Use:   "check [PATH]",
		Short: "Load everything and report every fault",
		Long: `Load everything and report every fault.

Each prompt is also rendered once with sample arguments. The exit code is 1 if there are
errors and 0 if there are only warnings. Without PATH, it checks the tenants of --config.`,
		Args: cli.Args,
		RunE: func(command *cobra.Command, args []string) error {
			path, err := flags.OptionalPath(args)
			if err != nil {
				return err
			}
			c, tenants, err := tenantsToCheck(&flags, path)
			if err != nil {
				return err
			}
			return check(command.Context(), app, c, tenants)
		},
	}
	flags.Register(command)
	return command
}

func tenantsToCheck(flags *cli.Flags, path string) (*config.Config, []config.Tenant, error) {
	if path != "" {
		c, tenant, err := flags.Settings(path)
		return c, []config.Tenant{tenant}, err
	}
	c, err := config.Load(flags.Config)
	if err != nil {
		return nil, nil, err
	}
	if len(c.Tenants) == 0 {
		return nil, nil, cli.Usagef("PATH is missing, and %s has no [[tenants]]", flags.Config)
	}
	return c, c.Tenants, c.CheckPlacement(c.Tenants)
}

func check(ctx context.Context, app *cli.App, c *config.Config, tenants []config.Tenant) error {
	h, err := host.New(app.HostOptions(c))
	if err != nil {
		return err
	}
	defer h.Close()
	var prompts, errs, warnings int
	for _, tenant := range tenants {
		if tenant.Dir == "" {
			continue
		}
		// The samples are not a caller's, so they do not count against the rate.
		tenant.Options.Quota.Rate, tenant.Options.Quota.Burst = 1e9, 0
		var problems []host.Problem
		if s, err := app.Load(ctx, h, c, tenant); err != nil {
			problems = []host.Problem{{Message: err.Error()}}
		} else {
			problems = findProblems(ctx, app, s, tenant)
			prompts += len(s.Report.Prompts)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		h.RemoveTenant(tenant.Name)
		cli.PrintProblems(app.Err, cli.Base(tenant.Dir), problems...)
		failed := len(cli.Errors(problems))
		errs, warnings = errs+failed, warnings+len(problems)-failed
	}
	fmt.Fprintf(app.Out, "%s, %s, %s\n", cli.Count(prompts, "prompt"), cli.Count(errs, "error"), cli.Count(warnings, "warning"))
	if errs > 0 {
		return cli.ErrReported
	}
	return nil
}

func findProblems(ctx context.Context, app *cli.App, s *cli.Session, tenant config.Tenant) []host.Problem {
	defer app.Progress("Rendering each prompt once")()
	problems := slices.Concat(s.Report.Problems, tenant.Unused(s.Report.Prompts))
	const configName = "promptcell.toml"
	if _, err := os.Stat(filepath.Join(s.Base, configName)); err == nil && s.Config.Path == "" {
		problems = append(problems, host.Problem{
			Location: host.Location{File: configName}, Warning: true, Message: "this file is not read unless it is given with --config",
		})
	}
	problems = append(problems, hiddenText(s)...)
	for _, prompt := range s.Report.Prompts {
		problems = append(problems, tryPrompt(ctx, s, prompt)...)
	}
	slices.SortStableFunc(problems, func(a, b host.Problem) int {
		return cmp.Or(cmp.Compare(a.Location.File, b.Location.File), a.Location.Line-b.Location.Line)
	})
	return problems
}

// hiddenText warns of invisible characters in the text files that templates can read, less
// those that loading has warned of: prompts, and partials with a literal name.
func hiddenText(s *cli.Session) (problems []host.Problem) {
	scanned, known := map[string]bool{}, map[string]bool{}
	for _, problem := range s.Report.Problems {
		known[problem.String()] = true
	}
	for _, prompt := range s.Report.Prompts {
		for _, file := range prompt.Files {
			if scanned[file.Path] {
				continue
			}
			scanned[file.Path] = true
			content, _ := s.Tenant.Content(prompt.Name, file.Path)
			if !utf8.Valid(content) {
				continue
			}
			for _, found := range invisible.Lines(string(content)) {
				problem := host.Problem{Location: host.Location{File: file.Path, Line: found.Line}, Warning: true, Message: found.Message}
				if !known[problem.String()] {
					problems = append(problems, problem)
				}
			}
		}
	}
	return problems
}

// tryPrompt renders a prompt, to find what loading cannot and to see what clients would get.
// A failure is only a warning: the values are made up, and a server may grant more than this does.
func tryPrompt(ctx context.Context, s *cli.Session, prompt *host.Prompt) []host.Problem {
	arguments := sampleArguments(prompt)
	result, err := s.Tenant.Render(ctx, host.Request{Name: prompt.Name, Arguments: arguments, Caller: s.Caller})
	problems := host.ClientWarnings(prompt, result)
	if err == nil && len(result.Messages) == 0 {
		problems = append(problems, host.Problem{Location: host.Location{File: prompt.Path}, Warning: true, Message: fmt.Sprintf(
			"prompt %q gives no messages (rendered with %s); add some text", prompt.Name, describeSample(prompt, arguments))})
	}
	failed, ok := errors.AsType[*host.Error](err)
	if !ok || errors.Is(err, host.ErrInvalidArgument) {
		return problems
	}
	problem := host.Problem{Location: failed.Location, Warning: true, Message: failed.Error(), Detail: cmp.Or(failed.Stack, failed.Usage.Log)}
	problem.Location.File = cmp.Or(problem.Location.File, prompt.Path)
	problem.Message += " (rendered with " + describeSample(prompt, arguments) + ")"
	return append(problems, problem)
}

func sampleArguments(prompt *host.Prompt) map[string]string {
	arguments := map[string]string{}
	for _, argument := range prompt.Arguments {
		switch offered := slices.Concat(argument.Enum, argument.Suggestions); {
		case !argument.Required:
		case len(offered) > 0:
			arguments[argument.Name] = offered[0]
		default:
			arguments[argument.Name] = sampleValue(argument)
		}
	}
	return arguments
}

func sampleValue(argument sdk.Argument) string {
	switch argument.Type {
	case sdk.Boolean:
		return "true"
	case sdk.Integer, sdk.Number:
		value := 1.0
		if argument.Min != nil {
			value = max(value, math.Ceil(*argument.Min))
		}
		if argument.Max != nil {
			value = min(value, *argument.Max)
		}
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return "x"
}

func describeSample(prompt *host.Prompt, arguments map[string]string) string {
	var pairs []string
	for _, argument := range prompt.Arguments {
		if value, given := arguments[argument.Name]; given {
			pairs = append(pairs, argument.Name+"="+text.Line(value))
		}
	}
	return cmp.Or(strings.Join(pairs, " "), "no arguments")
}
