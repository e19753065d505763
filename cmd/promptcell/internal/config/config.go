// Package config reads the file given with --config.
package config

import (
	"cmp"
	"crypto/sha256"
	"maps"
	"slices"

	"github.com/promptcell/promptcell/host"
)

// Config is a whole configuration. Its zero value is that of no file.
type Config struct {
	// Path is the file's, as it was given.
	Path string
	// MemoryBudget is the host's, in bytes.
	MemoryBudget                 int64
	AllowedHosts, AllowedOrigins []string
	// Default is the tenant of the PATH on the command line. The others inherit its limits,
	// quota, tags and prompt settings.
	Default Tenant
	Tenants []Tenant
}

// Tenant is a catalog, and who may use it.
type Tenant struct {
	Name string
	// Dir is empty for a tenant that has no folder.
	Dir string
	// Options have what the tenant inherits filled in.
	Options host.TenantOptions
	Tokens  []Token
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
	c.Default.Options = readOptions(top, host.TenantOptions{Tags: readTags(top)})
	c.Default.Tokens = tokens.read(top)
	named := map[string]bool{}
	for _, t := range top.tables("tenants") {
		tenant := Tenant{Name: t.name("name"), Dir: t.path("dir"), Tokens: tokens.read(t), Options: readOptions(t, c.Default.Options)}
		tenant.Options.AllowLinks = t.paths("allow_links")
		if named[tenant.Name] && tenant.Name != "" {
			t.fail("name", "another tenant is called %q; give each its own name", tenant.Name)
		}
		named[tenant.Name] = true
		c.Tenants = append(c.Tenants, tenant)
	}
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

func readOptions(t table, base host.TenantOptions) host.TenantOptions {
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
	return options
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
		Rate:        cmp.Or(t.number("rate"), base.Rate),
		Burst:       cmp.Or(t.count("burst"), base.Burst),
		Calls:       cmp.Or(t.count("calls"), base.Calls),
		Queue:       cmp.Or(t.count("queue"), base.Queue),
		Compiles:    cmp.Or(t.count("compiles"), base.Compiles),
		Prompts:     cmp.Or(t.count("prompts"), base.Prompts),
		StoredBytes: cmp.Or(t.size("stored"), base.StoredBytes),
	}
}
