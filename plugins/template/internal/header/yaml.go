package header

import (
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/promptcell/promptcell/plugins/template/internal/source"
)

// parseYAML returns the document's one node; an empty document is an empty mapping.
func parseYAML(text string) (*yaml.Node, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return nil, err
	}
	if len(document.Content) == 0 {
		return &yaml.Node{Kind: yaml.MappingNode}, nil
	}
	return document.Content[0], nil
}

// readYAML is parseYAML with a fault that an author can act on.
func readYAML(text string) (*yaml.Node, *Error) {
	tree, err := parseYAML(text)
	if err == nil {
		return tree, nil
	}
	fault, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return nil, &Error{1, "not valid YAML: " + err.Error()}
	}
	lines := slices.Collect(strings.Lines(text))
	if fault.Mark.Line == 0 { // a character that is not allowed has only its offset
		return nil, &Error{1 + strings.Count(text[:min(fault.Mark.Index, len(text))], "\n"), "not valid YAML: " + fault.Message}
	}
	fault, at := firstFault(fault, lines)
	return nil, &Error{at, "not valid YAML: " + fault.Message + yamlAdvice(fault.Message, lines[at-1])}
}

// firstFault goes up from where a fault showed to the line after the last that could end a
// document, since a missing quote, bracket or colon shows only further on.
func firstFault(fault *yaml.LoadError, lines []string) (_ *yaml.LoadError, line int) {
	const mostParses = 20
	line = len(lines)
	for range mostParses {
		line = min(line, fault.Mark.Line)
		if isBadEscape(fault.Message) {
			break
		}
		if strings.Contains(fault.Message, "end of stream") || strings.Contains(fault.Message, "expected ',' or") {
			line = min(line, fault.ContextMark.Line)
		}
		_, err := parseYAML(strings.Join(lines[:max(line-1, 0)], ""))
		above, ok := errors.AsType[*yaml.LoadError](err)
		if !ok {
			break
		}
		fault, line = above, line-1
	}
	return fault, max(line, 1)
}

func isBadEscape(message string) bool {
	return strings.Contains(message, "escape") || strings.Contains(message, "hexadecimal")
}

func yamlAdvice(message, line string) string {
	_, afterKey := cutKey(strings.TrimLeft(line, " -"))
	switch value := strings.TrimSpace(afterKey); {
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		return "; indent with spaces, not tabs"
	case isBadEscape(message):
		return backslashAdvice
	case strings.Contains(message, "end of stream"):
		return "; a closing quote is missing"
	case strings.Contains(message, "mapping values are not allowed"):
		return "; put text that has a colon in quotes, and check the indentation"
	case strings.IndexAny(value, "`@%*&!") == 0 || strings.HasPrefix(value, "{{"):
		return "; put text that starts with " + value[:1] + " in quotes"
	case strings.Contains(message, "expected key") || strings.Contains(message, "'-' indicator"):
		return "; check the indentation, and that quotes enclose the whole value"
	}
	return ""
}

// oddSpace finds a pasted no-break space where YAML needs a plain one. The parser takes it
// for part of a word, and stumbles only further on.
func oddSpace(text string) *Error {
	number := 0
	for line := range strings.Lines(text) {
		number++
		start := strings.TrimLeft(line, " -")
		_, afterKey := cutKey(start)
		for _, place := range [...]string{start, afterKey} {
			if r, size := utf8.DecodeRuneInString(place); size > 1 && unicode.IsSpace(r) {
				return &Error{number, "not valid YAML: " + source.Unexpected(place)}
			}
		}
	}
	return nil
}

// Loose is the header of a Markdown file, as other programs write it. It is read one key
// at a time, so that a line that is not YAML spoils no other and still counts as text.
type Loose struct {
	text   string
	indent int
	isFlow bool // written as {key: value}
}

// ReadLoose reports false for what lies between two rules of a document: a header starts with a key.
func ReadLoose(text string) (Loose, bool) {
	for line := range strings.Lines(text) {
		content := strings.TrimLeft(line, " ")
		if isBlank(content) || content[0] == '#' {
			continue
		}
		if content[0] == '{' {
			tree, fault := parseYAML(text)
			return Loose{text: text, isFlow: true}, fault == nil && tree.Kind == yaml.MappingNode
		}
		key, _ := cutKey(content)
		return Loose{text: text, indent: len(line) - len(content)}, key != ""
	}
	return Loose{}, isBlank(text)
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// cutKey splits `key: rest`. The key is empty if the line has another form.
func cutKey(line string) (key, rest string) {
	key, rest, found := strings.Cut(line, ":")
	key = strings.Trim(strings.TrimRight(key, " \t"), `"'`)
	const keyCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.$"
	if !found || strings.Trim(key, keyCharacters) != "" || strings.HasPrefix(rest, "//") {
		return "", line
	}
	return key, rest
}

// Get returns the text under a key, or nothing.
func (l Loose) Get(key string) string {
	entry := l.entry(key)
	text := strings.TrimSpace(entry)
	// Most values are plain lines, which need no parser. A hint such as [file] is meant as text.
	if !l.isFlow && (text == "" || isPlainLine(text)) {
		return text
	}
	if tree, fault := parseYAML(l.text); fault == nil {
		return TextUnder(tree, key)
	}
	if strings.IndexAny(text, `"'|>`) == 0 {
		if tree, fault := parseYAML(key + ": " + entry); fault == nil {
			return TextUnder(tree, key)
		}
		if len(text) > 1 && text[len(text)-1] == text[0] {
			text = text[1 : len(text)-1]
		}
	}
	return strings.Join(strings.Fields(text), " ")
}

func isPlainLine(text string) bool {
	return !strings.ContainsAny(text, "\n#") && strings.IndexAny(text, `"'|>&*~`) != 0 && text != "null"
}

// entry returns what follows the key's colon, with the indented lines below it.
func (l Loose) entry(wanted string) string {
	offset, start := 0, -1
	for line := range strings.Lines(l.text) {
		if content := strings.TrimLeft(line, " \t"); !isBlank(content) && len(line)-len(content) <= l.indent {
			if start >= 0 && !strings.HasPrefix(content, "- ") {
				break
			}
			if key, rest := cutKey(content); key == wanted {
				start = offset + len(line) - len(rest)
			}
		}
		offset += len(line)
	}
	if start < 0 {
		return ""
	}
	return l.text[start:offset]
}

// TextUnder returns the text under a key, or nothing. A list's items are joined.
func TextUnder(tree *yaml.Node, key string) string {
	v := Child(tree, key)
	if v == nil || v.Tag == "!!null" {
		return ""
	}
	words := []string{v.Value}
	for _, item := range v.Content {
		words = append(words, item.Value)
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

// Child returns the value under a key of a mapping, or nil.
func Child(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; mapping != nil && mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return resolve(mapping.Content[i+1])
		}
	}
	return nil
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}
