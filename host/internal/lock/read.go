package lock

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/internal/text"
	"github.com/promptcell/promptcell/sdk/spell"
	"github.com/promptcell/promptcell/sdk/wire"
)

// MaxSize bounds the file.
const MaxSize = 64 << 20

type document struct {
	Format  int      `toml:"format"`
	Engine  string   `toml:"engine"`
	Prompts []prompt `toml:"prompts"`
}

// UnmarshalText reads a lock. An error starts with its line, where one is at fault.
func (l *Lock) UnmarshalText(data []byte) error {
	if len(data) > MaxSize {
		return fmt.Errorf("it is larger than %s", model.Size(MaxSize))
	}
	source, err := text.Decode(data)
	if err != nil {
		return err
	}
	if err := findConflict(source); err != nil {
		return err
	}
	if err := checkKeys([]byte(source)); err != nil {
		return err
	}
	var doc document
	if err := toml.NewDecoder(strings.NewReader(source)).DisallowUnknownFields().Decode(&doc); err != nil {
		return explain(err)
	}
	if err := doc.check(); err != nil {
		return err
	}
	*l = Lock{engine: doc.Engine, prompts: doc.Prompts}
	return nil
}

func findConflict(source string) error {
	number := 0
	for line := range strings.Lines(source) {
		if number++; len(line) >= 7 && slices.Contains([]string{"<<<<<<<", "=======", ">>>>>>>"}, line[:7]) {
			return &text.Error{Line: number, Reason: "a merge conflict is not resolved"}
		}
	}
	return nil
}

// checkKeys goes before the decoder, whose time is quadratic in the keys of a table.
// It leaves errors of syntax to the decoder.
func checkKeys(source []byte) error {
	known := knownKeys()
	var parser unstable.Parser
	for parser.Reset(source); parser.NextExpression(); {
		expression, depth := parser.Expression(), 0
		for parts := expression.Key(); parts.Next(); depth++ {
			key := string(parts.Node().Data)
			var reason string
			switch {
			case !slices.Contains(known, key) || depth > 1:
				reason = "the key " + wire.Quote(key) + " is unknown" + spell.Hint(key, known)
			case expression.Kind == unstable.KeyValue:
				reason = checkValue(key, expression.Value())
			}
			if reason != "" {
				return &text.Error{Line: parser.Shape(parts.Node().Raw).Start.Line, Reason: reason}
			}
		}
	}
	return nil
}

func knownKeys() (keys []string) {
	for _, table := range []reflect.Type{
		reflect.TypeFor[document](), reflect.TypeFor[prompt](), reflect.TypeFor[setting](), reflect.TypeFor[argument](),
	} {
		for field := range table.Fields() {
			keys = append(keys, field.Tag.Get("toml"))
		}
	}
	return keys
}

func checkValue(key string, value *unstable.Node) (reason string) {
	// A later format may have any keys, so its number, which comes first, is the better message.
	if format, err := strconv.Atoi(string(value.Data)); key == "format" && err == nil && format > Format {
		return model.CheckFormat("lock", format, Format).Error()
	}
	nested := value.Kind == unstable.InlineTable
	for items := value.Children(); items.Next(); {
		nested = nested || items.Node().Kind != unstable.String
	}
	if nested {
		return "the value of " + wire.Quote(key) + " must be a string, a number, a boolean or a list of strings"
	}
	return ""
}

func explain(err error) error {
	if strict, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := strict.Errors[0].Position()
		return &text.Error{Line: line, Reason: "the key " + wire.Quote(strings.Join(strict.Errors[0].Key(), ".")) + " does not belong here"}
	}
	reason := text.Line(strings.TrimPrefix(err.Error(), "toml: "))
	if strings.HasPrefix(reason, "cannot decode") { // which goes on to name Go's types
		reason = "the value has the wrong type"
	}
	if decode, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := decode.Position()
		return &text.Error{Line: line, Reason: reason}
	}
	return errors.New(reason)
}

func (d *document) check() error {
	if err := model.CheckFormat("lock", d.Format, Format); err != nil {
		return err
	}
	for i, p := range d.Prompts {
		if p.Name == "" || p.Digest == "" {
			return fmt.Errorf("prompt %d lacks its name or its content_digest", i+1)
		}
		if len(p.Arguments) > wire.MaxArguments {
			return fmt.Errorf("the prompt %s has more than %d arguments", wire.Quote(p.Name), wire.MaxArguments)
		}
		if slices.ContainsFunc(p.Arguments, func(a argument) bool { return !isFinite(a.Min) || !isFinite(a.Max) }) {
			return fmt.Errorf("the prompt %s has a min or max that is not finite", wire.Quote(p.Name))
		}
	}
	return sortByName(d.Prompts)
}

func isFinite(bound *float64) bool { return bound == nil || math.Abs(*bound) <= math.MaxFloat64 }
