package rules_test

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/promptcell/promptcell/sdk/rules"
	"github.com/promptcell/promptcell/sdk/wire"
)

func compile(a wire.Argument) (*rules.Set, error) {
	a.Name = "a"
	return rules.Compile(&wire.Description{Arguments: []wire.Argument{a}})
}

func TestApply(t *testing.T) {
	days := wire.Argument{Type: wire.Integer, Min: new(1.0), Max: new(60.0), Default: "07"}
	number, flag := wire.Argument{Type: wire.Number, Max: new(0.5)}, wire.Argument{Type: wire.Boolean}
	for _, c := range []struct {
		argument    wire.Argument
		value, want string
	}{
		{wire.Argument{Required: true}, "", `missing required argument "a"`},
		{wire.Argument{Required: true, Default: "d"}, "", "d"},
		{wire.Argument{Required: true}, " ", " "},
		{days, "", "7"},
		{days, "+060", "60"},
		{days, "0", `argument "a" must be at least 1, not "0"`},
		{days, "61", `argument "a" must be at most 60, not "61"`},
		{days, "1.0", `argument "a" must be an integer, not "1.0"`},
		{days, "1_0", `argument "a" must be an integer, not "1_0"`},
		{days, "9223372036854775808", `argument "a" must be an integer that fits in 64 bits, not "9223372036854775808"`},
		{wire.Argument{Type: wire.Integer, Max: new(float64(1 << 53))}, "9007199254740993", `argument "a" must be at most 9007199254740992, not "9007199254740993"`},
		{number, "-1e3", "-1e3"},
		{number, "0.51", `argument "a" must be at most 0.5, not "0.51"`},
		{number, "NaN", `argument "a" must be a number, not "NaN"`},
		{number, "-1e999", `argument "a" must be a number, not "-1e999"`},
		{number, "0x0p1", `argument "a" must be a number, not "0x0p1"`},
		{number, "0_0", `argument "a" must be a number, not "0_0"`},
		{flag, "TRUE", "true"},
		{flag, "1", `argument "a" must be true or false, not "1"`},
		{wire.Argument{Enum: []string{"brief", "full"}}, "Brief", `argument "a" must be one of "brief", "full", not "Brief" (did you mean "brief"?)`},
		{wire.Argument{Type: wire.Number, Enum: []string{"1.0"}}, "1", "1"},
		{wire.Argument{Type: wire.Integer, Enum: []string{"01"}}, "1", "1"},
		{wire.Argument{Pattern: `a|ab`}, "ab", "ab"},
		{wire.Argument{Pattern: `a|b`}, "ab", "argument \"a\" must match the pattern `a|b`, not \"ab\""},
		{wire.Argument{Pattern: `(?m)^\d$`}, "1\n2", "argument \"a\" must match the pattern `(?m)^\\d$`, not \"1\\n2\""},
		{wire.Argument{MaxLength: 2}, "é😀", "é😀"},
		{wire.Argument{MaxLength: 2}, "abc", `argument "a" must be at most 2 characters long`},
	} {
		set, err := compile(c.argument)
		if err != nil {
			t.Fatal(err)
		}
		values, failure := set.Apply(map[string]string{"a": c.value})
		got := values["a"]
		if failure != nil {
			if got = failure.Message; failure.Argument != "a" || failure.Kind != wire.Rejected {
				t.Errorf("%q: %+v does not reject the argument", c.value, failure)
			}
		}
		if got != c.want {
			t.Errorf("%q: got %q, want %q", c.value, got, c.want)
		}
	}
}

func TestSensitiveValuesAreNotEchoed(t *testing.T) {
	for _, a := range []wire.Argument{
		{Type: wire.Integer, Max: new(1.0)}, {Type: wire.Number, Min: new(1e9)}, {Type: wire.Boolean}, {Enum: []string{"31338"}}, {Pattern: "a"}, {MaxLength: 1},
	} {
		a.Sensitive = true
		set, _ := compile(a)
		_, failure := set.Apply(map[string]string{"a": "31337"})
		if failure == nil || strings.Contains(failure.Message, "31337") || strings.Contains(failure.Message, "did you mean") {
			t.Errorf("%+v: %v", a, failure)
		}
	}
}

func TestSenselessDeclarations(t *testing.T) {
	for want, a := range map[string]wire.Argument{
		`(did you mean "integer"?)`:       {Type: "intger"},
		"min and max need the type":       {Min: new(1.0)},
		"must be finite":                  {Type: wire.Number, Min: new(math.NaN())},
		"min (2) is greater than max (1)": {Type: wire.Number, Min: new(2.0), Max: new(1.0)},
		"no integer lies between":         {Type: wire.Integer, Min: new(1.2), Max: new(1.8)},
		"max_length is negative":          {MaxLength: -1},
		"the pattern is not valid RE2":    {Pattern: "a)|(b"},
		"the default must be one of":      {Enum: []string{"x"}, Default: "y"},
		"the default must be an integer":  {Type: wire.Integer, Default: "y"},
		"an enum value must be at most":   {Enum: []string{"xx"}, MaxLength: 1},
		"an enum value is empty":          {Enum: []string{""}},
	} {
		if _, err := compile(a); err == nil || !strings.HasPrefix(err.Error(), `argument "a": `) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestContextKeepsWhatIsValid(t *testing.T) {
	set, _ := rules.Compile(&wire.Description{Arguments: []wire.Argument{
		{Name: "needed", Required: true}, {Name: "n", Type: wire.Integer}, {Name: "d", Default: "x"}, {Name: "s"},
	}})
	got := set.Context(map[string]string{"n": "many", "s": "v", "other": "o", "needed": ""})
	if want := map[string]string{"d": "x", "s": "v"}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestMatch(t *testing.T) {
	got := rules.Match("ΟΣ", []string{"οδός", "κόσμος", "Οσμή", "κόσμος", "x", ""})
	if want := []string{"Οσμή", "κόσμος"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzApply(f *testing.F) {
	f.Add("integer", `\d+`, "7", "07", 1.0, 9.0)
	f.Add("number", "", "", "1e0", -1.5, 9.0)
	f.Add("boolean", "(?i)t.*", "", "True", 1.0, 0.0)
	f.Fuzz(func(t *testing.T, kind, pattern, fallback, value string, low, high float64) {
		a := wire.Argument{Type: wire.Type(kind), Pattern: pattern, Default: fallback}
		if low <= high {
			a.Min, a.Max = &low, &high
		}
		set, err := compile(a)
		if err != nil {
			return
		}
		values, failure := set.Apply(map[string]string{"a": value})
		if failure != nil {
			if value == "" || !strings.HasPrefix(failure.Message, `argument "a" must `) || strings.Contains(failure.Message, "\n") {
				t.Fatalf("refused with %q", failure.Message)
			}
			return
		}
		// What was admitted is in its plain form, and so passes the other rules unchanged.
		a.Pattern = ""
		set, _ = compile(a)
		if again, failure := set.Apply(maps.Clone(values)); failure != nil || !maps.Equal(again, values) {
			t.Fatalf("%v became %v, %v", values, again, failure)
		}
	})
}
