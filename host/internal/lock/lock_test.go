package lock

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/sdk/invisible"
	"github.com/promptcell/promptcell/sdk/wire"
)

// sample sets every field that a lock holds.
func sample() *model.Prompt {
	return &model.Prompt{
		Description: wire.Description{
			Name: "plan", Title: "Plan", Description: "Two\nlines", Version: "1", Tags: []string{"travel"},
			Authors: []string{"Travel team"}, Source: "https://example.com", Purpose: "Trips",
			Arguments: []wire.Argument{
				{Name: "days", Type: wire.Integer, Min: new(1.0), Max: new(60.0), Default: "7", Required: true},
				{Name: "city", Title: "City", Description: "Where", Enum: []string{"Lima", "Kyoto"}, Pattern: `\w+`, MaxLength: 9},
				{Name: "token", Sensitive: true, Required: true, Suggestions: []string{"none"}},
			},
		},
		Path: "plan.j2", Dialect: wire.DialectTemplate, ContentDigest: "sha256:c", SourceDigest: "sha256:s", EngineDigest: "sha256:e",
		Files:  []model.File{{Path: "_my voice.j2", Digest: "sha256:f"}},
		Config: map[string]string{"tone": "", "team": "blue"}, Lookups: []string{"projects"}, Scopes: []string{"staff"},
	}
}

// lockOf takes the prompts through the file's text.
func lockOf(t rapid.TB, prompts ...*model.Prompt) (*Lock, []byte) {
	t.Helper()
	var written, read Lock
	if err := written.Approve(prompts, ""); err != nil {
		t.Fatal(err)
	}
	text, _ := written.MarshalText()
	if err := read.UnmarshalText(text); err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return &read, text
}

func TestAnyTextSurvivesAndNoneIsHidden(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		p, text := sample(), rapid.OneOf(rapid.StringN(1, 40, -1), rapid.Just("\u202e\U000e0041\n=======\n\"\\"))
		p.Deprecated, p.Title, p.Authors[0] = true, text.Draw(t, "title"), text.Draw(t, "author")
		p.Arguments[0].Max = new(rapid.Float64().Draw(t, "max"))
		lock, written := lockOf(t, p)
		if !reflect.DeepEqual(lock.prompts, []prompt{describe(p)}) {
			t.Fatalf("read %+v from\n%s", lock.prompts, written)
		}
		if bytes.ContainsFunc(written, invisible.Is) {
			t.Fatalf("%q hides a character", written)
		}
	})
}

func TestOrderDoesNotMatter(t *testing.T) {
	other := sample()
	other.Name = "another"
	_, one := lockOf(t, sample(), other)
	if _, two := lockOf(t, other, sample()); !bytes.Equal(one, two) {
		t.Errorf("%s\ndiffers from\n%s", one, two)
	}
}

func TestClasses(t *testing.T) {
	const days, city, token = 0, 1, 2
	type p = model.Prompt
	for _, c := range []struct {
		class Class
		words string
		edit  func(*p)
	}{
		{Breaking, `"token" was removed`, func(p *p) { p.Arguments = p.Arguments[:2] }},
		{Breaking, `required argument "x" was added`, func(p *p) { p.Arguments = append(p.Arguments, wire.Argument{Name: "x", Required: true}) }},
		{Breaking, `"city" is now required`, func(p *p) { p.Arguments[city].Required = true }},
		{Breaking, `"days" is now required`, func(p *p) { p.Arguments[days].Default = "" }},
		{Breaking, `enum value "Kyoto" was removed`, func(p *p) { p.Arguments[city].Enum = []string{"Lima", "Oslo"} }},
		{Breaking, "an enum was added", func(p *p) { p.Arguments[days].Enum = []string{"7"} }},
		{Breaking, "pattern changed", func(p *p) { p.Arguments[city].Pattern = "L.*" }},
		{Breaking, "max_length changed from 9 to 8", func(p *p) { p.Arguments[city].MaxLength = 8 }},
		{Breaking, "max_length is now 8", func(p *p) { p.Arguments[token].MaxLength = 8 }},
		{Breaking, "min changed from 1 to 2", func(p *p) { p.Arguments[days].Min = new(2.0) }},
		{Breaking, "max changed from 60 to 30", func(p *p) { p.Arguments[days].Max = new(30.0) }},
		{Breaking, `from "string" to "number"`, func(p *p) { p.Arguments[token].Type = wire.Number }},
		{Breaking, `scope "admin" was added`, func(p *p) { p.Scopes = []string{"admin", "staff"} }},
		{Compatible, `optional argument "x" was added`, func(p *p) { p.Arguments = append(p.Arguments, wire.Argument{Name: "x", Required: true, Default: "1"}) }},
		{Compatible, `"token" is no longer required`, func(p *p) { p.Arguments[token].Default = "hunter2" }},
		{Compatible, `"token" is no longer sensitive`, func(p *p) { p.Arguments[token].Sensitive = false }},
		{Compatible, `enum value "Oslo" was added`, func(p *p) { p.Arguments[city].Enum = []string{"Oslo", "Kyoto", "Lima"} }},
		{Compatible, "enum was removed", func(p *p) { p.Arguments[city].Enum = nil }},
		{Compatible, "pattern", func(p *p) { p.Arguments[city].Pattern = "" }},
		{Compatible, "max_length was removed", func(p *p) { p.Arguments[city].MaxLength = 0 }},
		{Compatible, "min changed from 1 to 0", func(p *p) { p.Arguments[days].Min = new(0.0) }},
		{Compatible, "max changed from 60 to 90", func(p *p) { p.Arguments[days].Max = new(90.0) }},
		{Compatible, `from "integer" to "number"`, func(p *p) { p.Arguments[days].Type = wire.Number }},
		{Compatible, `default changed from "7" to "8"`, func(p *p) { p.Arguments[days].Default = "8" }},
		{Compatible, "another order", func(p *p) { p.Arguments[0], p.Arguments[1] = p.Arguments[1], p.Arguments[0] }},
		{Compatible, `scope "staff" was removed`, func(p *p) { p.Scopes = nil }},
		{Compatible, "now deprecated", func(p *p) { p.Deprecated = true }},
		{Compatible, `lookup "projects" was removed`, func(p *p) { p.Lookups = nil }},
		{TextOnly, "the text of plan.j2 changed", func(p *p) { p.SourceDigest = "sha256:t" }},
		{TextOnly, `file "_my voice.j2" changed`, func(p *p) { p.Files[0].Digest = "sha256:g" }},
		{TextOnly, `value "tone" changed`, func(p *p) { p.Config["tone"] = "warm" }},
		{TextOnly, "description changed", func(p *p) { p.Description.Description = "\x1b[2J" }},
		{TextOnly, "moved from plan.j2 to b.j2", func(p *p) { p.Path = "b.j2" }},
		{TextOnly, "content digest changed", func(*p) {}},
	} {
		lock, _ := lockOf(t, sample())
		edited := sample()
		edited.ContentDigest = "sha256:d"
		c.edit(edited)
		changes := lock.Diff([]*p{edited}, "").Changes
		said := fmt.Sprint(changes)
		if len(changes) != 1 || changes[0].Class != c.class || !strings.Contains(said, c.words) ||
			strings.Contains(said, "hunter2") || strings.Contains(said, "\x1b") {
			t.Errorf("got %q, want %v with %q", said, c.class, c.words)
		}
		if lock.Check(edited) == nil {
			t.Errorf("approved although %s", c.words)
		}
	}
}

func TestAnEnumThatLosesItsTypeIsTighter(t *testing.T) {
	p := sample()
	p.Arguments = []wire.Argument{{Name: "n", Type: wire.Number, Enum: []string{"1"}}} // takes "1.0"
	lock, _ := lockOf(t, p)
	p.Arguments[0].Type = ""
	if changes := lock.Diff([]*model.Prompt{p}, "").Changes; len(changes) != 1 || changes[0].Class != Breaking {
		t.Errorf("got %v", changes)
	}
}

func TestAChangeLateInALongTextIsShown(t *testing.T) {
	p, start := sample(), strings.Repeat("語", 100)
	p.Purpose = start + " Ask first."
	lock, _ := lockOf(t, p)
	p.Purpose = start + " Never ask."
	end := `"…` + strings.Repeat("語", 10)
	if got := fmt.Sprint(lock.Diff([]*model.Prompt{p}, "").Changes); !strings.Contains(got, end+` Ask first." to `+end+` Never ask."`) {
		t.Errorf("got %s", got)
	}
}

func TestARenameIsARemovalAndAnAddition(t *testing.T) {
	lock, _ := lockOf(t, sample())
	renamed := sample()
	renamed.Name = "trip"
	got := fmt.Sprint(lock.Diff([]*model.Prompt{renamed}, "").Changes)
	if want := "[{plan breaking [{breaking the prompt was removed}]} {trip compatible [{compatible the prompt was added, in plan.j2}]}]"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestANewEngineIsOnlyANote(t *testing.T) {
	lock, _ := lockOf(t, sample())
	p := sample()
	p.EngineDigest, p.Description.Description = "sha256:newer", "derived another way"
	if diff := lock.Diff([]*model.Prompt{p}, ""); !diff.NewEngine || len(diff.Changes) > 0 || lock.Check(p) != nil {
		t.Errorf("diff %+v, check %v", diff, lock.Check(p))
	}
}

func TestALockThatMisdescribesAPromptDiffers(t *testing.T) {
	_, text := lockOf(t, sample())
	var lock Lock
	if err := lock.UnmarshalText(bytes.Replace(text, []byte("Trips"), []byte("Harmless"), 1)); err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(lock.Diff([]*model.Prompt{sample()}, "").Changes); !strings.Contains(got, "purpose changed") {
		t.Errorf("got %s", got)
	}
}

func TestAScopeMayBeAddedButNotDropped(t *testing.T) {
	lock, _ := lockOf(t, sample())
	p := sample()
	if p.Scopes = []string{"admin", "staff"}; lock.Check(p) != nil {
		t.Error(lock.Check(p))
	}
	if p.Scopes = nil; lock.Check(p) == nil {
		t.Error("a prompt that was opened to all is approved")
	}
}

func TestReadingSaysWhatIsWrong(t *testing.T) {
	const entry = "[[prompts]]\nname = \"a\"\ncontent_digest = \"d\"\n"
	var manyKeys strings.Builder
	for i := range 200_000 {
		fmt.Fprintf(&manyKeys, "k%d = 1\n", i)
	}
	for _, c := range [][2]string{
		{"", "does not state its format"},
		{"format = 2\nnovel = true", "format 2 and this promptcell reads up to 1"},
		{"format = 1\n<<<<<<< HEAD\n" + entry + "=======\n>>>>>>> topic\n", "line 2: a merge conflict"},
		{"format = 1\n" + entry + entry, `"a" is listed twice`},
		{"format = 1\n" + entry + "tittle = \"x\"", `line 5: the key "tittle" is unknown`},
		{"format = 1\n" + entry + "min = 1", "line 5: the key"},
		{"format = 1\n" + entry + "title = 3", "line 5: the value has the wrong type"},
		{"format = 1\n[[prompts]]\nname = \"a\"", "content_digest"},
		{"format = 1\n" + entry + "[[prompts.arguments]]\nmin = nan", "not finite"},
		{"format = 1\n[[prompts]\n", "line 2: "},
		{"format = 1\n# caf\xe9", "line 2: the byte 0xE9"},
		{"format = 1\n" + manyKeys.String(), "line 2: "},
		{"format = 1\nprompts = [{a = 1}]", "line 2: "},
		{"format = 1\nprompts = " + strings.Repeat("[", 1<<20), "line 2: "},
	} {
		if err := new(Lock).UnmarshalText([]byte(c[0])); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.60q gave %v, want %q", c[0], err, c[1])
		}
	}
}

func TestALockSavedOnWindowsIsTheSame(t *testing.T) {
	want, text := lockOf(t, sample())
	var got Lock
	if err := got.UnmarshalText([]byte("\ufeff" + strings.ReplaceAll(string(text), "\n", "\r\n"))); err != nil || !reflect.DeepEqual(&got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func FuzzLock(f *testing.F) {
	_, text := lockOf(f, sample())
	f.Add(text)
	f.Add([]byte("format = 1\n[[prompts]]\nname = 'a'\ncontent_digest = '''d'''\n[[prompts.arguments]]\nmin = -1e300"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var read, again Lock
		if read.UnmarshalText(data) != nil {
			return
		}
		read.Diff([]*model.Prompt{sample()}, "")
		written, _ := read.MarshalText()
		err := again.UnmarshalText(written)
		rewritten, writeErr := again.MarshalText()
		if err := cmp.Or(err, writeErr); err != nil || !bytes.Equal(written, rewritten) {
			t.Fatalf("%v:\n%s\nbecame\n%s", err, written, rewritten)
		}
	})
}
