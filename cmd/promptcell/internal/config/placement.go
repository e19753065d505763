package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/promptcell/promptcell/host"
)

// Root returns the folder that serving a path opens up: the path itself or, for one prompt
// file, its folder. Links are resolved.
func Root(served string) string {
	root := resolve(served)
	if info, err := os.Stat(root); err == nil && !info.IsDir() {
		return filepath.Dir(root)
	}
	return root
}

// Inside reports whether a file, which need not exist, lies in the folder that serving a path
// opens up, either where it is named or where its links lead.
func Inside(file, served string) bool {
	root := Root(served)
	named := filepath.Join(resolve(filepath.Dir(file)), filepath.Base(file))
	return slices.ContainsFunc(append(above(named), above(resolve(file))...), func(dir string) bool { return SameFile(dir, root) })
}

// resolve returns an absolute path without links, as far as the path exists.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(resolved) {
		return resolved
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return path
	}
	if resolved, err := filepath.EvalSymlinks(absolute); err == nil {
		return resolved
	}
	if parent := filepath.Dir(absolute); parent != absolute {
		return filepath.Join(resolve(parent), filepath.Base(absolute))
	}
	return absolute
}

func above(path string) []string {
	var dirs []string
	for dir := filepath.Dir(path); dir != path; path, dir = dir, filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return dirs
}

// CheckPlacement refuses folders from which a prompt could read the file's tokens, or
// another tenant's prompts.
func (c *Config) CheckPlacement(served []Tenant) error {
	owners := map[string]string{}
	hasTokens := c.HasTokens()
	for _, tenant := range served {
		if tenant.Dir == "" {
			continue
		}
		owners[Root(tenant.Dir)] = tenant.Name
		if !hasTokens {
			continue
		}
		if Inside(c.Path, tenant.Dir) {
			return fmt.Errorf("the configuration %s has tokens and is inside the served folder %s; move it out", c.Path, tenant.Dir)
		}
		// No link is followed to a file of this name.
		if strings.EqualFold(filepath.Base(resolve(c.Path)), "promptcell.toml") {
			continue
		}
		for _, dir := range tenant.Options.AllowLinks {
			if Inside(c.Path, dir) {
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
		for _, dir := range above(Root(tenant.Dir)) {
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
	if i := slices.IndexFunc(c.Tenants, func(t Tenant) bool { return SameFile(t.Dir, path) }); i >= 0 {
		tenant = c.Tenants[i]
	}
	tenant.Name, tenant.Dir = cmp.Or(tenant.Name, host.DefaultTenant), path
	tenant.Options.AllowLinks = slices.Concat(tenant.Options.AllowLinks, allowLinks)
	return tenant
}

// All returns the configured tenants and, unless path is empty, the one that serves it.
func (c *Config) All(path string, allowLinks []string) ([]Tenant, error) {
	all := slices.Clone(c.Tenants)
	switch served := c.Served(path, allowLinks); {
	case path == "" && len(c.Default.Tokens) > 0:
		return nil, fmt.Errorf("the tokens at the top of %s are for a PATH; give one, or move them to a [[tenants]] entry", c.Path)
	case path == "":
	default:
		i := slices.IndexFunc(all, func(t Tenant) bool { return t.Name == served.Name })
		if i < 0 {
			all = append(all, served)
		} else if SameFile(all[i].Dir, path) {
			all[i] = served
			all[i].Tokens = slices.Concat(served.Tokens, c.Default.Tokens)
		} else {
			return nil, fmt.Errorf("PATH is served as the tenant %q, which %s also has; rename that one, or leave PATH out", served.Name, c.Path)
		}
	}
	return all, c.CheckPlacement(all)
}

// SameFile reports whether two paths exist and lead to the same file or folder.
func SameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}
