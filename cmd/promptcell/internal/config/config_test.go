package config

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/internal/testenv"
)

var token = Token{User: `ci "é"`, SHA256: sha256.Sum256([]byte("t")), Scopes: []string{"publish", "staff"}}

var everything = `
[host]
memory = "1GiB"

[http]
allowed_hosts = ["a.example"]
allowed_origins = ["https://a.example"]

[limits]
time = "3s"
memory = "32MiB"
input = 1000
output = "1.5 kib"
log = "2KB"
module = "1Mi"
template = "7B"

[quota]
rate = 0.5
stored = "1MiB"

[[tags]]
name = "travel"
description = "Going places"

[prompts."git.commit"]
scope = "staff"
config = { style = "short", width = 72, signed = true }
limits = { time = "1 s" }

[[tenants]]
name = "acme"
dir = "prompts/acme"
allow_links = ["shared"]
tokens = [` + token.TOML() + `]
limits = { time = "250ms" }
quota = { burst = 1, calls = 2, queue = 3, compiles = 4, prompts = 5 }
prompts."git.commit".config.style = "long"

[[tenants]]
name = "globex"
`

func parse(t *testing.T, text string) *Config {
	t.Helper()
	c, err := Parse(filepath.Join("etc", "c.toml"), []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestTenantsInheritFromTheTop(t *testing.T) {
	c := parse(t, everything)
	want := Tenant{
		Name: "acme", Dir: filepath.Join("etc", "prompts", "acme"), Tokens: []Token{token}, Declared: true, Configured: []string{"git.commit"},
		Options: host.TenantOptions{
			AllowLinks: []string{filepath.Join("etc", "shared")},
			Tags:       []host.Tag{{Name: "travel", Description: "Going places"}},
			Limits:     host.Limits{Time: 250 * time.Millisecond, Memory: 32 << 20, Input: 1000, Output: 1536, Log: 2000, Module: 1 << 20, Template: 7},
			Quota:      host.Quota{Rate: 0.5, Burst: 1, Calls: 2, Queue: 3, Compiles: 4, Prompts: 5, StoredBytes: 1 << 20},
			Prompts: map[string]host.PromptOptions{"git.commit": {
				Scope: "staff", Limits: host.Limits{Time: time.Second}, Config: map[string]string{"style": "long", "width": "72", "signed": "true"},
			}},
		},
	}
	if !reflect.DeepEqual(c.Tenants[0], want) {
		t.Errorf("got  %+v\nwant %+v", c.Tenants[0], want)
	}
	if other := c.Tenants[1]; other.Dir != "" || !reflect.DeepEqual(other.Options, c.Default.Options) || other.Options.Prompts["git.commit"].Config["style"] != "short" {
		t.Errorf("got %+v", other)
	}
	if got := fmt.Sprint(c.MemoryBudget, c.AllowedHosts, c.AllowedOrigins); got != "1073741824 [a.example] [https://a.example]" {
		t.Errorf("got %s", got)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	windows := strings.ReplaceAll(everything, "\n", "\r\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	for _, text := range []string{windows, "\ufeff" + windows, wide} {
		if !reflect.DeepEqual(parse(t, text), parse(t, everything)) {
			t.Errorf("%.20q gives another configuration", text)
		}
	}
}

func TestFaultsAreNamedWithTheirLine(t *testing.T) {
	const tenant = "[[tenants]]\nname = \"a\"\n"
	entry := "{ user = \"u\", sha256 = \"" + strings.Repeat("ab", 32) + "\" }"
	for text, want := range map[string]string{
		"\n[limts]":                                                   `2: error: unknown key "limts" (did you mean "limits"?)`,
		"[limits]\nTime = \"1s\"":                                     `2: error: unknown key "Time" (did you mean "time"?)`,
		"[limits]\ncpu = 1":                                           `2: error: unknown key "cpu"; the keys here are input, log,`,
		"[prompts.git.commit]\nscope = \"a\"":                         `1: error: unknown key "commit"; quote a prompt name that has dots`,
		tenant + "dri = \"x\"\n[[tenants]]\nname = \"b\"":             `3: error: unknown key "dri" (did you mean "dir"?)`,
		tenant + "[tenants.limits]\nlog = 0\n[[tenants]]\nname=\"b\"": `4: error: log must be a size above 0`,
		"limits.time = 2":                                             `1: error: time must be a duration above 0 with a unit, as in "500ms" or "2s", not 2`,
		"limits.time = \"-1s\"":                                       `not "-1s"`,
		"limits.time = 2s":                                            `1: error: this is not valid TOML`,
		"limits.time = “2s”":                                          `use straight quotes`,
		"limits.memory = \"64M\"":                                     `not "64M"`,
		"limits.memory = \"1,5MiB\"":                                  `not "1,5MiB"`,
		"limits.memory = \"1.000\"":                                   `not "1.000"`,
		"limits.memory = \"99999999999999GiB\"":                       `memory must be a size`,
		"limits = 1":                                                  `limits must be a table`,
		"[limits]\n[limits]":                                          `2: error: this is not valid TOML`,
		"quota.rate = nan":                                            `rate must be a number above 0`,
		"quota.calls = \"4\"":                                         `calls must be a whole number`,
		"prompts.a.scope = \"\"":                                      `scope must be one word`,
		"prompts.a.config.version = 1.10":                             `version must be text in quotes`,
		"http.allowed_hosts = \"a\"":                                  `allowed_hosts must be a list`,
		"[tenants]\nname = \"a\"":                                     `1: error: tenants must be a list of tables`,
		tenant + "\n[[tenants]]":                                      `4: error: this entry has no name`,
		tenant + tenant:                                               `4: error: another tenant is called "a"`,
		"[[tenants]]\nname = \"../a\"":                                `2: error: name must be`,
		tenant + "dir = \"\"":                                         `3: error: dir must be a path`,
		tenant + `dir = "C:\Users"`:                                   `write a Windows path with /`,
		"tags = [{ name = \"a\" },\n{ name = \"a\" }]":                `2: error: the tag "a" is declared twice`,
		"tokens = [\n" + entry + ",\n{ user = \"v\" }]":               `3: error: this entry has no sha256`,
		"tokens = [" + entry + "]\n" + tenant + "tokens = [" + entry + "]":          `4: error: this token is listed twice`,
		fmt.Sprintf(`tokens = [{ user = "u", sha256 = "%x" }]`, sha256.Sum256(nil)): `the hash of an empty token`,
		"\n# caf\xe9": `2: error: the byte 0xE9 is not UTF-8`,
	} {
		_, err := Parse("c.toml", []byte(text))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%q gives %v\nwant only %s", text, err, want)
		}
	}
}

func TestAPastedTokenIsNotRepeated(t *testing.T) {
	for _, text := range []string{
		`tokens = [{ user = "u", sha256 = "pc_secret" }]`, "tokens = [\n\"pc_secret\",\n1 1]", "tokens = [\n\"pc_secret\" 1]", "pc_secret\n",
	} {
		_, err := Parse("c.toml", []byte(text))
		if err == nil || strings.Contains(fmt.Sprintf("%#v", err), "pc_secret") {
			t.Errorf("%q gives %#v", text, err)
		}
	}
}

func TestPlacement(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"p/a.md", "p/deep/c.toml", "p2/c.toml", "p2/promptcell.toml", "other/a.md"} {
		testenv.Write(t, name, nil)
	}
	for link, target := range map[string]string{"alias": "p", "into.toml": "p/deep/c.toml", "p/out.toml": "../p2/c.toml", "one.md": "p/a.md"} {
		if os.Symlink(target, link) != nil {
			testenv.Missing(t, "making symbolic links")
		}
	}
	for _, c := range []struct{ config, path, allowed, want string }{
		{"p2/c.toml", "p", "", ""},
		{"p/deep/c.toml", "p", "", "inside the served folder"},
		{"p/deep/c.toml", ".", "", "inside the served folder"},
		{"p/deep/c.toml", "alias", "", "inside the served folder"},
		{"p/deep/c.toml", "one.md", "", "inside the served folder"},
		{"into.toml", "p", "", "inside the served folder"},
		{"alias/out.toml", "p", "", "inside the served folder"},
		{"p2/c.toml", "p", "p2", "links may lead into"},
		{"p2/promptcell.toml", "p", "p2", ""},
	} {
		config := &Config{Path: c.config}
		if _, err := config.All(c.path, strings.Fields(c.allowed)); err != nil {
			t.Errorf("%v without tokens: %v", c, err)
		}
		config.Default.Tokens = []Token{token}
		if _, err := config.All(c.path, strings.Fields(c.allowed)); (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%v gives %v", c, err)
		}
	}

	tenants := &Config{Tenants: []Tenant{{Name: "a", Dir: "p"}, {Name: "b", Dir: "alias"}}}
	if all, err := tenants.All("alias", nil); err != nil || len(all) != 2 || tenants.Served("other", nil).Name != host.DefaultTenant {
		t.Errorf("got %v, %v", all, err)
	}
	if _, err := tenants.All("alias/deep", nil); !strings.Contains(fmt.Sprint(err), "side by side") {
		t.Errorf("nested folders give %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(everything)
	f.Add("[[a.b]]\n[[a.b.c]]\nd = [[{e = 1}], {f.g = 2}]\n[a]\n\"\" = 1")
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := Parse("c.toml", []byte(text)); (c == nil) == (err == nil) {
			t.Errorf("got %v, %v", c, err)
		}
	})
}

func TestTheManualsExampleIsValid(t *testing.T) {
	_, example, _ := strings.Cut(string(testenv.Read(t, testenv.Path("docs/configuration.md"))), "```toml")
	example, _, _ = strings.Cut(example, "```")
	if c := parse(t, example); len(c.Tenants) != 1 || c.Tenants[0].Options.Prompts["payroll"].Scope != "staff" {
		t.Errorf("got %+v", c)
	}
}
