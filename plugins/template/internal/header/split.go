// Package header reads the TOML or YAML above a prompt's text.
package header

import (
	"strings"
)

// The lines that open and close a header.
const (
	TOML = "+++"
	YAML = "---"
)

// Block locates a header in a file.
type Block struct {
	Fence  string // TOML or YAML; empty if the file opens with neither
	Closed bool
	Text   string // between the fences
	Line   int    // of the opening fence
	Body   int    // the offset after the closing fence; 0 unless Closed
}

// Split finds the header, which only blank lines may precede.
func Split(text string) Block {
	var b Block
	offset, start := 0, 0
	for line := range strings.Lines(text) {
		content := strings.TrimRight(line, " \t\n")
		switch {
		case b.Fence != "" && content == b.Fence:
			b.Closed, b.Text, b.Body = true, text[start:offset], offset+len(line)
			return b
		case b.Fence != "":
		case content == TOML || content == YAML:
			b.Line++
			b.Fence, start = content, offset+len(line)
		case content == "":
			b.Line++
		default:
			return Block{}
		}
		offset += len(line)
	}
	return b
}
