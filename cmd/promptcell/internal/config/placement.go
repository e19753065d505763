package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/internal/place"
)

// CheckPlacement refuses folders from which a prompt could read the file's tokens, or
// another tenant's prompts.
func (c *Config) CheckPlacement(served []Tenant) error {
	owners := map[string]string{}
	hasTokens := c.HasTokens()
	for _, tenant := range served {
		if tenant.Dir == "" {
			continue
		}
		owners[place.Root(tenant.Dir)] = tenant.Name
		if !hasTokens {
			continue
		}
		if place.Inside(c.Path, tenant.Dir) {
			return fmt.Errorf("the configuration %s has tokens and is inside the served folder %s; move it out", c.Path, tenant.Dir)
		}
		// No link is followed to a file of this name.
		if strings.EqualFold(filepath.Base(place.Resolve(c.Path)), "promptcell.toml") {
			continue
		}
		for _, dir := range tenant.Options.AllowLinks {
			if place.Inside(c.Path, dir) {
				return fmt.Errorf("the configuration %s has tokens and is inside %s, which links may lead into; move it out", c.Path, dir)
			}
		}
	}
	return cmp.Or(checkNesting(served, owners), c.checkStore(served))
}

func checkNesting(served []Tenant, owners map[string]string) error {
	for _, tenant := range served {
		if tenant.Dir == "" {
			continue
		}
		for _, dir := range place.Above(place.Root(tenant.Dir)) {
			if owner, taken := owners[dir]; taken {
				return fmt.Errorf("the folder %s of tenant %q is inside that of tenant %q, who would get its prompts; put them side by side",
					tenant.Dir, tenant.Name, owner)
			}
		}
	}
	return nil
}

// Served returns the tenant that serves a path from the command line: the configured one whose
// folder it is, or else the default one.
func (c *Config) Served(path string, allowLinks []string) Tenant {
	tenant := c.Default
	if i := slices.IndexFunc(c.Tenants, func(t Tenant) bool { return place.SameFile(t.Dir, path) }); i >= 0 {
		tenant = c.Tenants[i]
	}
	tenant.Name, tenant.Dir = cmp.Or(tenant.Name, host.DefaultTenant), path
	tenant.Options.AllowLinks = slices.Concat(tenant.Options.AllowLinks, allowLinks)
	return tenant
}

// All returns the configured tenants and, unless path is empty, the one that serves it.
func (c *Config) All(path string, allowLinks []string) ([]Tenant, error) {
	all := slices.Clone(c.Tenants)
	served := c.Served(path, allowLinks)
	switch i := slices.IndexFunc(all, func(t Tenant) bool { return t.Name == served.Name }); {
	case path == "" && len(c.Default.Tokens) > 0:
		return nil, fmt.Errorf("the tokens at the top of %s are for a PATH; give one, or move them to a [[tenants]] entry", c.Path)
	case path == "":
	case i < 0:
		all = append(all, served)
	case place.SameFile(all[i].Dir, path):
		served.Tokens = slices.Concat(served.Tokens, c.Default.Tokens)
		all[i] = served
	default:
		return nil, fmt.Errorf("PATH is served as the tenant %q, which %s also has; rename that one, or leave PATH out", served.Name, c.Path)
	}
	return all, c.CheckPlacement(all)
}
