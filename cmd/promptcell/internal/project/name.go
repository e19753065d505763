package project

import (
	"cmp"
	"path/filepath"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/promptcell/promptcell/sdk/wire"
)

// longestName keeps a name of four-byte letters, with an extension, within what file systems allow.
const longestName = 60

// PromptName makes a prompt's name from that of a folder, given by its absolute path.
func PromptName(dir string) string {
	words := strings.FieldsFunc(norm.NFC.String(filepath.Base(dir)), func(r rune) bool { return !wire.IsNameRune(r) })
	name := []rune(strings.TrimLeft(strings.Join(words, "-"), "._-"))
	return cmp.Or(strings.TrimRight(string(name[:min(len(name), longestName)]), "."), "prompt")
}

// FileStem is PromptName for a file. Capitals could make it a README, and dots a dialect.
func FileStem(dir string) string {
	return strings.ReplaceAll(strings.ToLower(PromptName(dir)), ".", "-")
}
