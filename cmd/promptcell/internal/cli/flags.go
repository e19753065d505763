package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/config"
	"github.com/promptcell/promptcell/sdk/spell"
)

// Flags are those of every command that loads prompts.
type Flags struct {
	Config     string
	AllowLinks []string
}

// Register adds the flags to a command.
func (f *Flags) Register(command *cobra.Command) {
	command.Flags().StringVar(&f.Config, "config", "", "read limits, prompt settings and tenants from `FILE`")
	command.Flags().StringArrayVar(&f.AllowLinks, "allow-links", nil, "follow links that lead into `DIR` (repeatable)")
	_ = command.MarkFlagFilename("config", "toml") // these fail only for a flag that does not exist
	_ = command.MarkFlagDirname("allow-links")
}

// Settings reads the configuration, and returns the tenant that serves path under it.
func (f *Flags) Settings(path string) (*config.Config, config.Tenant, error) {
	if _, err := f.OptionalPath([]string{path}); err != nil {
		return nil, config.Tenant{}, err
	}
	c, err := config.Load(f.Config)
	if err != nil {
		return nil, config.Tenant{}, err
	}
	tenant := c.Served(path, f.AllowLinks)
	return c, tenant, c.CheckPlacement([]config.Tenant{tenant})
}

// OptionalPath returns the PATH of a command that can do with the tenants of --config instead.
func (f *Flags) OptionalPath(args []string) (string, error) {
	switch {
	case len(args) > 0 && args[0] == "":
		return "", Usagef("PATH is empty; use . for the current folder")
	case len(args) > 0:
		return args[0], nil
	case f.Config == "":
		return "", Usagef("PATH is missing")
	case len(f.AllowLinks) > 0:
		return "", Usagef("--allow-links is for PATH; give a tenant allow_links in the configuration")
	}
	return "", nil
}

func explainFlagError(command *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	var names []string
	command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
	typed := cmp.Or(unknown.GetSpecifiedShortnames(), unknown.GetSpecifiedName())
	return fmt.Errorf("%w%s", err, spell.Hint("--"+typed, names))
}
