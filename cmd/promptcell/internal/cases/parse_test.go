package cases

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/promptcell/promptcell/internal/testenv"
)

func TestMistakesAreNamedWithTheirLine(t *testing.T) {
	for content, want := range map[string]string{
		"":                          ":1: error: start each case with a line [[case]]",
		"\n[case]":                  ":2: error: start each case with a line [[case]]",
		"case = [{}]":               ":1: error: start each case with a line [[case]]",
		"[[cases]]":                 `:1: error: unknown key "cases" (did you mean "case"?)`,
		"[[case]]\n\ncontain = 'a'": `:3: error: unknown key "contain" (did you mean "contains"?)`,
		"[[case]]\nargs = {}":       `:2: error: unknown key "args"; the keys here are name, prompt`,
		"[[case]]\n[[case.messages]]\nerror = ''": `:3: error: unknown key "error"`,
		"[[case]]\nname = 'a'\nname = 'b'":        ":3: error: not valid TOML",
		"[[case]]\nname = \"a":                    ":2: error: not valid TOML",
		"[[case]]\narguments = 'a'":               ":2: error: arguments must be a table",
		"[[case]]\n[case.arguments]\na = [1]":     `:3: error: the value of "a" must be text`,
		"[[case]]\nmessages = ['a']":              ":2: error: start each message with",
		"[[case]]\nvalues = []":                   ":2: error: values needs complete",
		"[[case]]\ncomplete = 'a'\nmessages = []": ":3: error: messages cannot be expected of a completion",
		"[[case]]\nerror = 'a'\ncontains = 'b'":   ":3: error: contains cannot be expected together with an error",
		"[[case]]\nerror = ''":                    ":2: error: error is empty",
		"[[case]]\ncontains = []":                 ":2: error: contains must not be empty",
		"[[case]]\nexcludes = ['']":               ":2: error: excludes must not be empty",
		"[[case]]\narguments.a = 1\nfiles.a = 1":  `:3: error: files and arguments both give "a"`,
		"now = '01/02/2025'\n[[case]]":            ":1: error: now must be a date or a time",
		"seed = -1\n[[case]]":                     ":1: error: seed must be a whole number",
		"[[case]]\nname = 'caf\xe9'":              ":2: error: the byte 0xE9 is not UTF-8",
	} {
		dir := t.TempDir()
		testenv.Write(t, filepath.Join(dir, "a.test.toml"), []byte(content))
		if _, problem := Read(dir, "a.test.toml"); problem == nil || !strings.HasPrefix(problem.String(), "a.test.toml"+want) {
			t.Errorf("%q: got %v, want %s", content, problem, want)
		}
	}
}

func TestValuesAreTakenAsWritten(t *testing.T) {
	file := update(t, t.TempDir(), `now = 2030-06-01 12:00:00
[[case]]
arguments = { version = 1.10, day = 2025-01-02, on = true, "a b" = "\u00e9" }

[[case]]
now = 2030-06-01T12:00:00+02:00`)
	first, second, noon := file.Cases[0], file.Cases[1], time.Date(2030, 6, 1, 12, 0, 0, 0, time.UTC)
	if want := map[string]string{"version": "1.10", "day": "2025-01-02", "on": "true", "a b": "é"}; !maps.Equal(first.arguments, want) {
		t.Errorf("the arguments are %v", first.arguments)
	}
	if !first.now.Equal(noon) || !second.now.Equal(noon.Add(-2*time.Hour)) || second.Location.Line != 5 || second.Name != "case 2" {
		t.Errorf("got %v and %v, and %s at %s", first.now, second.now, second.Name, second.Location)
	}
}

func TestDifferencesCanBeSeen(t *testing.T) {
	long := strings.Repeat("word ", 200)
	for _, test := range []struct {
		want, got result
		shown     string
	}{
		{said("a\nb"), said("a\nb  "), "  [user]\n    a\n-   b\n+   b··"},
		{said("a b"), said("a\u00a0b\r"), `+   a\u00a0b\r`},
		{said("a"), said("a\n"), "    a\n+   "},
		{said("a", "b"), said("a\n[user]\nb"), "- [user]\n+   [user]"},
		{said(), said("a"), "+ [user]\n+   a"},
		{said(long + "old" + long), said(long + "new" + long), "+   …" + long[:40] + "new" + long[:117] + "…"},
		{said(), said(strings.Repeat("\n", 99)), "(41 more lines)"},
	} {
		if got := difference(transcript(test.want.messages), transcript(test.got.messages)); !strings.Contains(got, test.shown) {
			t.Errorf("got\n%s\nwant it to contain\n%s", got, test.shown)
		}
	}
}
