package lock

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/promptcell/promptcell/sdk/invisible"
)

const heading = `# The prompts that were reviewed. "promptcell lock" writes this file, "promptcell diff"
# compares the folder with it, and "promptcell serve --locked" serves nothing else.
`

// MarshalText returns the lock as TOML. The same prompts always give the same bytes.
func (l *Lock) MarshalText() ([]byte, error) {
	var w writer
	w.WriteString(heading)
	w.literal("format", strconv.Itoa(Format))
	w.text("engine", l.engine)
	for i := range l.prompts {
		w.prompt(&l.prompts[i])
	}
	return w.Bytes(), nil
}

// A writer lays TOML out for a code review, which an encoder does not: one item a line, and
// no character that the reviewer cannot see. It leaves out zero values.
type writer struct{ bytes.Buffer }

func (w *writer) prompt(p *prompt) {
	w.WriteString("\n[[prompts]]\n")
	w.text("name", p.Name)
	w.text("path", p.Path)
	w.text("dialect", p.Dialect)
	w.text("title", p.Title)
	w.text("description", p.Description)
	w.text("version", p.Version)
	w.texts("authors", p.Authors)
	w.text("source", p.Source)
	w.text("purpose", p.Purpose)
	w.texts("tags", p.Tags)
	w.flag("deprecated", p.Deprecated)
	w.texts("scopes", p.Scopes)
	w.texts("lookups", p.Lookups)
	w.text("content_digest", p.Digest)
	w.text("source_digest", p.SourceDigest)
	w.texts("files", p.Files)
	for _, s := range p.Config {
		w.WriteString("\n[[prompts.config]]\n")
		w.text("key", s.Key)
		w.literal("value", quote(s.Value))
	}
	for i := range p.Arguments {
		w.argument(&p.Arguments[i])
	}
}

func (w *writer) argument(a *argument) {
	w.WriteString("\n[[prompts.arguments]]\n")
	w.text("name", a.Name)
	w.text("title", a.Title)
	w.text("description", a.Description)
	w.flag("required", a.Required)
	w.flag("sensitive", a.Sensitive)
	w.text("type", string(a.Type))
	w.text("default", a.Default)
	w.texts("enum", a.Enum)
	w.texts("suggestions", a.Suggestions)
	w.text("pattern", a.Pattern)
	if a.MaxLength != 0 {
		w.literal("max_length", strconv.Itoa(a.MaxLength))
	}
	if a.Min != nil {
		w.literal("min", number(*a.Min))
	}
	if a.Max != nil {
		w.literal("max", number(*a.Max))
	}
}

func (w *writer) literal(key, value string) { w.WriteString(key + " = " + value + "\n") }

func (w *writer) flag(key string, set bool) {
	if set {
		w.literal(key, "true")
	}
}

func (w *writer) text(key, text string) {
	if text != "" {
		w.literal(key, quote(text))
	}
}

func (w *writer) texts(key string, texts []string) {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	const width = 80
	if line := strings.Join(quoted, ", "); len(line) > width {
		w.literal(key, "[\n  "+strings.Join(quoted, ",\n  ")+",\n]")
	} else if line != "" {
		w.literal(key, "["+line+"]")
	}
}

// number uses an exponent where a whole number would not read back exactly.
func number(x float64) string {
	if x > -1e15 && x < 1e15 {
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return strconv.FormatFloat(x, 'e', -1, 64)
}

func quote(text string) string {
	var out strings.Builder
	out.WriteByte('"')
	for _, r := range text {
		switch at := strings.IndexRune("\"\\\n\r\t", r); {
		case at >= 0:
			out.WriteString(`\` + `"\nrt`[at:at+1])
		case !invisible.Is(r):
			out.WriteRune(r)
		case r > 0xffff:
			fmt.Fprintf(&out, `\U%08X`, r)
		default:
			fmt.Fprintf(&out, `\u%04X`, r)
		}
	}
	out.WriteByte('"')
	return out.String()
}
