package lock

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/internal/text"
	"github.com/promptcell/promptcell/sdk/wire"
)

// Class says what a change means to a prompt's callers. Graver ones compare greater.
type Class int

// The classes of change.
const (
	// TextOnly changes what the prompt says, or says of itself, and not how it is called.
	TextOnly Class = iota + 1
	// Compatible changes how it is called, and every call that worked still does.
	Compatible
	// Breaking makes some call that worked fail.
	Breaking
)

func (c Class) String() string {
	return map[Class]string{TextOnly: "text only", Compatible: "compatible", Breaking: "breaking"}[c]
}

// Diff is how a catalog differs from a lock.
type Diff struct {
	// Changes are sorted by prompt.
	Changes []Change
	// NewEngine reports that the lock was written with another template engine. That is no
	// change to any prompt.
	NewEngine bool
}

// Change is how one prompt differs.
type Change struct {
	Prompt string
	// Class is the gravest among the details, which are sorted by it.
	Class   Class
	Details []Detail
}

// Detail is one difference, in a line that is safe to print.
type Detail struct {
	Class Class
	Text  string
}

// Diff compares prompts with the lock. file is as for Approve.
func (l *Lock) Diff(prompts []*model.Prompt, file string) Diff {
	engine := engineOf(prompts)
	diff := Diff{NewEngine: engine != "" && l.engine != "" && engine != l.engine}
	present := make(map[string]bool, len(prompts))
	for _, p := range prompts {
		present[p.Name] = true
		var c comparison
		if old := l.find(p.Name); old == nil {
			c.add(Compatible, "the prompt was added, in %s", p.Path)
		} else {
			c.prompt(old, new(describe(p)), diff.NewEngine && p.EngineDigest != "")
		}
		diff.add(p.Name, c)
	}
	for _, old := range l.prompts {
		if !present[old.Name] && (file == "" || old.Path == file) {
			var c comparison
			c.add(Breaking, "the prompt was removed")
			diff.add(old.Name, c)
		}
	}
	slices.SortFunc(diff.Changes, func(a, b Change) int { return cmp.Compare(a.Prompt, b.Prompt) })
	return diff
}

func (d *Diff) add(name string, details []Detail) {
	if len(details) > 0 {
		slices.SortStableFunc(details, func(a, b Detail) int { return cmp.Compare(b.Class, a.Class) })
		d.Changes = append(d.Changes, Change{Prompt: text.Line(name), Class: details[0].Class, Details: details})
	}
}

// A comparison collects the differences between two versions of a prompt.
type comparison []Detail

func (c *comparison) add(class Class, format string, args ...any) {
	*c = append(*c, Detail{class, text.Line(fmt.Sprintf(format, args...))})
}

func (c *comparison) prompt(old, now *prompt, newEngine bool) {
	if old.Path != now.Path {
		c.add(TextOnly, "the file moved from %s to %s", old.Path, now.Path)
	}
	c.set(Breaking, Compatible, "the required scope", old.Scopes, now.Scopes)
	// What another engine reads from the same bytes, such as a derived description, is no edit.
	if old.Digest == now.Digest && newEngine {
		return
	}
	before := len(*c)
	c.arguments(old.Arguments, now.Arguments)
	c.labels(old, now)
	c.content(old, now)
	if old.Digest != now.Digest && len(*c) == before {
		c.add(TextOnly, "the content digest changed")
	}
}

func (c *comparison) labels(old, now *prompt) {
	c.text(TextOnly, "the title", old.Title, now.Title)
	c.text(TextOnly, "the description", old.Description, now.Description)
	c.text(TextOnly, "the version", old.Version, now.Version)
	c.set(TextOnly, TextOnly, "the author", old.Authors, now.Authors)
	c.text(TextOnly, "the source", old.Source, now.Source)
	c.text(TextOnly, "the purpose", old.Purpose, now.Purpose)
	c.set(TextOnly, TextOnly, "the tag", old.Tags, now.Tags)
	c.flag(Compatible, Compatible, "the prompt", "deprecated", old.Deprecated, now.Deprecated)
}

func (c *comparison) content(old, now *prompt) {
	c.text(TextOnly, "the dialect", old.Dialect, now.Dialect)
	switch {
	case old.SourceDigest == now.SourceDigest:
	case now.Dialect == string(wire.DialectPlugin):
		c.add(TextOnly, "the module %s changed", now.Path)
	default:
		c.add(TextOnly, "the text of %s changed", now.Path)
	}
	c.keyed("the file", digestsByPath(old.Files), digestsByPath(now.Files))
	c.keyed("the configured value", valuesByKey(old.Config), valuesByKey(now.Config))
	c.set(Compatible, Compatible, "the lookup", old.Lookups, now.Lookups)
}

func digestsByPath(files []string) map[string]string {
	digests := make(map[string]string, len(files))
	for _, file := range files {
		space := max(0, strings.LastIndexByte(file, ' '))
		digests[file[:space]] = file[space:]
	}
	return digests
}

func valuesByKey(settings []setting) map[string]string {
	values := make(map[string]string, len(settings))
	for _, s := range settings {
		values[s.Key] = s.Value
	}
	return values
}

func (c *comparison) keyed(what string, old, now map[string]string) {
	keys := slices.Sorted(maps.Keys(now))
	c.set(TextOnly, TextOnly, what, slices.Sorted(maps.Keys(old)), keys)
	for _, key := range keys {
		if was, found := old[key]; found && was != now[key] {
			c.add(TextOnly, "%s %s changed", what, wire.Quote(key))
		}
	}
}

func (c *comparison) set(onAdding, onRemoving Class, what string, old, now []string) {
	for _, item := range missing(now, old) {
		c.add(onAdding, "%s %s was added", what, wire.Quote(item))
	}
	for _, item := range missing(old, now) {
		c.add(onRemoving, "%s %s was removed", what, wire.Quote(item))
	}
}

func (c *comparison) text(class Class, what, old, now string) {
	switch {
	case old == now:
	case old == "":
		c.add(class, "%s %s was added", what, wire.Quote(now))
	case now == "":
		c.add(class, "%s %s was removed", what, wire.Quote(old))
	default:
		old, now = fromDifference(old, now)
		c.add(class, "%s changed from %s to %s", what, wire.Quote(old), wire.Quote(now))
	}
}

// fromDifference drops a long start that two texts share, since a quote shows only the start.
func fromDifference(a, b string) (string, string) {
	const lead = 30
	shared := 0
	for shared < min(len(a), len(b)) && a[shared] == b[shared] {
		shared++
	}
	if shared <= 2*lead {
		return a, b
	}
	from := shared - lead
	for from > 0 && !utf8.RuneStart(a[from]) {
		from--
	}
	return "…" + a[from:], "…" + b[from:]
}

func (c *comparison) flag(onSetting, onClearing Class, subject, adjective string, old, now bool) {
	if now && !old {
		c.add(onSetting, "%s is now %s", subject, adjective)
	} else if old && !now {
		c.add(onClearing, "%s is no longer %s", subject, adjective)
	}
}
