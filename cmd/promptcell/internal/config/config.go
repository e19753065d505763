// Package config reads the file given with --config.
package config

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/internal/text"
	"github.com/promptcell/promptcell/sdk/spell"
)

// Config is a whole configuration. Its zero value is that of no file.
type Config struct {
	// Path is the file's, as it was given.
	Path string
	Fixed
	// Default is the tenant of the PATH on the command line. The others inherit its limits,
	// quota, tags and prompt settings.
	Default Tenant
	Tenants []Tenant
}

// Fixed holds the settings that a running server cannot change.
type Fixed struct {
	// MemoryBudget is the host's, in bytes.
	MemoryBudget                 int64
	AllowedHosts, AllowedOrigins []string
	Store                        Store
	// OIDC is nil without an issuer.
	OIDC *OIDC
}

// Tenant is a catalog, and who may use it.
type Tenant struct {
	Name string
	// Dir is empty for a tenant that has no folder.
	Dir string
	// Options have what the tenant inherits filled in.
	Options host.TenantOptions
	Tokens  []Token
	// Declared is set for an entry of [[tenants]].
	Declared bool
	// Configured names the prompts that have settings of the tenant's own.
	Configured []string
}

// Unused warns of settings for prompts that the tenant does not have. A misspelt name would
// leave a prompt without its scope.
func (t *Tenant) Unused(prompts []*host.Prompt) []host.Problem {
	if len(t.Configured) == 0 {
		return nil
	}
	names := make([]string, len(prompts))
	for i, prompt := range prompts {
		names[i] = prompt.Name
	}
	var problems []host.Problem
	for _, name := range t.Configured {
		if _, found := slices.BinarySearch(names, name); !found {
			problems = append(problems, host.Problem{Warning: true, Message: fmt.Sprintf(
				"the configuration has settings for the prompt %q, which %s does not have%s", name, text.Line(t.Dir), spell.Hint(name, names))})
		}
	}
	return problems
}

// Token is a bearer token, known by its hash.
type Token struct {
	User   string
	SHA256 [sha256.Size]byte
	Scopes []string
}

// HasTokens reports whether any tenant has a token.
func (c *Config) HasTokens() bool {
	return len(c.Default.Tokens) > 0 || slices.ContainsFunc(c.Tenants, func(t Tenant) bool { return len(t.Tokens) > 0 })
}

// readConfig is the one place that knows the file's top level.
func readConfig(top table) *Config {
	c := &Config{Path: top.file.path}
	c.MemoryBudget = top.table("host").size("memory")
	http := top.table("http")
	c.AllowedHosts, c.AllowedOrigins = http.texts("allowed_hosts"), http.texts("allowed_origins")

	tokens := tokenSet{}
	c.Default = readTenant(top, host.TenantOptions{Tags: readTags(top)}, tokens)
	named := map[string]bool{}
	for _, t := range top.tables("tenants") {
		tenant := readTenant(t, c.Default.Options, tokens)
		tenant.Name, tenant.Dir, tenant.Declared = t.name("name"), t.path("dir"), true
		tenant.Options.AllowLinks = t.paths("allow_links")
		if named[tenant.Name] && tenant.Name != "" {
			t.fail("name", "another tenant is called %q; give each its own name", tenant.Name)
		}
		named[tenant.Name] = true
		c.Tenants = append(c.Tenants, tenant)
	}
	c.Store, c.OIDC = readStore(top), readOIDC(top, len(c.Tenants) > 0)
	return c
}

func readTags(top table) []host.Tag {
	var tags []host.Tag
	declared := map[string]bool{}
	for _, t := range top.tables("tags") {
		tag := host.Tag{Name: t.requiredText("name"), Description: t.text("description")}
		if declared[tag.Name] && tag.Name != "" {
			t.fail("name", "the tag %q is declared twice; remove one", tag.Name)
		}
		declared[tag.Name] = true
		tags = append(tags, tag)
	}
	return tags
}

// readTenant reads the keys that the top level and a tenant have in common.
func readTenant(t table, base host.TenantOptions, tokens tokenSet) Tenant {
	options := host.TenantOptions{
		Tags:    base.Tags,
		Limits:  readLimits(t.table("limits")).Or(base.Limits),
		Quota:   readQuota(t.table("quota"), base.Quota),
		Prompts: map[string]host.PromptOptions{},
	}
	maps.Copy(options.Prompts, base.Prompts)
	prompts := t.table("prompts")
	for _, name := range prompts.keys() {
		options.Prompts[name] = readPrompt(prompts.table(name), base.Prompts[name])
	}
	return Tenant{Options: options, Tokens: tokens.read(t), Configured: prompts.keys()}
}

func readPrompt(t table, base host.PromptOptions) host.PromptOptions {
	prompt := host.PromptOptions{
		Config: map[string]string{},
		Limits: readLimits(t.table("limits")).Or(base.Limits),
		Scope:  cmp.Or(t.word("scope"), base.Scope),
	}
	maps.Copy(prompt.Config, base.Config)
	values := t.table("config")
	for _, key := range values.keys() {
		prompt.Config[key] = values.scalar(key)
	}
	return prompt
}

func readLimits(t table) host.Limits {
	return host.Limits{
		Time:     t.duration("time"),
		Memory:   t.size("memory"),
		Input:    t.size("input"),
		Output:   t.size("output"),
		Log:      t.size("log"),
		Module:   t.size("module"),
		Template: t.size("template"),
	}
}

func readQuota(t table, base host.Quota) host.Quota {
	return host.Quota{
		Rate:         cmp.Or(t.number("rate"), base.Rate),
		Burst:        cmp.Or(t.count("burst"), base.Burst),
		Calls:        cmp.Or(t.count("calls"), base.Calls),
		Queue:        cmp.Or(t.count("queue"), base.Queue),
		Compiles:     cmp.Or(t.count("compiles"), base.Compiles),
		Prompts:      cmp.Or(t.count("prompts"), base.Prompts),
		StoredBytes:  cmp.Or(t.size("stored"), base.StoredBytes),
		HistoryBytes: cmp.Or(t.size("history"), base.HistoryBytes),
	}
}
