package model

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/promptcell/promptcell/sdk/wire"
)

func fullPrompt() *Prompt {
	return &Prompt{Digest: "sha256:1", Path: "private/plan.j2", Scopes: []string{"admin"}, Config: map[string]string{"k": "v"}, Description: wire.Description{
		Name: "plan", Title: "Plan", Description: "Plans", Version: "2", Icons: []wire.Icon{{Src: "https://a.example/i.png"}},
		Tags: []string{"travel"}, Deprecated: true, Authors: []string{"ops"}, Source: "wiki", Purpose: "trips", Meta: wire.Meta{"z": 1, `a"`: []any{true}},
		Arguments: []wire.Argument{
			{Name: "city", Title: "City", Description: "Where", Required: true},
			{Name: "days", Required: true, Default: "7", Type: wire.Integer, Min: new(0.0), Max: new(60.0), Enum: []string{"7"}, Suggestions: []string{"8"}},
			{Name: "key", Default: "a", Enum: []string{"a"}, Suggestions: []string{"b"}, Pattern: `\w`, MaxLength: 1, Sensitive: true},
		},
	}}
}

func fullResult() *Result {
	annotations := &wire.Annotations{Audience: []wire.Role{wire.User}, Priority: new(0.0), LastModified: "2025-01-12T15:00:58Z"}
	result := &Result{Prompt: &Prompt{Digest: "sha256:1"}, Description: "d", Files: []File{{Path: "a.png", Digest: "sha256:2"}}}
	for _, content := range []wire.Content{
		{Type: wire.Text, Annotations: annotations, Meta: wire.Meta{"m": 1}},
		{Type: wire.Image, MIMEType: "image/png", Data: []byte{1}},
		{Type: wire.Audio, MIMEType: "audio/wav", Data: []byte{2}},
		{Type: wire.Resource, URI: "a:b", Data: []byte{}, ResourceMeta: wire.Meta{"r": 2}},
		{Type: wire.ResourceLink, URI: "c:d", Name: "n", Title: "t", Description: "e", Size: new(int64(0)), Icons: []wire.Icon{{Src: "data:,"}}},
	} {
		result.Messages = append(result.Messages, wire.Message{Role: wire.User, Content: content})
	}
	return result
}

func expectJSON(t *testing.T, want string) func([]byte, error) {
	return func(got []byte, err error) {
		t.Helper()
		if err != nil || string(got) != want || !json.Valid(got) {
			t.Errorf("got  %s (%v)\nwant %s", got, err, want)
		}
	}
}

func TestPromptJSON(t *testing.T) {
	const rest = `{"name":"days","required":false},{"name":"key","required":false}],"_meta":{"promptcell/digest":"sha256:1","promptcell/version":"2",` +
		`"promptcell/authors":["ops"],"promptcell/source":"wiki","promptcell/purpose":"trips","promptcell/deprecated":true,"promptcell/tags":["travel"],` +
		`"promptcell/arguments":{"days":{"type":"integer","default":"7","enum":["7"],"suggestions":["8"],"min":0,"max":60},` +
		`"key":{"pattern":"\\w","max_length":1,"sensitive":true}},"a\"":[true],"z":1}}`
	expectJSON(t, `{"name":"plan","title":"Plan","description":"Plans","icons":[{"src":"https://a.example/i.png"}],`+
		`"arguments":[{"name":"city","title":"City","description":"Where","required":true},`+rest)(json.Marshal(fullPrompt()))
	expectJSON(t, `{"name":"plan","description":"Plans","arguments":[{"name":"city","description":"Where","required":true},`+rest)(
		Encoding{Protocol: Protocol20250326}.AppendPrompt(nil, fullPrompt()))
}

func TestResultJSON(t *testing.T) {
	const next = `}},{"role":"user","content":{`
	const first = `"description":"d","messages":[{"role":"user","content":{"type":"text","text":"","annotations":{"audience":["user"],"priority":0`
	const image = next + `"type":"image","mimeType":"image/png","data":"AQ=="` + next
	const last = `}}],"_meta":{"promptcell/digest":"sha256:1","promptcell/files":[{"path":"a.png","digest":"sha256:2"}],"promptcell/resources":["a:b","c:d"]}}`
	expectJSON(t, `{"resultType":"complete",`+first+`,"lastModified":"2025-01-12T15:00:58Z"},"_meta":{"m":1}`+image+
		`"type":"audio","mimeType":"audio/wav","data":"Ag=="`+next+`"type":"resource","resource":{"uri":"a:b","blob":"","_meta":{"r":2}}`+next+
		`"type":"resource_link","uri":"c:d","name":"n","title":"t","description":"e","size":0,"icons":[{"src":"data:,"}]`+last)(json.Marshal(fullResult()))
	expectJSON(t, `{`+first+`}`+image+`"type":"text","text":"[audio (audio/wav, 1 bytes) that this client cannot receive]"`+next+
		`"type":"resource","resource":{"uri":"a:b","blob":""}`+next+`"type":"text","text":"n: c:d\ne"`+last)(
		Encoding{Protocol: Protocol20241105}.AppendResult(nil, fullResult()))
}

func TestEmptyListsAreNotNull(t *testing.T) {
	old := Encoding{Protocol: Protocol20251125}
	expectJSON(t, `{"prompts":[]}`)(old.AppendList(nil, nil, ""))
	expectJSON(t, `{"messages":[],"_meta":{}}`)(old.AppendResult(nil, &Result{}))
	expectJSON(t, `{"resultType":"complete","completion":{"values":[],"total":0,"hasMore":false}}`)(json.Marshal(Completion{}))
}

func TestMetaThatIsNotJSONIsAnError(t *testing.T) {
	if text, err := (Prompt{Meta: wire.Meta{"a": math.NaN()}}).MarshalJSON(); err == nil {
		t.Errorf("got %s", text)
	}
}
