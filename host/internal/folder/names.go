package folder

import (
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/promptcell/promptcell/sdk/wire"
)

// LockName is the file at the root that records a reviewed catalog.
const LockName = "promptcell.lock"

const (
	configName   = "promptcell.toml"
	dependencies = "node_modules"
)

// isHidden names what is never read at all.
func isHidden(name string) bool { return strings.HasPrefix(name, ".") }

// isPrivate names what is never a prompt and holds none.
func isPrivate(name string) bool { return isHidden(name) || strings.HasPrefix(name, "_") }

func isReserved(name string) bool {
	return strings.EqualFold(name, configName) || strings.EqualFold(name, LockName)
}

func isTestCases(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, ".test.toml") || strings.HasSuffix(name, ".cases.toml")
}

// composed undoes the decomposition of accents by macOS, so that names and digests agree
// across machines.
func composed(name string) string { return norm.NFC.String(name) }

// classify returns the dialect of a file name, if it is a prompt's, and the name without the
// dialect's extension. A skill has no name of its own.
func classify(name string) (wire.Dialect, string) {
	dialect, stem := byExtension(name)
	switch {
	case isDocument(stem, dialect) || isTestCases(name):
		return "", ""
	case dialect == wire.DialectMarkdown && stem == "SKILL":
		return wire.DialectSkill, ""
	}
	return dialect, stem
}

func byExtension(name string) (wire.Dialect, string) {
	for _, kind := range [...]struct {
		extension string
		dialect   wire.Dialect
	}{
		{".wasm", wire.DialectPlugin},
		{".md.j2", wire.DialectTemplate},
		{".md.jinja", wire.DialectTemplate},
		{".j2", wire.DialectTemplate},
		{".jinja", wire.DialectTemplate},
		{".prompt.md", wire.DialectVSCode},
		{".md", wire.DialectMarkdown},
		{".toml", wire.DialectGemini},
	} {
		if end := len(name) - len(kind.extension); end > 0 && strings.EqualFold(name[end:], kind.extension) {
			return kind.dialect, name[:end]
		}
	}
	return "", ""
}

// isDocument recognises a project's own documents, with their translations and variants:
// README.zh-CN.md, LICENSE-MIT.md. In lower case only Markdown counts, since changelog.j2
// is a prompt that writes one.
func isDocument(stem string, dialect wire.Dialect) bool {
	markdown := dialect == wire.DialectMarkdown
	first, _, _ := strings.Cut(stem, ".")
	for _, document := range [...]string{"README", "CHANGELOG", "LICENSE", "LICENCE", "CONTRIBUTING"} {
		if first == document || markdown && (strings.EqualFold(first, document) ||
			strings.HasPrefix(first, document+"-") || strings.HasPrefix(first, document+"_")) {
			return true
		}
	}
	return false
}

// mayBeMeantAsPrompt reports whether a file that is passed over as a document is spelt as
// commands are, like changelog.md.
func mayBeMeantAsPrompt(name string) bool {
	dialect, stem := byExtension(name)
	return isDocument(stem, dialect) && stem == strings.ToLower(stem) && !strings.HasPrefix(stem, "readme")
}

// promptName derives a name from a path without its extension.
func promptName(stem string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '/':
			return '.'
		case wire.IsNameRune(r):
			return r
		}
		return '-'
	}, composed(stem))
}
