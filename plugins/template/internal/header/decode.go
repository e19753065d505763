package header

import (
	"encoding/json"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/promptcell/promptcell/sdk/spell"
	"github.com/promptcell/promptcell/sdk/wire"
)

// aliasBudget bounds how much text YAML's aliases may add to a header.
const aliasBudget = 1 << 20

// field is a value, and the name by which an error calls it.
type field struct {
	key   string
	value *yaml.Node
}

// A decoder keeps its first fault.
type decoder struct {
	above  int // lines of the file before the header's text
	budget int // bytes left to decode
	fault  *Error
}

func (d *decoder) fail(f field, problem string) {
	if d.fault == nil {
		d.fault = &Error{max(f.value.Line, 1), f.key + " " + problem}
	}
}

func (d *decoder) spend(f field) bool {
	if d.budget -= 1 + len(f.value.Value); d.budget < 0 {
		d.fail(f, "is too large once aliases are expanded")
	}
	return d.fault == nil
}

// fields yields the entries of a mapping that are not null, and refuses keys that are not known.
func (d *decoder) fields(mapping field, known string) iter.Seq[field] {
	return func(yield func(field) bool) {
		if mapping.value.Kind != yaml.MappingNode {
			d.fail(mapping, "must be made of keys and values")
		}
		entries := mapping.value.Content
		for i := 0; i < len(entries) && d.fault == nil; i += 2 {
			key, f := entries[i], field{entries[i].Value, resolve(entries[i+1])}
			switch {
			case !hasWord(known, f.key):
				d.fault = &Error{key.Line, unknownKey(f.key, mapping.key, known)}
			case Child(&yaml.Node{Kind: yaml.MappingNode, Content: entries[:i]}, f.key) != nil:
				d.fail(field{f.key, key}, "is set twice")
			case f.value.Tag != "!!null" && !yield(f):
				return
			}
		}
	}
}

func hasWord(words, word string) bool {
	for candidate := range strings.SplitSeq(words, " ") {
		if candidate == word {
			return true
		}
	}
	return false
}

func unknownKey(key, in, known string) string {
	message := "unknown key " + wire.Quote(key) + " in " + in
	if known == argumentKeys && hasWord(promptKeys, key) {
		return message + "; a key of the prompt goes above the first argument"
	}
	if hint := spell.Hint(key, strings.Fields(known)); hint != "" {
		return message + hint
	}
	return message + "; the keys are " + strings.ReplaceAll(known, " ", ", ")
}

// text takes a number or a boolean as it is written: 7 and "7" are the same.
func (d *decoder) text(f field) string {
	if f.value.Kind != yaml.ScalarNode {
		d.fail(f, "must be text, not a list or a table; put it in quotes")
	} else if tag := f.value.Tag; strings.HasPrefix(tag, "!") && !strings.HasPrefix(tag, "!!") {
		d.fail(f, "starts with !, so YAML would drop its first word; put it in quotes")
	}
	d.spend(f)
	return f.value.Value
}

func (d *decoder) list(f field) []field {
	if f.value.Kind != yaml.SequenceNode {
		return []field{f}
	}
	items := make([]field, 0, len(f.value.Content))
	for _, item := range f.value.Content {
		if entry := (field{"an entry of " + f.key, resolve(item)}); d.spend(field{f.key, &yaml.Node{Line: item.Line}}) {
			items = append(items, entry)
		}
	}
	return items
}

// texts takes one text for a list of one, except where a comma suggests that several were meant.
func (d *decoder) texts(f field) []string {
	if f.value.Kind == yaml.ScalarNode && strings.Contains(f.value.Value, ",") {
		d.fail(f, `must be a list, such as ["a", "b"]`)
	}
	var texts []string
	for _, item := range d.list(f) {
		texts = append(texts, d.text(item))
	}
	return texts
}

func (d *decoder) flag(f field) bool {
	word := strings.ToLower(d.text(f))
	if !slices.Contains([]string{"true", "yes", "false", "no"}, word) {
		d.fail(f, "must be true or false")
	}
	return word == "true" || word == "yes"
}

func (d *decoder) number(f field) *float64 {
	x, err := strconv.ParseFloat(d.text(f), 64)
	if err != nil {
		d.fail(f, "must be a decimal number")
	}
	return &x
}

func (d *decoder) count(f field) int {
	n, err := strconv.Atoi(d.text(f))
	if err != nil || n < 1 {
		d.fail(f, "must be a whole number, at least 1")
	}
	return n
}

func (d *decoder) meta(f field) wire.Meta {
	meta, isTable := d.json(f, 0).(map[string]any)
	if !isTable {
		d.fail(f, "must be made of keys and values")
	}
	return meta
}

func (d *decoder) json(f field, depth int) any {
	const deepest = 64 // an alias can refer to its own parent
	if depth > deepest {
		d.fail(f, "is nested too deep")
	}
	if !d.spend(f) {
		return nil
	}
	switch entries := f.value.Content; f.value.Kind {
	case yaml.MappingNode:
		object := map[string]any{}
		for i := 0; i < len(entries); i += 2 {
			key := d.text(field{"a key of " + f.key, entries[i]})
			if _, repeated := object[key]; repeated {
				d.fail(field{wire.Quote(key), entries[i]}, "is set twice")
			}
			object[key] = d.json(field{f.key, resolve(entries[i+1])}, depth+1)
		}
		return object
	case yaml.SequenceNode:
		items := []any{}
		for _, item := range entries {
			items = append(items, d.json(field{f.key, resolve(item)}, depth+1))
		}
		return items
	}
	return d.jsonScalar(f)
}

func (d *decoder) jsonScalar(f field) any {
	switch text := f.value.Value; f.value.Tag {
	case "!!null":
		return nil
	case "!!bool":
		return d.flag(f)
	case "!!int", "!!float":
		if n, err := strconv.ParseInt(text, 0, 64); err == nil {
			return json.Number(strconv.FormatInt(n, 10))
		}
		if digits := strings.TrimPrefix(text, "+"); !strings.ContainsAny(digits, ".eE") && json.Valid([]byte(digits)) && f.value.Style == 0 {
			return json.Number(digits) // a float would round it
		}
		x := *d.number(f)
		if math.IsNaN(x) || math.IsInf(x, 0) {
			d.fail(f, "holds a number that JSON cannot")
		}
		return x
	default:
		return text
	}
}
