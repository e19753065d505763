package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/cli"
	"github.com/promptcell/promptcell/cmd/promptcell/internal/config"
	"github.com/promptcell/promptcell/cmd/promptcell/internal/server"
	"github.com/promptcell/promptcell/host"
)

// serve is the command's flags, and what it has made of them.
type serve struct {
	app *cli.App
	cli.Flags
	path, http, metrics string
	tlsCert, tlsKey     string
	logFormat           string
	logLevel            slog.Level
	options             host.ServeOptions
	governance          governance

	log *server.Log
}

func serveCommand(app *cli.App) *cobra.Command {
	s := &serve{app: app}
	command := &cobra.Command{
		Use:   "serve [PATH]",
		Short: "Serve prompts over MCP, and reload them as they change",
		Long: `Serve prompts over MCP, and reload them as they change.

It speaks on standard input and output or, with --http, Streamable HTTP at /mcp.
With --http and tenants in the configuration, PATH can be left out.`,
		Example: `  promptcell serve ./prompts
  promptcell serve ./prompts --http 127.0.0.1:8080
  promptcell serve --config promptcell.toml --http :8443 --tls-cert cert.pem --tls-key key.pem`,
		Args: cli.Args,
		RunE: func(command *cobra.Command, args []string) (err error) {
			if s.path, err = s.OptionalPath(args); err != nil {
				return err
			}
			if err := s.checkUsage(command); err != nil {
				return err
			}
			if err := s.governance.checkStart(command, s.path); err != nil {
				return err
			}
			return s.run(command.Context())
		},
	}
	s.register(command)
	return command
}

func (s *serve) register(command *cobra.Command) {
	s.Register(command)
	s.governance.register(command)
	flags := command.Flags()
	flags.TextVar(&s.options.Profile, "for", host.AnyClient, "adapt to the limits of a `CLIENT`: gemini-cli or zed")
	flags.StringSliceVar(&s.options.StdioCaller.Scopes, "scope", nil, "grant the stdio client a `SCOPE` (repeatable)")
	flags.StringVar(&s.http, "http", "", "serve Streamable HTTP on `ADDR`, such as 127.0.0.1:8080")
	flags.StringVar(&s.tlsCert, "tls-cert", "", "speak HTTPS with the PEM certificate in `FILE`")
	flags.StringVar(&s.tlsKey, "tls-key", "", "the certificate's private key `FILE`")
	flags.StringSliceVar(&s.options.AllowedHosts, "allow-host", nil, "accept requests addressed to `NAME`, as behind a proxy (repeatable)")
	flags.StringSliceVar(&s.options.AllowedOrigins, "allow-origin", nil, "accept requests from web pages at `URL` (repeatable)")
	flags.BoolVar(&s.options.AllowUnauthenticated, "allow-unauthenticated", false, "listen beyond loopback although there are no tokens")
	flags.StringVar(&s.metrics, "metrics", "", "serve Prometheus text at /metrics on `ADDR`")
	flags.StringVar(&s.logFormat, "log-format", "text", "log in this `FORMAT`: text or json")
	flags.TextVar(&s.logLevel, "log-level", slog.LevelInfo, "log from this `LEVEL` up: debug, info, warn or error")
	for flag, choices := range map[string][]string{
		"for": {"gemini-cli", "zed"}, "log-format": {"text", "json"}, "log-level": {"debug", "info", "warn", "error"},
	} {
		_ = command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
	}
}

func (s *serve) checkUsage(command *cobra.Command) error {
	given := command.Flags().Changed
	for _, flag := range []string{"tls-cert", "tls-key", "allow-host", "allow-origin", "allow-unauthenticated"} {
		if given(flag) && !given("http") {
			return cli.Usagef("--%s needs --http", flag)
		}
	}
	for flag, address := range map[string]string{"http": s.http, "metrics": s.metrics} {
		if _, _, err := net.SplitHostPort(address); given(flag) && (err != nil || strings.Contains(address, "/")) {
			return cli.Usagef("--%s needs a host and a port, such as 127.0.0.1:8080, not %q", flag, address)
		}
	}
	switch {
	case s.path == "" && s.http == "":
		return cli.Usagef("PATH is missing; the tenants of a configuration are served with --http")
	case s.http != "" && given("scope"):
		return cli.Usagef("--scope is for stdio; over HTTP, scopes come from a caller's token")
	case (given("tls-cert") || given("tls-key")) && (s.tlsCert == "" || s.tlsKey == ""):
		return cli.Usagef("--tls-cert and --tls-key go together")
	case s.logFormat != "text" && s.logFormat != "json":
		return cli.Usagef("--log-format is text or json, not %q", s.logFormat)
	}
	return nil
}

func (s *serve) run(ctx context.Context) error {
	// Unless the signal is asked for, Go ends a program whose output or log has lost its reader.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	s.log = server.NewLog(s.app.Err, s.logFormat == "json", s.logLevel)
	c, err := config.Load(s.Config)
	if err != nil {
		return err
	}
	all, err := s.tenantsOf(c)
	if err != nil {
		return err
	}
	if len(all) == 0 {
		return cli.Usagef("PATH is missing, and %s has no [[tenants]]", s.Config)
	}
	options := s.app.HostOptions(c)
	options.Logger, options.Audit = s.log.Logger, s.governance.audit
	if s.metrics != "" {
		var stop func()
		if options.MeterProvider, stop, err = server.ServeMetrics(s.metrics, s.log); err != nil {
			return err
		}
		defer stop()
	}
	if s.http != "" {
		var closeStore func()
		if options.Store, closeStore, err = server.OpenStore(c.Store); err != nil {
			return err
		}
		defer closeStore()
	}
	h, err := host.New(options)
	if err != nil {
		return err
	}
	defer h.Close()

	s.log.FirstLoad = s.app.Progress(cli.LoadingLabel)
	defer s.log.FirstLoad()
	if !slices.ContainsFunc(all, func(t config.Tenant) bool { return t.Dir != "" }) {
		s.log.FirstLoad()
	}
	// Loading ends with the host, not with the signal: calls that wait for it are still answered.
	loading := context.WithoutCancel(ctx)
	tenants := server.NewTenants(h, s.log)
	if err := tenants.Start(loading, all); err != nil {
		return err
	}
	if s.http == "" {
		return s.serveStdio(ctx, h.Tenant(all[0].Name))
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	local := s.resolveAddress()
	s.log.HasIssuer = c.OIDC != nil
	go tenants.Follow(ctx, c, s.tenantsOf)
	s.log.WarnOfUnreachable(all)
	// An open server gets the function too, so that tokens added later take effect. Only one that
	// must be refused goes without.
	if server.NeedTokens(all) || s.options.AllowUnauthenticated || local {
		s.options.Authenticate = tenants.Authenticate
	}
	if c.OIDC != nil {
		if err := tenants.AcceptOIDC(*c.OIDC, &s.options); err != nil {
			return err
		}
	}
	return s.serveHTTP(ctx, h, c, local)
}

func (s *serve) tenantsOf(c *config.Config) ([]config.Tenant, error) {
	if s.http != "" {
		return s.governance.apply(c.All(s.path, s.AllowLinks))
	}
	only := []config.Tenant{c.Served(s.path, s.AllowLinks)}
	return s.governance.apply(only, c.CheckPlacement(only))
}

func (s *serve) serveStdio(ctx context.Context, tenant *host.Tenant) error {
	if s.app.Out.IsTerminal() {
		s.log.Info("waiting for an MCP client on standard input; to see a prompt, use `promptcell render`")
	}
	return tenant.ServeStdio(ctx, os.Stdin, s.app.Out.Direct(), s.options)
}

func (s *serve) serveHTTP(ctx context.Context, h *host.Host, c *config.Config, local bool) (err error) {
	options := s.options
	options.AllowedHosts = slices.Concat(c.AllowedHosts, options.AllowedHosts)
	options.AllowedOrigins = slices.Concat(c.AllowedOrigins, options.AllowedOrigins)
	options.Listening = func(url string) { s.log.Info("serving MCP", "url", url) }
	if s.tlsCert != "" {
		if options.TLS, err = server.TLS(s.tlsCert, s.tlsKey, s.log); err != nil {
			return err
		}
	} else if (c.HasTokens() || c.OIDC != nil) && !local {
		s.log.Warn("tokens cross the network unencrypted, unless a proxy in front speaks HTTPS; see --tls-cert")
	}
	err = h.ListenAndServe(ctx, s.http, options)
	if errors.Is(err, host.ErrUnprotected) {
		return fmt.Errorf("%w; listen on 127.0.0.1, add a token from `promptcell token` to --config, or pass --allow-unauthenticated", err)
	}
	return err
}

// resolveAddress replaces a name in --http with its address, so that the listener gets the one
// that is judged here.
func (s *serve) resolveAddress() (loopback bool) {
	resolved, err := net.ResolveTCPAddr("tcp", s.http)
	if err != nil {
		return false
	}
	s.http = resolved.String()
	return resolved.IP.IsLoopback()
}
