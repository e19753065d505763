package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/config"
	"github.com/promptcell/promptcell/cmd/promptcell/internal/project"
	"github.com/promptcell/promptcell/host"
)

// LoadingLabel is the progress label of a first load.
const LoadingLabel = "Loading prompts (the first compile takes longest)"

// HostOptions returns the options of a host under a configuration. Limits are each tenant's own.
func (a *App) HostOptions(c *config.Config) host.Options {
	return host.Options{Version: a.Version, MemoryBudget: c.MemoryBudget, CacheDir: os.Getenv("PROMPTCELL_CACHE")}
}

// Session is a PATH, loaded once.
type Session struct {
	Host   *host.Host
	Tenant *host.Tenant
	Config *config.Config
	Report host.Report
	// Base is the folder that problems name their files from.
	Base string
	// Caller holds every scope: whoever runs a command can read the files anyway.
	Caller host.Caller

	app *App
}

// Open loads path, with progress on a terminal. It prints no problems. The caller closes the session.
func (a *App) Open(ctx context.Context, flags *Flags, path string) (*Session, error) {
	c, settings, err := flags.Settings(path)
	if err != nil {
		return nil, err
	}
	h, err := host.New(a.HostOptions(c))
	if err != nil {
		return nil, err
	}
	s, err := a.Load(ctx, h, c, settings)
	if err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return s, nil
}

// Load is Open for a caller that has made the host and chosen the tenant's settings itself.
func (a *App) Load(ctx context.Context, h *host.Host, c *config.Config, settings config.Tenant) (*Session, error) {
	tenant, err := h.AddTenant(settings.Name, settings.Options)
	if err != nil {
		return nil, err
	}
	defer a.Progress(LoadingLabel)()
	report, err := tenant.LoadDir(ctx, settings.Dir)
	if err != nil {
		return nil, err
	}
	s := &Session{Host: h, Tenant: tenant, Config: c, Report: report, Base: Base(settings.Dir), app: a}
	for _, prompt := range report.Prompts {
		s.Caller.Scopes = append(s.Caller.Scopes, prompt.Scopes...)
	}
	slices.Sort(s.Caller.Scopes)
	s.Caller.Scopes = slices.Compact(s.Caller.Scopes)
	return s, nil
}

// Close closes the session's host.
func (s *Session) Close() { _ = s.Host.Close() }

// PrintErrors says which files did not load.
func (s *Session) PrintErrors() { PrintProblems(s.app.Err, s.Base, Errors(s.Report.Problems)...) }

// Prompt returns the prompt with that name, or nil.
func (s *Session) Prompt(name string) *host.Prompt {
	if i := slices.IndexFunc(s.Report.Prompts, func(p *host.Prompt) bool { return p.Name == name }); i >= 0 {
		return s.Report.Prompts[i]
	}
	return nil
}

// Fail reports a failed call, and returns the error for the command to return.
func (s *Session) Fail(err error) error {
	failed, ok := errors.AsType[*host.Error](err)
	if !ok {
		return err
	}
	PrintError(s.app.Err, s.Base, err)
	switch prompt := s.Prompt(failed.Prompt); {
	case prompt != nil && errors.Is(err, host.ErrInvalidArgument):
		fmt.Fprintf(s.app.Err, "usage: %s\n", Synopsis(prompt))
	case !errors.Is(err, host.ErrUnknownPrompt):
	case project.Is(s.Base):
		fmt.Fprintln(s.app.Err, "This folder holds a plugin's sources; run 'promptcell build DIR' to serve what they say now.")
	case len(Errors(s.Report.Problems)) > 0:
		fmt.Fprintln(s.app.Err, "If it is in a file that did not load, fix that first. 'promptcell list PATH' shows the prompts that did.")
	default:
		fmt.Fprintln(s.app.Err, "Run 'promptcell list PATH' to see the prompts.")
	}
	return ErrReported
}

// Synopsis is a prompt's name and arguments, with the optional ones in brackets.
func Synopsis(prompt *host.Prompt) string {
	synopsis := prompt.Name
	for _, argument := range prompt.Arguments {
		if argument.Required {
			synopsis += " " + argument.Name + "=…"
		} else {
			synopsis += " [" + argument.Name + "=…]"
		}
	}
	return synopsis
}
