package server

import (
	"context"
	"io"
	"log/slog"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/cli"
	"github.com/promptcell/promptcell/cmd/promptcell/internal/config"
	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/internal/text"
)

// Log is a server's log. As text it shows problems as the check command does; as JSON every
// line is a record.
type Log struct {
	*slog.Logger
	// FirstLoad, if set, is called when a tenant's first load has ended.
	FirstLoad func()
	// HasIssuer says that OIDC tokens can lead to any tenant.
	HasIssuer bool
	// plain is nil for JSON.
	plain io.Writer
}

// NewLog returns a log of the records from level up.
func NewLog(out io.Writer, asJSON bool, level slog.Level) *Log {
	options := &slog.HandlerOptions{Level: level}
	if !asJSON {
		return &Log{Logger: slog.New(slog.NewTextHandler(out, options)), plain: out}
	}
	// Escaping before the encoder keeps the stream from escaping after it, which would break the JSON.
	options.ReplaceAttr = func(_ []string, attribute slog.Attr) slog.Attr {
		if _, isError := attribute.Value.Any().(error); isError || attribute.Value.Kind() == slog.KindString {
			attribute.Value = slog.StringValue(text.Printable(attribute.Value.String()))
		}
		return attribute
	}
	return &Log{Logger: slog.New(slog.NewJSONHandler(out, options))}
}

// WarnOfUnreachable names the tenants that no token leads to, when tokens are needed.
func (l *Log) WarnOfUnreachable(all []config.Tenant) {
	if !NeedTokens(all) || l.HasIssuer {
		return
	}
	for _, tenant := range all {
		if len(tenant.Tokens) == 0 {
			l.Warn("no token leads to this tenant; make one with `promptcell token`", "tenant", tenant.Name)
		}
	}
}

// loadsOf returns what reports a tenant's loads. It tells of each error once for as long as
// it lasts, and of the number of warnings when that changes.
func (l *Log) loadsOf(settings func() *config.Tenant) func(host.Report, error) {
	var told map[host.Problem]bool
	var warnings int
	return func(report host.Report, err error) {
		tenant := settings()
		if told == nil && l.FirstLoad != nil {
			l.FirstLoad()
		}
		errs := cli.Errors(report.Problems)
		if count := len(report.Problems) - len(errs); err == nil && count != warnings {
			if warnings = count; count > 0 {
				l.Info("`promptcell check` has warnings about the prompts", "tenant", tenant.Name, "warnings", count)
			}
		}
		if err != nil {
			errs = []host.Problem{{Message: tenant.Dir + ": " + err.Error()}}
		} else {
			errs = append(errs, tenant.Unused(report.Prompts)...)
		}
		var news []host.Problem
		before := told
		told = map[host.Problem]bool{}
		for _, problem := range errs {
			if told[problem] = true; !before[problem] {
				news = append(news, problem)
			}
		}
		if len(news) > 0 {
			l.problems(tenant.Name, cli.Base(tenant.Dir), news)
		} else if len(before) > 0 && len(told) == 0 {
			l.Info("all files load again", "tenant", tenant.Name)
		}
	}
}

func (l *Log) problems(tenant, base string, problems []host.Problem) {
	ctx := context.Background()
	for _, problem := range problems {
		level := slog.LevelError
		if problem.Warning {
			level = slog.LevelWarn
		}
		if l.plain == nil {
			at := cli.Locate(base, problem.Location)
			l.Log(ctx, level, problem.Message, "tenant", tenant, "file", at.File, "line", at.Line, "source", at.Excerpt, "detail", problem.Detail)
		} else if l.Enabled(ctx, level) {
			cli.PrintProblems(l.plain, base, problem)
		}
	}
}
