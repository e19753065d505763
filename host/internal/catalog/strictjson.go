package catalog

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/promptcell/promptcell/sdk/spell"
	"github.com/promptcell/promptcell/sdk/wire"
)

// mostJSONValues bounds what a module's JSON may hold: three bytes of "{}," decode
// into a few hundred.
const mostJSONValues = 4 * wire.MaxItems

// decodeStrictly decodes a module's JSON, refusing what encoding/json would mend or skip.
func decodeStrictly[T any](text string, into *T) error {
	switch {
	case strings.TrimSpace(text) == "":
		return errors.New("there is no output")
	case !utf8.ValidString(text):
		return errors.New("text is not valid UTF-8")
	case len(text) > mostJSONValues && measureJSON(text).values > mostJSONValues:
		return fmt.Errorf("the JSON holds more than %d values", mostJSONValues)
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		return rewordJSONError(err, reflect.TypeFor[T]())
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("something follows the JSON value")
	}
	return nil
}

// jsonSize is about how many values a JSON text holds, and how many of them are objects.
type jsonSize struct{ values, objects int64 }

func measureJSON(text string) (size jsonSize) {
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\':
			i++
		case quoted:
		case c == '{':
			size.objects++
			size.values++
		case c == ',' || c == '[':
			size.values++
		}
	}
	return size
}

// rewordJSONError speaks of JSON, not of Go's types.
func rewordJSONError(err error, target reflect.Type) error {
	if quoted, found := strings.CutPrefix(err.Error(), "json: unknown field "); found {
		key, _ := strconv.Unquote(quoted)
		return fmt.Errorf("unknown key %s%s", wire.Quote(key), spell.Hint(key, keysOf(target)))
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		found, _, _ := strings.Cut(mismatch.Value, " ")
		if mismatch.Field == "" {
			return fmt.Errorf("the output is a JSON %s, not an object", found)
		}
		return fmt.Errorf("%s cannot be this JSON %s", mismatch.Field, found)
	}
	if _, ok := errors.AsType[base64.CorruptInputError](err); ok {
		return errors.New("data is not valid base64")
	}
	return fmt.Errorf("the output is not JSON: %w", err)
}

// keysOf lists the JSON keys of a type and of all the types inside it.
func keysOf(t reflect.Type) []string {
	var keys []string
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		return keysOf(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			keys = append(append(keys, key), keysOf(field.Type)...)
		}
	}
	return keys
}
