package cases

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/internal/durable"
)

// Update records the results of failed cases as what they expect, changing nothing else in the
// file, and returns how many it changed. It never turns an expected result into an expected
// error or back, and it never records a failure that is not the caller's mistake.
func (f *File) Update(outcomes []*Outcome) (int, error) {
	e := editor{text: f.text}
	changed := 0
	for _, o := range outcomes {
		before := len(e.edits)
		if o.ran && !o.Passed() {
			e.record(o.Case, &o.got)
		}
		if len(e.edits) > before {
			changed++
		}
	}
	if changed == 0 {
		return 0, nil
	}
	if now, err := os.ReadFile(f.onDisk); err != nil || !bytes.Equal(now, f.data) {
		return 0, fmt.Errorf("%s changed while its cases ran, and was left as it is; run again", f.onDisk)
	}
	data, err := encodeLike(f.data, e.apply())
	if err != nil {
		return 0, err
	}
	return changed, durable.Replace(f.onDisk, data)
}

// encodeLike saves text with the encoding and line ends that the file had.
func encodeLike(original []byte, text string) ([]byte, error) {
	saved := encoding.Nop
	switch {
	case bytes.HasPrefix(original, []byte("\xef\xbb\xbf")):
		saved = unicode.UTF8BOM
	case bytes.HasPrefix(original, []byte("\xff\xfe")):
		saved = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(original, []byte("\xfe\xff")):
		saved = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	if decoded, _ := saved.NewDecoder().Bytes(original); bytes.Contains(decoded, []byte("\r\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return saved.NewEncoder().Bytes([]byte(text))
}

type edit struct {
	start, end int
	text       string
}

// An editor collects edits of a text. They do not overlap.
type editor struct {
	text  string
	edits []edit
}

func (e *editor) apply() string {
	slices.SortStableFunc(e.edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var out strings.Builder
	done := 0
	for _, edit := range e.edits {
		out.WriteString(e.text[done:edit.start])
		out.WriteString(edit.text)
		done = edit.end
	}
	return out.String() + e.text[done:]
}

func (e *editor) record(c *Case, got *result) {
	blank := c.expectsNothing()
	switch failure := got.failure; {
	case failure != nil:
		if (blank || c.failure != nil) && errors.Is(failure, host.ErrInvalidArgument) {
			e.set(c.node, "error", tomlString(failure.Message))
		}
	case c.complete != "":
		if blank || c.values != nil && !slices.Equal(c.values, got.values) {
			e.set(c.node, "values", tomlArray(got.values, tomlLine))
		}
	case blank || c.messages != nil && !slices.Equal(c.messages, got.messages):
		e.setMessages(c, got.messages)
	}
}

func (e *editor) setMessages(c *Case, messages []message) {
	list := c.node.fields["messages"]
	if list != nil && !list.isHeader {
		e.set(c.node, "messages", tomlArray(messages, inlineMessage))
		return
	}
	if len(messages) == 0 {
		e.addLine(c.node.ownEnd, "messages = []")
	}
	for i := range max(len(messages), len(c.messages)) {
		switch {
		case i >= len(c.messages):
			e.addLine(c.node.lastEnd, "\n[[case.messages]]\n"+strings.Join(statements(messages[i], tomlString), "\n"))
		case i >= len(messages):
			e.removeTable(list.items[i])
		default:
			e.setMessage(list.items[i], &c.messages[i], &messages[i])
		}
	}
}

func (e *editor) setMessage(table *node, old, now *message) {
	for field, key := range messageKeys() {
		switch {
		case old[field] == now[field]:
		case now.states(field):
			e.set(table, key, tomlString(now[field]))
		default:
			e.remove(table.fields[key])
		}
	}
}

// set gives a key a value. Comments inside the old value move above it.
func (e *editor) set(table *node, key, value string) {
	old := table.fields[key]
	if old == nil {
		e.addLine(table.ownEnd, key+" = "+value)
		return
	}
	start := lineStart(e.text, old.start)
	for _, comment := range commentsIn(e.text[old.start:old.end]) {
		e.edits = append(e.edits, edit{start, start, e.text[start:old.start] + comment + "\n"})
	}
	e.edits = append(e.edits, edit{old.value, old.end, value})
}

// addLine puts a line below the one that holds an offset.
func (e *editor) addLine(below int, line string) {
	end := lineEnd(e.text, below)
	e.edits = append(e.edits, edit{end, end, "\n" + line})
}

func (e *editor) removeTable(table *node) {
	e.remove(table)
	if last := &e.edits[len(e.edits)-1]; e.text[last.start] == '\n' && e.text[last.start-1] == '\n' {
		last.start-- // the blank line that set the table apart
	}
	for _, key := range table.keys {
		e.remove(table.fields[key])
	}
}

// remove takes out a statement and, unless it ends in a comment, its line.
func (e *editor) remove(statement *node) {
	end := lineEnd(e.text, statement.end)
	if comment := strings.IndexByte(e.text[statement.end:end], '#'); comment >= 0 {
		e.edits = append(e.edits, edit{statement.start, statement.end + comment, ""})
	} else {
		e.edits = append(e.edits, edit{lineStart(e.text, statement.start) - 1, end, ""})
	}
}
