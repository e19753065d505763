package catalog

import (
	"encoding/base64"
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/promptcell/promptcell/sdk/spell"
	"github.com/promptcell/promptcell/sdk/wire"
)

// mostJSONValues bounds what a module's JSON may hold: three bytes of "{}," decode
// into a few hundred.
const mostJSONValues = 4 * wire.MaxItems

var strictly = json.JoinOptions(
	json.RejectUnknownMembers(true),
	jsonv1.ParseBytesWithLooseRFC4648(true), // many encoders wrap base64 in lines
	json.WithUnmarshalers(json.UnmarshalFromFunc(keepDigits)),
)

// keepDigits keeps a number in _meta from being rounded to a float64.
func keepDigits(decoder *jsontext.Decoder, value *any) error {
	if decoder.PeekKind() == jsontext.KindNumber {
		*value = jsonv1.Number("")
	}
	return errors.ErrUnsupported
}

// decodeStrictly decodes a module's JSON, refusing unknown and repeated keys.
func decodeStrictly[T any](text string, into *T) error {
	switch {
	case strings.TrimSpace(text) == "":
		return errors.New("there is no output")
	case len(text) > mostJSONValues && measureJSON(text).values > mostJSONValues:
		return fmt.Errorf("the JSON holds more than %d values", mostJSONValues)
	}
	if err := json.Unmarshal([]byte(text), into, strictly); err != nil {
		return rewordJSONError(err, text, reflect.TypeFor[T]())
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
func rewordJSONError(err error, text string, target reflect.Type) error {
	if !utf8.ValidString(text) {
		return errors.New("text is not valid UTF-8")
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return fmt.Errorf("the key %s is repeated", wire.Quote(syntax.JSONPointer.LastToken()))
		}
		return fmt.Errorf("the output is not JSON: %w at byte %d", syntax.Err, syntax.ByteOffset)
	}
	mismatch, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	key := mismatch.JSONPointer.LastToken()
	if _, ok := errors.AsType[base64.CorruptInputError](err); ok {
		return fmt.Errorf("%s is not valid base64", key)
	}
	switch {
	case errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf("unknown key %s%s", wire.Quote(key), spell.Hint(key, keysOf(target)))
	case mismatch.JSONPointer == "":
		return fmt.Errorf("the output is a JSON %s, not an object", kindNames[mismatch.JSONKind])
	}
	return fmt.Errorf("%s cannot be this JSON %s", strings.Join(slices.Collect(mismatch.JSONPointer.Tokens()), "."), kindNames[mismatch.JSONKind])
}

var kindNames = map[jsontext.Kind]string{
	jsontext.KindFalse: "boolean", jsontext.KindTrue: "boolean", jsontext.KindNumber: "number", jsontext.KindString: "string",
	jsontext.KindBeginArray: "array", jsontext.KindBeginObject: "object",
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
