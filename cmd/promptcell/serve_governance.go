package main

import (
	"github.com/spf13/cobra"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/cli"
	"github.com/promptcell/promptcell/cmd/promptcell/internal/config"
	"github.com/promptcell/promptcell/host"
)

// governance is serve's --audit and --locked.
type governance struct {
	audit  host.AuditOptions
	locked bool
}

func (g *governance) register(command *cobra.Command) {
	command.Flags().StringVar(&g.audit.File, "audit", "", "record every prompts/get and catalog change in `FILE`")
	command.Flags().BoolVar(&g.locked, "locked", false, "serve only what promptcell.lock approves")
}

// checkStart refuses what would leave a server running without the protection it was asked for,
// or with nothing to serve.
func (g *governance) checkStart(command *cobra.Command, path string) error {
	if command.Flags().Changed("audit") && g.audit.File == "" {
		return cli.Usagef("--audit needs a file")
	}
	if !g.locked || path == "" {
		return nil
	}
	_, err := readLock(path)
	return err
}

// apply comes before the host is made, so that a refused log is not created first.
func (g *governance) apply(tenants []config.Tenant, err error) ([]config.Tenant, error) {
	for i := 0; i < len(tenants) && err == nil; i++ {
		tenants[i].Options.Locked = g.locked
		err = g.audit.CheckOutside(tenants[i].Dir, tenants[i].Options.AllowLinks)
	}
	return tenants, err
}
