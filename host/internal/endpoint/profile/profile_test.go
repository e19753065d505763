package profile

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"testing"
	"unicode"

	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/sdk/wire"
)

func withArguments(arguments ...wire.Argument) *model.Prompt {
	return &model.Prompt{Path: "review.j2", Dialect: wire.DialectTemplate, Name: "review", Arguments: arguments}
}

func review() *model.Prompt {
	return withArguments(wire.Argument{Name: "language"}, wire.Argument{Name: "code", Required: true}, wire.Argument{Name: "focus", Required: true})
}

func dialogue() *model.Result {
	return &model.Result{Messages: []wire.Message{
		{Role: wire.User, Content: wire.Content{Type: wire.Image, MIMEType: "image/png", Data: []byte("png")}},
		{Role: wire.User, Content: wire.Content{Type: wire.Resource, URI: "file:///a", Text: "inside"}},
		{Role: wire.Assistant, Content: wire.Content{Type: wire.Text, Text: "Seen."}},
		{Role: wire.User, Content: wire.Content{Type: wire.ResourceLink, URI: "file:///b", Name: "b"}},
	}}
}

func TestNames(t *testing.T) {
	for _, want := range []Profile{Any, GeminiCLI, Zed} {
		got := Zed
		if text, _ := want.MarshalText(); got.UnmarshalText(text) != nil || got != want {
			t.Errorf("%q came back as %q", want, got)
		}
	}
	if err := new(Profile).UnmarshalText([]byte("vim")); err == nil || !strings.Contains(err.Error(), "gemini-cli or zed") {
		t.Errorf("got %v", err)
	}
}

func TestEntries(t *testing.T) {
	optional := withArguments(wire.Argument{Name: "days", Required: true, Default: "7"}, wire.Argument{Name: "city"})
	if got := GeminiCLI.Entry(optional).Arguments; !isRequired(got[0]) || isRequired(got[1]) || isRequired(optional.Arguments[0]) {
		t.Errorf("got %+v, and left %+v", got, optional.Arguments)
	}
	if got := Zed.Entry(review()).Arguments; len(got) != 1 || got[0].Name != "code" || got[0].Description != "[language=…] focus=… code" {
		t.Errorf("got %+v", got)
	}
	if p := review(); Any.Entry(p) != p || GeminiCLI.Entry(p) != p {
		t.Error("a prompt that fits was changed")
	}
}

func TestResultKeepsAllContent(t *testing.T) {
	const want = "[user]\n[image (image/png, 3 bytes) that this client cannot receive]\n\nfile:///a:\ninside\n\n[assistant]\nSeen.\n\n[user]\nb: file:///b"
	for _, p := range []Profile{GeminiCLI, Zed} {
		got := p.Result(dialogue()).Messages
		if len(got) != 2 || !isUserText(got[0]) || got[0].Content.Text != want || string(got[1].Content.Data) != "png" {
			t.Errorf("%s: got %+v", p, got)
		}
	}
	if result := dialogue(); Any.Result(result) != result {
		t.Error("the result changed without a profile")
	}
}

func TestUnpack(t *testing.T) {
	for typed, want := range map[string]map[string]string{
		" x = 1\n":                           {"code": " x = 1\n"},
		`language=go focus="the tests" a  b`: {"language": "go", "focus": "the tests", "code": "a  b"},
		`focus=a focus=b`:                    {"focus": "a", "code": "focus=b"},
		`x=1 language=go`:                    {"code": "x=1 language=go"},
		`language="go`:                       {"language": `"go`},
	} {
		if got := Unpack(review(), map[string]string{"code": typed}); !maps.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
	if given := map[string]string{"code": "focus=a", "focus": "b"}; !maps.Equal(Unpack(review(), given), given) {
		t.Error("separate arguments were unpacked")
	}
}

func TestAMistypedPairDoesNotTurnASecretIntoText(t *testing.T) {
	prompt := withArguments(wire.Argument{Name: "code"}, wire.Argument{Name: "language"}, wire.Argument{Name: "token", Sensitive: true})
	for typed, unknown := range map[string]string{
		"tokn=hunter2 a":              "tokn",
		"language=go TOKEN=hunter2 a": "TOKEN",
		"langauge= token=hunter2 a":   "langauge",
		" token=hunter2 a":            " token",
		"token = hunter2":             "token ",
		"token=hunter2 x=1":           "",
		"let token=next()":            "",
	} {
		got := Unpack(prompt, map[string]string{"code": typed})
		failure := cmp.Or(prompt.CheckPresence(got), new(wire.Failure))
		if failure.Argument != unknown || strings.Contains(got["code"]+failure.Message, "hunter2") {
			t.Errorf("%q: got %q and %+v", typed, got, failure)
		}
	}
}

func TestUnpackCompletion(t *testing.T) {
	for typed, want := range map[string]string{
		"fu":                   "code|fu|map[]|two words",
		"language=go fu":       "code|fu|map[language:go]|language=go two words",
		"language=go focus=te": `focus|te|map[language:go]|language=go focus="two words"`,
	} {
		r, repack := UnpackCompletion(review(), model.CompletionRequest{Argument: "code", Value: typed})
		if got := fmt.Sprintf("%s|%s|%v|%s", r.Argument, r.Value, r.Arguments, repack("two words")); got != want {
			t.Errorf("%q: got %s, want %s", typed, got, want)
		}
	}
}

func TestWarnings(t *testing.T) {
	markdown := withArguments(wire.Argument{Name: "input"})
	markdown.Dialect = wire.DialectMarkdown
	for want, got := range map[string][]model.Problem{
		"":               Warnings(markdown, &model.Result{Messages: []wire.Message{{Role: wire.User, Content: wire.Content{Type: wire.Text}}}}),
		"zed":            Warnings(review(), nil),
		"gemini-cli":     Warnings(withArguments(wire.Argument{Name: "city"}), nil),
		"gemini-cli zed": Warnings(withArguments(), dialogue()),
	} {
		var clients []string
		for _, warning := range got {
			_, client, _ := strings.Cut(warning.String(), "--for ")
			clients = append(clients, client)
		}
		if strings.Join(clients, " ") != want {
			t.Errorf("got %v, want warnings about %q", got, want)
		}
	}
}

func FuzzUnpack(f *testing.F) {
	f.Add(`language=go focus="the tests" a = b`)
	f.Add("focus=\u00a0language=\"")
	f.Fuzz(func(t *testing.T, typed string) {
		got := Unpack(review(), map[string]string{"code": typed})
		kept := 0
		for name, value := range got {
			if kept += countWordBytes(value); name != "code" {
				kept += len(name + "=")
			}
		}
		if kept != countWordBytes(typed) || !strings.HasSuffix(typed, got["code"]) {
			t.Fatalf("%q lost text: %q", typed, got)
		}
		r, repack := UnpackCompletion(review(), model.CompletionRequest{Argument: "code", Value: typed})
		if repack(r.Value) != typed {
			t.Fatalf("%q completes to %q with what was typed", typed, repack(r.Value))
		}
	})
}

func countWordBytes(text string) (n int) {
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return r == '"' || unicode.IsSpace(r) }) {
		n += len(word)
	}
	return n
}
