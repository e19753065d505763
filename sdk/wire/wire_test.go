package wire_test

import (
	"encoding/json"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/promptcell/promptcell/sdk/wire"
)

func fullReply() wire.Reply {
	return wire.Reply{
		Catalog: "{}", Description: "d", Files: []string{"f"}, Values: []string{"v", ""}, Total: 300,
		Warnings:  []wire.Failure{{Kind: wire.Faulty, Message: "m", Argument: "a", File: "f", Line: 200, Excerpt: "e", Stack: "s"}},
		Arguments: map[string]string{"a": "1", "b": strings.Repeat("é", 100)},
		Messages: []wire.Message{
			{Role: wire.User, Content: wire.Content{Type: wire.Resource, URI: "a:b", Data: []byte{}, ResourceMeta: wire.Meta{"n": json.Number("1e400")}}},
			{Role: wire.Assistant, Content: wire.Content{
				Type: wire.ResourceLink, URI: "a:b", Name: "n", Title: "t", Description: "d", MIMEType: "a/b", Size: new(int64(0)),
				Icons:       []wire.Icon{{Src: "data:,", MIMEType: "image/png", Sizes: []string{"any"}, Theme: "dark"}},
				Annotations: &wire.Annotations{Audience: []wire.Role{wire.User}, Priority: new(0.5), LastModified: "2025-01-12T15:00:58Z"},
				Meta:        wire.Meta{"k": []any{"v"}},
			}},
		},
	}
}

func encode(t testing.TB, reply wire.Reply) string {
	var out strings.Builder
	if err := reply.Encode(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// Compiled plugins hold this encoding, so the bytes of version 1 never change.
func TestVersion1Bytes(t *testing.T) {
	const requestBytes = "\x01p\x01a\x01v" + "\x01\x01k\x01c" + "\x02\x01x\x011\x01y\x00"
	request := wire.Request{
		Name: "p", Argument: "a", Value: "v", Config: map[string]string{"k": "c"}, Arguments: map[string]string{"y": "", "x": "1"},
	}
	var out strings.Builder
	request.Encode(&out)
	if decoded, err := wire.DecodeRequest(requestBytes); out.String() != requestBytes || err != nil || !reflect.DeepEqual(decoded, request) {
		t.Errorf("encoded %q; decoded %+v, %v", &out, decoded, err)
	}
	for encoded, reply := range map[string]wire.Reply{
		"\x00\x00\x01d\x00\x01" + "\x04user\x04text\x02hi\x00\x00\x00\x00\x00\x00\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00": {
			Description: "d", Messages: []wire.Message{{Role: wire.User, Content: wire.Content{Type: wire.Text, Text: "hi"}}},
		},
		"\x01\x02\xc8\x01\x01m\x01a\x00\x00\x01s": {Failure: &wire.Failure{Kind: wire.Panicked, Line: 200, Message: "m", Argument: "a", Stack: "s"}},
	} {
		if decoded, err := wire.DecodeReply(encoded); encode(t, reply) != encoded || err != nil || !reflect.DeepEqual(decoded, reply) {
			t.Errorf("encoded %q; decoded %+v, %v", encode(t, reply), decoded, err)
		}
	}
}

func TestAReplyComesBackWholeOrNotAtAll(t *testing.T) {
	encoded := encode(t, fullReply())
	decoded, err := wire.DecodeReply(encoded)
	if err != nil || decoded.Check() != nil || !reflect.DeepEqual(decoded, fullReply()) {
		t.Fatalf("got %+v, %v, %v", decoded, err, decoded.Check())
	}
	for cut := range len(encoded) {
		if _, err := wire.DecodeReply(encoded[:cut]); err == nil {
			t.Errorf("the first %d bytes decoded", cut)
		}
	}
	if _, err := wire.DecodeReply(encoded + "\x00"); err == nil {
		t.Error("a byte too many decoded")
	}
}

func TestTooManyEntriesAreRefused(t *testing.T) {
	half := make([]string, wire.MaxItems/2)
	if _, err := wire.DecodeReply(encode(t, wire.Reply{Files: half, Values: half})); err != nil {
		t.Error(err)
	}
	if _, err := wire.DecodeReply(encode(t, wire.Reply{Files: half, Values: append(half, "")})); err == nil {
		t.Error("one entry too many decoded")
	}
}

func TestDescriptionsAreChecked(t *testing.T) {
	deep := wire.Meta{}
	for range 40 {
		deep = wire.Meta{"k": map[string]any(deep)}
	}
	for words, d := range map[string]wire.Description{
		"1 to 128":       {Name: "has space"},
		"https: or data": {Name: "p", Icons: []wire.Icon{{Src: "http://a.example/i.png"}}},
		"repeated":       {Name: "p", Tags: []string{"a", "b", "a"}},
		"reserved":       {Name: "p", Meta: wire.Meta{"dev.mcp/x": 1}},
		"nested":         {Name: "p", Meta: deep},
		"declared twice": {Name: "p", Arguments: []wire.Argument{{Name: "a"}, {Name: "a"}}},
		"limit is 256":   {Name: "p", Arguments: make([]wire.Argument, 257)},
	} {
		if err := d.Check(); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
	notANumber := fullReply()
	notANumber.Messages[1].Content.Annotations.Priority = new(math.NaN())
	if notANumber.Check() == nil {
		t.Error("a priority of NaN passed")
	}
}

func TestARefusedURIIsToldItsOwnFault(t *testing.T) {
	for uri, want := range map[string]string{
		"file:///é%20b.txt": "", "urn:isbn:1": "", "https://a/?off=5%": "", "http://[fe80::1%25eth0]/": "",
		"game://my%20game": "", "game://me%40home@a%2Fb:80/c%20d": "",
		"file:///100%.txt": "%25", "game://100%": "%25", "game://a%20b/%zz": "%25", "a:b#%": "%25",
		"file:///a b": "white space", "file:///a\u3000b": "white space", "a:\x00": "control",
		"game://a:b": "port", "game://a%20b:%38": "port", "game://a{b}": "host", "my_game://a": "scheme",
		"": "absolute", "notes.txt": "absolute", "//my%20host/a": "absolute", "://a": "scheme",
	} {
		reply := wire.Reply{Messages: []wire.Message{{Role: wire.User, Content: wire.Content{Type: wire.Resource, URI: uri}}}}
		if err := reply.Check(); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", uri, err, want)
		}
	}
}

func TestARefusedIconIsToldItsOwnFault(t *testing.T) {
	for src, want := range map[string]string{
		`data:image/svg+xml,<svg fill="#f00" width="100%"/>`: "%25", "https://a/100%.png": "%25",
		"data:image/svg+xml,<svg>\n</svg>": "line breaks", "https://a:b/c.png": "port",
		"http://a%20b/c.png": "https: or data:", "da%74a://a%20b": "scheme",
	} {
		if err := (&wire.Description{Name: "p", Icons: []wire.Icon{{Src: src}}}).Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", src, err, want)
		}
	}
}

func FuzzDecodeWire(f *testing.F) {
	f.Add(encode(f, fullReply()))
	f.Add(encode(f, wire.Reply{Failure: &wire.Failure{Message: "m"}}))
	f.Fuzz(func(t *testing.T, data string) {
		_, _ = wire.DecodeRequest(data)
		_, _ = wire.DecodeSource(data)
		reply, err := wire.DecodeReply(data)
		if err != nil || reply.Check() != nil {
			return
		}
		encoded := encode(t, reply)
		if again, err := wire.DecodeReply(encoded); err != nil || encode(t, again) != encoded {
			t.Errorf("%q does not survive a second trip: %v", encoded, err)
		}
	})
}
