package wire

import (
	"errors"
	"fmt"
	"mime"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Bounds on what one module may declare.
const (
	MaxPrompts    = 10_000
	MaxArguments  = 256
	MaxNameLength = 128
	maxMetaDepth  = 32
)

// IsNameRune reports whether a prompt's name may contain r.
func IsNameRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsNumber(r) || r == '_' || r == '.' || r == '-'
}

func checkName(name string) error {
	if name == "" || utf8.RuneCountInString(name) > MaxNameLength ||
		strings.ContainsFunc(name, func(r rune) bool { return !IsNameRune(r) }) {
		return fmt.Errorf("the name %s must be 1 to %d letters, digits, '_', '.' or '-'", Quote(name), MaxNameLength)
	}
	return nil
}

// Check reports the first thing that makes the catalog unfit to show to a client.
// Whether argument rules make sense is for the sandboxed code that applies them.
func (c *Catalog) Check() error {
	if len(c.Prompts) > MaxPrompts {
		return fmt.Errorf("it declares %d prompts; the limit is %d", len(c.Prompts), MaxPrompts)
	}
	seen := map[string]bool{}
	for i := range c.Prompts {
		d := &c.Prompts[i]
		if err := d.Check(); err != nil {
			return fmt.Errorf("prompt %s: %w", Quote(d.Name), err)
		}
		if seen[d.Name] {
			return fmt.Errorf("prompt %s is declared twice", Quote(d.Name))
		}
		seen[d.Name] = true
	}
	return nil
}

// Check is Catalog.Check for one prompt.
func (d *Description) Check() error {
	return firstError(checkName(d.Name), checkIcons(d.Icons), checkTags(d.Tags), d.Meta.check(), checkArguments(d.Arguments))
}

func checkTags(tags []string) error {
	seen := map[string]bool{}
	for _, tag := range tags {
		if tag == "" {
			return errors.New("a tag is empty")
		}
		if seen[tag] {
			return fmt.Errorf("the tag %s is repeated", Quote(tag))
		}
		seen[tag] = true
	}
	return nil
}

func checkArguments(arguments []Argument) error {
	if len(arguments) > MaxArguments {
		return fmt.Errorf("it declares %d arguments; the limit is %d", len(arguments), MaxArguments)
	}
	for i, a := range arguments {
		if err := checkName(a.Name); err != nil {
			return fmt.Errorf("argument %d: %w", i+1, err)
		}
		if slices.ContainsFunc(arguments[:i], func(b Argument) bool { return b.Name == a.Name }) {
			return fmt.Errorf("argument %s is declared twice", Quote(a.Name))
		}
	}
	return nil
}

func checkIcons(icons []Icon) error {
	for _, icon := range icons {
		if err := checkIconSource(icon.Src); err != nil {
			return err
		}
		if icon.Theme != "" && icon.Theme != "light" && icon.Theme != "dark" {
			return fmt.Errorf("an icon's theme is %s, not light or dark", Quote(icon.Theme))
		}
		if err := firstError(checkOptionalMIME(icon.MIMEType), checkUTF8(icon.Src), checkUTF8(icon.Sizes...)); err != nil {
			return err
		}
	}
	return nil
}

func (m Meta) check() error {
	for key := range m {
		if prefix, _, found := strings.Cut(key, "/"); found && isReserved(strings.ToLower(prefix)) {
			return fmt.Errorf("the _meta key %s has a reserved prefix", Quote(key))
		}
	}
	if len(m) > 0 && isDeeperThan(map[string]any(m), maxMetaDepth) {
		return fmt.Errorf("_meta is nested more than %d deep", maxMetaDepth)
	}
	return nil
}

// isReserved covers every protocol version: they differ in which label counts.
func isReserved(prefix string) bool {
	labels := strings.Split(prefix, ".")
	return prefix == "promptcell" || slices.Contains(labels, "mcp") || slices.Contains(labels, "modelcontextprotocol")
}

func isDeeperThan(value any, depth int) bool {
	if depth < 0 {
		return true
	}
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return isDeeperThan(item, depth-1) })
	case map[string]any:
		for _, item := range value {
			if isDeeperThan(item, depth-1) {
				return true
			}
		}
	}
	return false
}

// Check reports the first thing in a render's or completion's reply that MCP does not allow.
func (r *Reply) Check() error {
	for i := range r.Messages {
		if err := r.Messages[i].check(); err != nil {
			return fmt.Errorf("message %d: %w", i+1, err)
		}
	}
	return firstError(checkUTF8(r.Description), checkUTF8(r.Values...))
}

func (m *Message) check() error {
	c := &m.Content
	return firstError(m.Role.check(), c.checkType(), checkUTF8(c.Text, c.URI, c.Name, c.Title, c.Description),
		checkIcons(c.Icons), c.Annotations.check(), c.Meta.check(), c.ResourceMeta.check())
}

func (r Role) check() error {
	if r != User && r != Assistant {
		return errors.New("a role must be user or assistant")
	}
	return nil
}

func (c *Content) checkType() error {
	switch c.Type {
	case Text:
		return nil
	case Image, Audio:
		if len(c.Data) == 0 {
			return fmt.Errorf("the %s has no data", c.Type)
		}
		if !strings.HasPrefix(strings.ToLower(c.MIMEType), string(c.Type)+"/") {
			return fmt.Errorf("the MIME type of the %s must start with %s/", c.Type, c.Type)
		}
		return checkOptionalMIME(c.MIMEType)
	case Resource:
		if c.Data != nil && c.Text != "" {
			return errors.New("the resource has both text and binary data")
		}
	case ResourceLink:
		if c.Name == "" {
			return errors.New("the resource link has no name")
		}
		if c.Size != nil && *c.Size < 0 {
			return errors.New("the resource link's size is negative")
		}
	default:
		return errors.New("a content type must be text, image, audio, resource or resource_link")
	}
	return firstError(checkURI(c.URI), checkOptionalMIME(c.MIMEType))
}

func checkOptionalMIME(mimeType string) error {
	if mimeType == "" {
		return nil
	}
	parsed, _, err := mime.ParseMediaType(mimeType)
	if err != nil || !strings.Contains(parsed, "/") || strings.ContainsFunc(mimeType, unicode.IsControl) {
		return errors.New("a MIME type must look like text/plain")
	}
	return checkUTF8(mimeType)
}

func (a *Annotations) check() error {
	if a == nil {
		return nil
	}
	for _, role := range a.Audience {
		if err := role.check(); err != nil {
			return fmt.Errorf("audience: %w", err)
		}
	}
	if a.Priority != nil && (*a.Priority < 0 || *a.Priority > 1 || *a.Priority != *a.Priority) {
		return errors.New("a priority must be between 0 and 1")
	}
	if _, err := time.Parse(time.RFC3339, a.LastModified); err != nil && a.LastModified != "" {
		return errors.New("lastModified must look like 2025-01-12T15:00:58Z")
	}
	return nil
}

func checkUTF8(texts ...string) error {
	for _, text := range texts {
		if !utf8.ValidString(text) {
			return errors.New("text is not valid UTF-8")
		}
	}
	return nil
}

func firstError(errs ...error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}
