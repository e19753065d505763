package sdktest_test

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/promptcell/promptcell/sdk"
	"github.com/promptcell/promptcell/sdk/sdktest"
)

func prompt(render func(*sdk.Call, *sdk.Result) error) sdk.Prompt {
	return sdk.Prompt{Name: "p", Render: render, Arguments: []sdk.Argument{
		{Name: "s"}, {Name: "i", Type: sdk.Integer}, {Name: "f", Type: sdk.Number, Default: "1.5"}, {Name: "b", Type: sdk.Boolean},
	}}
}

func TestACallSeesTheHost(t *testing.T) {
	p := prompt(func(call *sdk.Call, result *sdk.Result) error {
		answer, _ := call.Lookup("upper", call.String("s"))
		_, refusal := call.Lookup("other", "")
		result.Description = fmt.Sprint(call.Rand().Uint64())
		result.User(sdk.Textf("%v %v %v %v %v %v %v %v", call.Has("s"), call.Int("i"), call.Float("f"), call.Bool("b"),
			call.Now().Format(time.RFC3339), call.Config["k"], answer, refusal))
		return nil
	})
	host := sdktest.Host{
		Now: time.Date(2030, 1, 2, 3, 0, 0, 0, time.FixedZone("", 3600)), Config: map[string]string{"k": "v"},
		Lookups: map[string]func(string) (string, error){"upper": func(s string) (string, error) { return strings.ToUpper(s), nil }},
	}
	arguments := sdktest.Arguments{"s": "x", "i": "-3", "b": "True"}
	first, err := host.Render(p, arguments)
	if want := `true -3 1.5 true 2030-01-02T02:00:00Z v X the lookup "other" is not granted to this prompt`; err != nil || first.Messages[0].Content.Text != want {
		t.Fatalf("got %+v, %v", first, err)
	}
	same, _ := host.Render(p, arguments)
	host.Seed[0] = 1
	other, _ := host.Render(p, arguments)
	if first.Description != same.Description || first.Description == other.Description || len(arguments) != 3 {
		t.Errorf("numbers %s, %s and, with another seed, %s; arguments %v", first.Description, same.Description, other.Description, arguments)
	}
}

func TestEveryKindOfContentSurvives(t *testing.T) {
	var want sdk.Result
	note := sdk.Text("note")
	note.Annotations = &sdk.Annotations{Audience: []sdk.Role{sdk.Assistant}, Priority: new(0.5)}
	want.User(note, sdk.Image([]byte{1}, "image/png"), sdk.Audio([]byte{2}, "audio/wav"))
	want.Assistant(sdk.Resource("a:b", "text/plain", "t"), sdk.BinaryResource("a:c", "", nil), sdk.ResourceLink("a:d", "d"))
	got, err := sdktest.Render(prompt(func(_ *sdk.Call, result *sdk.Result) error {
		*result = want
		return nil
	}), nil)
	if err != nil || !reflect.DeepEqual(got, want) || got.Messages[3].Role != sdk.Assistant {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestFailuresSayWhoseMistakeTheyAre(t *testing.T) {
	returning := func(err error) sdk.Prompt { return prompt(func(*sdk.Call, *sdk.Result) error { return err }) }
	saying := func(content func(*sdk.Call) sdk.Content) sdk.Prompt {
		return prompt(func(call *sdk.Call, result *sdk.Result) error {
			result.User(content(call))
			return nil
		})
	}
	misnamed, senseless, unwritable := returning(nil), returning(nil), returning(nil)
	misnamed.Name, senseless.Arguments[1].Default, unwritable.Meta = "a b", "x", sdk.Meta{"k": func() {}}
	for _, c := range []struct {
		prompt sdk.Prompt
		want   sdktest.Failure
	}{
		{returning(errors.New("no")), sdktest.Failure{Kind: sdktest.Rejected, Message: "no"}},
		{returning(fmt.Errorf("a: %w", sdk.Reject("s", "is %d", 1))), sdktest.Failure{Kind: sdktest.Rejected, Argument: "s", Message: `a: argument "s" is 1`}},
		{saying(func(*sdk.Call) sdk.Content { return sdk.Text("\xff") }), sdktest.Failure{Kind: sdktest.Faulty, Message: "invalid result: message 1: text is not valid UTF-8"}},
		{saying(func(c *sdk.Call) sdk.Content { return sdk.Text(c.String("typo")) }), sdktest.Failure{Kind: sdktest.Panicked, Message: `sdk: unknown argument "typo"`}},
		{saying(func(c *sdk.Call) sdk.Content { return sdk.Textf("%d", c.Int("s")) }), sdktest.Failure{Kind: sdktest.Panicked, Message: `sdk: argument "s" has the type string, not integer`}},
		{prompt(nil), sdktest.Failure{Kind: sdktest.Faulty, Message: `prompt "p" has no Render function`}},
		{misnamed, sdktest.Failure{Kind: sdktest.Faulty, Message: `prompt "a b": the name`}},
		{senseless, sdktest.Failure{Kind: sdktest.Faulty, Argument: "i", Message: `prompt "p": argument "i": the default must be an integer`}},
		{unwritable, sdktest.Failure{Kind: sdktest.Faulty, Message: "_meta cannot be written as JSON"}},
	} {
		_, err := sdktest.Render(c.prompt, nil)
		got, ok := errors.AsType[*sdktest.Failure](err)
		if !ok || got.Kind != c.want.Kind || got.Argument != c.want.Argument || !strings.HasPrefix(got.Message, c.want.Message) ||
			strings.Contains(got.Stack, "sdktest_test.go") != (got.Kind == sdktest.Panicked) {
			t.Errorf("got %+v, want %+v", got, c.want)
		}
	}
}

func TestCompletionHasContextAndABound(t *testing.T) {
	p := prompt(func(*sdk.Call, *sdk.Result) error { return nil })
	p.Complete = func(call *sdk.Call, argument, typed string) (values []string, _ error) {
		for i := range call.Int("i") {
			values = append(values, argument+typed+strconv.FormatInt(i, 10))
		}
		return values, nil
	}
	if got, err := sdktest.Complete(p, "s", "-", sdktest.Arguments{"i": "500"}); err != nil || len(got) != 100 || got[99] != "s-99" {
		t.Errorf("got %q, %v", got, err)
	}
	if got, err := sdktest.Complete(p, "b", "T", nil); err != nil || !reflect.DeepEqual(got, []string{"true"}) {
		t.Errorf("a boolean gave %q, %v", got, err)
	}
}
