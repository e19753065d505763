package config

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/promptcell/promptcell/sdk/spell"
)

// table reads the values of one TOML table. An absent key gives the zero value; a wrong one
// gives it too, and is a problem of the file. A key that nothing asks for is unknown.
type table struct {
	file   *file
	at     address
	values map[string]any
	asked  map[string]bool
}

func (f *file) newTable(at address, values map[string]any) table {
	t := table{f, at, values, map[string]bool{}}
	f.tables = append(f.tables, t)
	return t
}

func (t table) fail(key, format string, values ...any) {
	t.file.fail(cmp.Or(t.file.lineOf[t.at.key(key)], t.file.lineOf[t.at]), fmt.Sprintf(format, values...))
}

func (t table) keys() []string { return slices.Sorted(maps.Keys(t.values)) }

func (t table) refuseUnknownKeys() {
	for _, key := range t.keys() {
		if t.asked[key] {
			continue
		}
		known := slices.Sorted(maps.Keys(t.asked))
		hint := spell.Hint(key, known)
		if _, nested := t.values[key].(map[string]any); hint == "" && nested && t.at.isPrompt() {
			hint = `; quote a prompt name that has dots, as in [prompts."git.commit"]`
		}
		t.fail(key, "unknown key %q%s", key, cmp.Or(hint, "; the keys here are "+strings.Join(known, ", ")))
	}
}

// read converts the value of a key, if there is one. want completes "KEY must be".
func read[T any](t table, key, want string, convert func(any) (T, bool)) (result T) {
	t.asked[key] = true
	value, present := t.values[key]
	if !present {
		return result
	}
	converted, ok := convert(value)
	if !ok {
		t.fail(key, "%s must be %s", key, want)
		return result
	}
	return converted
}

func as[T any](value any) (T, bool) {
	result, ok := value.(T)
	return result, ok
}

func listOf[T any](convert func(any) (T, bool)) func(any) ([]T, bool) {
	return func(value any) ([]T, bool) {
		items, ok := value.([]any)
		list := make([]T, len(items))
		for i := 0; ok && i < len(items); i++ {
			list[i], ok = convert(items[i])
		}
		return list, ok
	}
}

func asText(value any) (string, bool) {
	text, _ := value.(string)
	return text, text != ""
}

func asWord(value any) (string, bool) {
	text, ok := asText(value)
	return text, ok && !strings.ContainsFunc(text, unicode.IsSpace)
}

func (t table) table(key string) table {
	return t.file.newTable(t.at.key(key), read(t, key, "a table, under a heading in single brackets", as[map[string]any]))
}

func (t table) tables(key string) []table {
	var tables []table
	for i, values := range read(t, key, "a list of tables, each under a heading in double brackets", listOf(as[map[string]any])) {
		tables = append(tables, t.file.newTable(t.at.key(key).item(i), values))
	}
	return tables
}

func (t table) text(key string) string { return read(t, key, "text in quotes", as[string]) }

func (t table) require(key string) {
	if _, present := t.values[key]; !present {
		t.fail(key, "this entry has no %s; add one", key)
	}
}

func (t table) requiredText(key string) string {
	t.require(key)
	return read(t, key, "text in quotes, and not empty", asText)
}

func (t table) texts(key string) []string {
	return read(t, key, `a list of text, as in ["a", "b"]`, listOf(asText))
}

func (t table) word(key string) string { return read(t, key, "one word in quotes", asWord) }

func (t table) words(key string) []string {
	return read(t, key, `a list of single words, as in ["a", "b"]`, listOf(asWord))
}

var namePattern = regexp.MustCompile(`^[\p{L}\p{N}][\p{L}\p{N}_.-]*$`)

// name reads a required name that is safe in a path, a label and a log.
func (t table) name(key string) string {
	t.require(key)
	return read(t, key, "up to 128 bytes of letters, digits, _, . and -, starting with a letter or digit", func(value any) (string, bool) {
		text, _ := value.(string)
		return text, len(text) <= 128 && namePattern.MatchString(text)
	})
}

// scalar reads a value that a prompt gets as text. A fraction is refused: 1.10 would become 1.1.
func (t table) scalar(key string) string {
	return read(t, key, "text in quotes, a whole number, true or false", func(value any) (string, bool) {
		switch v := value.(type) {
		case int64:
			return strconv.FormatInt(v, 10), true
		case bool:
			return strconv.FormatBool(v), true
		}
		return as[string](value)
	})
}

func (t table) path(key string) string { return read(t, key, "a path in quotes", t.file.asPath) }

func (t table) paths(key string) []string {
	return read(t, key, `a list of paths, as in ["a", "b"]`, listOf(t.file.asPath))
}

// asPath resolves a path against the file's folder, or the home folder after "~/".
func (f *file) asPath(value any) (string, bool) {
	path, ok := asText(value)
	if rest, atHome := strings.CutPrefix(path, "~/"); atHome {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err == nil
	}
	if filepath.IsAbs(path) {
		return path, ok
	}
	return filepath.Join(filepath.Dir(f.path), path), ok
}

func (t table) count(key string) int {
	return read(t, key, "a whole number above 0, without quotes", func(value any) (int, bool) {
		n, _ := value.(int64)
		return int(n), n > 0 && n <= math.MaxInt32
	})
}

func (t table) number(key string) float64 {
	return read(t, key, "a number above 0, without quotes", func(value any) (float64, bool) {
		n, _ := value.(float64)
		if whole, ok := value.(int64); ok {
			n = float64(whole)
		}
		return n, n > 0 && !math.IsInf(n, 1)
	})
}

func (t table) duration(key string) time.Duration {
	return read(t, key, `a duration above 0 with a unit, as in "500ms" or "2s"`+t.instead(key), func(value any) (time.Duration, bool) {
		text, _ := value.(string)
		d, err := time.ParseDuration(durationGap.ReplaceAllString(strings.TrimSpace(text), "$1"))
		return d, err == nil && d > 0
	})
}

// durationGap is a space before a unit.
var durationGap = regexp.MustCompile(`[\s\p{Zs}]+([a-zµ])`)

func (t table) size(key string) int64 {
	return read(t, key, `a size above 0, as in "16KiB", "64MiB" or "1GiB"`+t.instead(key), asSize)
}

// instead names the value that a key has, for a message.
func (t table) instead(key string) string {
	switch value := t.values[key].(type) {
	case string:
		return fmt.Sprintf(", not %q", value)
	case int64, float64, bool:
		return fmt.Sprintf(", not %v", value)
	}
	return ""
}

var sizePattern = regexp.MustCompile(`^(\d+(?:\.\d+)?)[\s\p{Zs}]*([a-z]*)$`)

// asSize reads bytes. A lone K, M or G is refused, since programs disagree on what it means.
func asSize(value any) (int64, bool) {
	if bytes, ok := value.(int64); ok {
		return bytes, bytes > 0 && bytes <= 1<<50
	}
	text, _ := value.(string)
	parts := sizePattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if parts == nil {
		return 0, false
	}
	number, err := strconv.ParseFloat(parts[1], 64)
	bytes := number * map[string]float64{
		"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
		"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40, "ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30, "ti": 1 << 40,
	}[parts[2]]
	fractionOfBytes := len(parts[2]) < 2 && strings.Contains(parts[1], ".")
	return int64(bytes), err == nil && bytes >= 1 && bytes <= 1<<50 && !fractionOfBytes
}
