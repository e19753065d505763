package message

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	segment "github.com/segmentio/encoding/json"

	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/internal/testenv"
)

func parseOne(text string) *Message {
	messages, _ := new(Parser).Parse([]byte(text))
	return messages[0]
}

func getWith(params string) string {
	return `{"params":` + params + `,"method":"prompts/get","jsonrpc":"2.0","id":7}`
}

var refusals = []struct {
	text string
	code int64
	id   string
}{
	{`nonsense`, jsonrpc.CodeParseError, "null"},
	{`{"jsonrpc":"2.0","id":1,"method":`, jsonrpc.CodeParseError, "null"},
	{`{"jsonrpc":"2.0","id":1,"method":"ping"}}`, jsonrpc.CodeParseError, "null"},
	{`{"jsonrpc":"2.0","id":1,"method":"ping",}`, jsonrpc.CodeParseError, "null"},
	{`{"jsonrpc":"2.0","id":01,"method":"ping"}`, jsonrpc.CodeParseError, "null"},
	{`{"jsonrpc":"2.0","id":1,"method":"ping"}` + "\x00", jsonrpc.CodeParseError, "null"},
	{getWith("{\"name\":\"a\tb\"}"), jsonrpc.CodeParseError, "null"},
	{getWith(`{"name":"\x"}`), jsonrpc.CodeParseError, "null"},
	{getWith(`{"name":"\u12g4"}`), jsonrpc.CodeParseError, "null"},
	{getWith("{\"name\":\"caf\xe9\"}"), jsonrpc.CodeParseError, "7"},
	{getWith(strings.Repeat("[", 200) + strings.Repeat("]", 200)), jsonrpc.CodeParseError, "7"},
	{`42`, jsonrpc.CodeInvalidRequest, "null"},
	{`[]`, jsonrpc.CodeInvalidRequest, "null"},
	{`[1]`, jsonrpc.CodeInvalidRequest, "null"},
	{`{"id":"a","method":"ping"}`, jsonrpc.CodeInvalidRequest, `"a"`},
	{`{"jsonrpc":"2.0","id":9007199254740993}`, jsonrpc.CodeInvalidRequest, "9007199254740993"},
	{`{"jsonrpc":"2.0","id":1,"method":5}`, jsonrpc.CodeInvalidRequest, "1"},
	{`{"jsonrpc":"2.0","id":null,"method":"ping"}`, jsonrpc.CodeInvalidRequest, "null"},
	{`{"jsonrpc":"2.0","id":1.5,"method":"ping"}`, jsonrpc.CodeInvalidRequest, "null"},
	{`{"jsonrpc":"2.0","id":9223372036854775808,"method":"ping"}`, jsonrpc.CodeInvalidRequest, "null"},
	{`{"jsonrpc":"2.0","id":2,"method":"notifications/cancelled","params":{"requestId":1}}`, jsonrpc.CodeInvalidRequest, "2"},
	{`{"jsonrpc":"2.0","id":{},"method":"ping"}`, jsonrpc.CodeInvalidRequest, "null"},
}

func TestRefusals(t *testing.T) {
	for _, c := range refusals {
		m := parseOne(c.text)
		if m.Err == nil || m.Err.Code != c.code || string(AppendID(nil, m.ID)) != c.id {
			t.Errorf("%.80q: got %+v for %v, want %d for %s", c.text, m.Err, m.ID.Raw(), c.code, c.id)
		}
	}
}

func TestCountsAndSizesAreBounded(t *testing.T) {
	ping := `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	if messages, _ := new(Parser).Parse([]byte("[" + strings.Repeat(ping+",", MaxBatch-1) + ping + "]")); len(messages) != MaxBatch {
		t.Errorf("the largest batch gave %d messages", len(messages))
	}
	for _, text := range []string{
		"[" + strings.Repeat(ping+",", MaxBatch) + ping + "]",
		strings.Repeat("[", 10<<20),
		`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"a":"` + strings.Repeat("a", MaxOverhead) + `"}}`,
	} {
		if parseOne(text).Err == nil {
			t.Errorf("%.80s was accepted", text)
		}
	}
	var many strings.Builder
	for i := range 10_000 {
		fmt.Fprintf(&many, `"a%d":"",`, i)
	}
	if m := parseOne(getWith(`{"arguments":{` + many.String() + `"z":""}}`)); m.Fault == nil || len(m.Arguments) > maxArguments {
		t.Errorf("kept %d arguments, with the fault %v", len(m.Arguments), m.Fault)
	}
}

func TestFaults(t *testing.T) {
	for params, want := range map[string]string{
		`{"arguments":{"days":7}}`: `argument "days" must be a string`,
		`{"arguments":["a"]}`:      `"arguments" must be an object`,
		`{"name":7}`:               `"name" must be a string`,
		`["a"]`:                    `"params" must be an object`,
		`{"_meta":{"promptcell/in_context":"yes"}}`: "true or false",
	} {
		if m := parseOne(getWith(params)); m.Err != nil || m.Fault == nil || !strings.Contains(m.Fault.Message, want) {
			t.Errorf("%s: got %v and %v, want %s", params, m.Err, m.Fault, want)
		}
	}
}

func TestOnlyTheProtocolsMetaGoesToTheSDK(t *testing.T) {
	const version = `"io.modelcontextprotocol/protocolVersion":"2026-07-28"`
	m := parseOne(getWith(`{"name":"n","arguments":{"a":"b"},"_meta":{"progressToken":1,` + version + `}}`))
	if want := `{"_meta":{` + version + `}}`; string(m.ForSDK) != want {
		t.Errorf("got %s, want %s", m.ForSDK, want)
	}
}

func TestIntegerIDsInAnyNotation(t *testing.T) {
	for written, want := range map[string]string{"1.0": "1", "1e3": "1000", "-2.50E1": "-25", "1e300": "null", "9007199254740993.0": "null"} {
		if got := string(AppendID(nil, parseOne(`{"jsonrpc":"2.0","method":"ping","id":`+written+`}`).ID)); got != want {
			t.Errorf("%s: got %s, want %s", written, got, want)
		}
	}
}

func TestEachMethodTakesItsOwnParams(t *testing.T) {
	const ofGet, ofComplete = `"name":"a","arguments":{"k":"a"}`, `"ref":{"name":"b"},"context":{"arguments":{"k":"b"}}`
	for _, params := range []string{ofGet + "," + ofComplete, ofComplete + "," + ofGet} {
		for method, want := range map[string]string{Get: "a", Complete: "b"} {
			if m := parseOne(strings.Replace(getWith("{"+params+"}"), Get, method, 1)); m.Name != want || m.Arguments["k"] != want {
				t.Errorf("%s with %s: got %q and %v", method, params, m.Name, m.Arguments)
			}
		}
	}
}

func TestAMethodIgnoresTheParamsOfOthers(t *testing.T) {
	own := map[string]string{"name": Get, "arguments": Get, "cursor": List, "ref": Complete, "argument": Complete, "context": Complete}
	for _, method := range []string{Get, List, Complete} {
		for param, owner := range own {
			m := parseOne(strings.Replace(getWith(`{"`+param+`":5,"_meta":{"promptcell/model_route":"r"}}`), Get, method, 1))
			if (m.Fault != nil) != (method == owner) || m.ModelRoute != "r" {
				t.Errorf("%s with a number for %s: got %+v", method, param, m.Params)
			}
		}
	}
}

func TestAVersionCountsOnlyIfTheSDKChecksIt(t *testing.T) {
	m := parseOne(getWith(`{"_meta":{"io.modelcontextprotocol/protocolVersion":"2099-01-01"},"_meta":{}}`))
	if m.Client.Protocol != "" || m.ForSDK != nil {
		t.Errorf("the version is %q, and the SDK gets %q", m.Client.Protocol, m.ForSDK)
	}
}

func TestGlimpseKeepsNoValues(t *testing.T) {
	m := Glimpse([]byte(`{"method":"prompts/get","params":{"name":"n","arguments":{"a":"b","c":"...`), nil)
	if m.Method != Get || m.Name != "n" || m.Arguments != nil {
		t.Errorf("got %+v", m)
	}
	if m := Glimpse([]byte(`{"params":{"a":"...`), []byte(`..."},"method":"prompts/get","id":1}`)); m.Method != Get {
		t.Errorf("got %+v", m)
	}
}

func TestGlimpseFindsTheID(t *testing.T) {
	for _, c := range [][3]string{
		{`{"jsonrpc":"2.0","id":12,"params":{"a":"...`, `..."}}`, "12"},
		{`{"params":{"id":3,"a":"...`, `..."}, "jsonrpc": "2.0", "id": "x" }` + "\r\n", `"x"`},
		{`{"params":{"a":"...`, `..."},"id":5,"jsonrpc":"2.0"}`, "5"},
		{`{"params":{"a":"...`, `..."},"id":"a\/b\"","method":"prompts\/get"}`, `"a/b\""`},
		{`{"params":{"a":"...`, `..."},"id":5.0,"extra":null}`, "5"},
		{`{"params":{"a":"...`, `...","id":5}}`, "null"},
		{`{"id":12`, `..."}}`, "null"},
		{`[{"id":1},`, `{"a":1,"id":2}]`, "null"},
	} {
		if got := string(AppendID(nil, Glimpse([]byte(c[0]), []byte(c[1])).ID)); got != c[2] {
			t.Errorf("%s … %s: got %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

// FuzzParse holds the parser to the standard library: on what is JSON, and on what it says.
func FuzzParse(f *testing.F) {
	for _, c := range refusals {
		f.Add([]byte(c.text))
	}
	f.Add([]byte(`"a\"\\\/\b\f\n\r\t \u00e9 \ud83d\ude00 \ud83d \ude00\ud83d\u0041 日本語 and a plain end"`))
	f.Add([]byte(`[-0.5e+10, true, false, null, {"a": [1, {}]}, ""]`))
	f.Add([]byte(`{"a":"b\n","\u0061":"c","d":null}`))
	f.Add([]byte(`{"jsonrpc":"2.0","id":"x","method":"completion/complete","params":{"ref":{"type":"ref/prompt","name":"n"},` +
		`"argument":{"name":"a","value":"v"},"context":{"arguments":{"b":"c"}},"_meta":{"promptcell/in_context":true,` +
		`"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientInfo":{"name":"n"}}}}`))
	var parser Parser
	f.Fuzz(func(t *testing.T, data []byte) {
		Glimpse(data[:len(data)/2], data)
		messages, _ := parser.Parse(data)
		first := messages[0]
		if first.Err != nil && first.Err.Message == errTooDeep.Error() {
			return
		}
		isJSON := json.Valid(bytes.TrimPrefix(data, []byte("\uFEFF"))) && utf8.Valid(data)
		if parsed := first.Err == nil || first.Err.Code != jsonrpc.CodeParseError; parsed != isJSON {
			t.Fatalf("valid JSON: %v, but the error is %v", isJSON, first.Err)
		}
		for _, m := range messages {
			if m.ForSDK != nil && !json.Valid(m.ForSDK) {
				t.Fatalf("the SDK would get %s", m.ForSDK)
			}
		}
		if isJSON {
			compareArguments(t, string(data))
			compareArguments(t, `{"a":`+string(data)+`}`)
		}
	})
}

func compareArguments(t *testing.T, object string) {
	var want map[string]string
	if json.Unmarshal([]byte(object), &want) != nil || strings.Count(object, ":") > maxArguments {
		return
	}
	if m := parseOne(getWith(`{"arguments":` + object + `}`)); m.Err != nil || m.Fault != nil || !maps.Equal(m.Arguments, want) {
		t.Fatalf("got %q (%v, %v), want %q", m.Arguments, m.Err, m.Fault, want)
	}
}

func BenchmarkParse(b *testing.B) {
	code := model.AppendString(nil, string(testenv.Read(b, "scan.go")))
	for name, sample := range map[string]string{
		"code": string(code[1 : len(code)-1]), "plain": "word ",
		"japanese": `日本語の文章と、\"引用\"と、少しの English を含む一行です。\n`, "escaped": `\u65e5\u672c\u8a9e \u306e\u6587\u7ae0\n`,
	} {
		data := []byte(getWith(`{"name":"n","arguments":{"a":"` + strings.Repeat(sample, 64<<10/len(sample)+1) + `"}}`))
		var parser Parser
		var request struct {
			Params struct{ Arguments map[string]string }
		}
		for library, parse := range map[string]func(){
			"ours":      func() { parser.Parse(data) },
			"segmentio": func() { _ = segment.Unmarshal(data, &request) },
			"standard":  func() { _ = json.Unmarshal(data, &request) },
		} {
			b.Run(name+"/"+library, func(b *testing.B) {
				b.SetBytes(int64(len(data)))
				for b.Loop() {
					parse()
				}
			})
		}
	}
}
