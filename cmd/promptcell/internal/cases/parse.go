package cases

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/sdk/spell"
	"github.com/promptcell/promptcell/sdk/wire"
)

func (f *File) parse() error {
	root, err := parseTree(f.text)
	if err != nil {
		return err
	}
	var r reader
	r.allow(root, "prompt", "now", "seed", "case")
	// This is the time that package sdktest starts from too.
	defaults := r.setting(root, Case{now: time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)})
	list := cmp.Or(root.fields["case"], root)
	if list.kind != unstable.Array || !list.isHeader {
		r.fail(list, "start each case with a line [[case]]")
		return r.err
	}
	line, counted := 1, 0
	for i, table := range list.items {
		c := r.readCase(table, defaults)
		c.Name = cmp.Or(c.Name, fmt.Sprintf("case %d", i+1))
		line, counted = line+strings.Count(f.text[counted:table.start], "\n"), table.start
		c.Location = host.Location{File: f.Path, Line: line}
		f.Cases = append(f.Cases, c)
	}
	return r.err
}

// A reader turns nodes into values, and keeps the first mistake.
type reader struct{ err error }

func (r *reader) fail(at *node, format string, args ...any) {
	if r.err == nil {
		r.err = &fault{at.start, fmt.Sprintf(format, args...)}
	}
}

func (r *reader) allow(table *node, keys ...string) {
	for _, key := range table.keys {
		if !slices.Contains(keys, key) {
			r.fail(table.fields[key], "unknown key %s%s", wire.Quote(key),
				cmp.Or(spell.Hint(key, keys), "; the keys here are "+strings.Join(keys, ", ")))
		}
	}
}

// setting reads the keys that a file may set for all its cases.
func (r *reader) setting(table *node, c Case) Case {
	c.prompt = cmp.Or(r.text(table, "prompt"), c.prompt)
	var err error
	if n := table.fields["seed"]; n != nil {
		if c.seed, err = strconv.ParseUint(n.text, 0, 64); err != nil {
			r.fail(n, "seed must be a whole number, 0 or more")
		}
	}
	if n := table.fields["now"]; n != nil {
		written := strings.ToUpper(strings.Replace(n.text, " ", "T", 1))
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateOnly} {
			if c.now, err = time.Parse(layout, written); err == nil {
				return c
			}
		}
		r.fail(n, "now must be a date or a time, such as 2025-06-30T09:00:00Z")
	}
	return c
}

func (r *reader) readCase(table *node, defaults Case) *Case {
	r.allow(table, "name", "prompt", "now", "seed", "arguments", "files", "complete", "typed",
		"messages", "contains", "excludes", "values", "error")
	c := r.setting(table, defaults)
	c.node, c.Name = table, r.text(table, "name")
	c.arguments, c.files = r.pairs(table, "arguments"), r.pairs(table, "files")
	c.complete, c.typed = r.text(table, "complete"), r.text(table, "typed")
	c.messages, c.values = r.messages(table), r.texts(table, "values")
	c.contains, c.excludes = r.texts(table, "contains"), r.texts(table, "excludes")
	if table.fields["error"] != nil {
		c.failure = new(r.text(table, "error"))
	}
	r.checkSense(&c)
	return &c
}

// checkSense refuses keys that would be ignored, and expectations that cannot fail.
func (r *reader) checkSense(c *Case) {
	forbid := func(when bool, reason string, keys ...string) {
		for _, key := range keys {
			if n := c.node.fields[key]; when && n != nil {
				r.fail(n, "%s %s", key, reason)
			}
		}
	}
	forbid(c.complete == "", `needs complete = "ARGUMENT" in the same case`, "typed", "values")
	forbid(c.complete != "", "cannot be expected of a completion; use values", "messages")
	forbid(c.failure != nil, "cannot be expected together with an error", "messages", "values", "contains", "excludes")
	forbid(c.failure != nil && *c.failure == "", "is empty; give a part of the message, or leave it out and run with --update", "error")
	forbid(len(c.contains) == 0 || slices.Contains(c.contains, ""), "must not be empty", "contains")
	forbid(len(c.excludes) == 0 || slices.Contains(c.excludes, ""), "must not be empty", "excludes")
	for name := range c.files {
		_, twice := c.arguments[name]
		forbid(twice, "and arguments both give "+wire.Quote(name), "files")
	}
}

func (r *reader) scalar(n *node, key string) string {
	if n.kind == unstable.Table || n.kind == unstable.Array {
		r.fail(n, "%s must be text, not a list or a table", key)
	}
	return n.text
}

func (r *reader) text(table *node, key string) string {
	if n := table.fields[key]; n != nil {
		return r.scalar(n, key)
	}
	return ""
}

// texts takes one text for a list of one.
func (r *reader) texts(table *node, key string) []string {
	n := table.fields[key]
	if n == nil {
		return nil
	}
	if n.kind != unstable.Array {
		return []string{r.scalar(n, key)}
	}
	texts := make([]string, len(n.items))
	for i, item := range n.items {
		texts[i] = r.scalar(item, "each item of "+key)
	}
	return texts
}

func (r *reader) pairs(table *node, key string) map[string]string {
	pairs := map[string]string{}
	if n := table.fields[key]; n != nil {
		if n.kind != unstable.Table {
			r.fail(n, `%s must be a table, as in %[1]s = { name = "value" }`, key)
		}
		for _, name := range n.keys {
			pairs[name] = r.scalar(n.fields[name], "the value of "+wire.Quote(name))
		}
	}
	return pairs
}

func (r *reader) messages(table *node) []message {
	list := table.fields["messages"]
	if list == nil {
		return nil
	}
	messages := make([]message, len(list.items))
	if list.kind != unstable.Array || slices.ContainsFunc(list.items, func(n *node) bool { return n.kind != unstable.Table }) {
		r.fail(list, "start each message with a line [[case.messages]]")
	}
	keys := messageKeys()
	for i, item := range list.items {
		r.allow(item, keys[:]...)
		for field, key := range keys {
			messages[i][field] = r.text(item, key)
		}
		messages[i][roleField] = cmp.Or(messages[i][roleField], string(wire.User))
		messages[i][typeField] = cmp.Or(messages[i][typeField], string(wire.Text))
	}
	return messages
}
