package catalog

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/sdk/wire"
)

// Whatever passes the checks must reach a client as JSON that says the same.
func FuzzExtismOutput(f *testing.F) {
	f.Add(`{"description":"d","messages":[{"role":"user","content":{"type":"text","text":"a\"b","annotations":{"priority":1}}}]}`)
	f.Add(`{"messages":[{"role":"assistant","content":{"type":"resource","resource":{"uri":"a:b","blob":"AA==","_meta":{"a":[1]}}}}]}`)
	f.Add(`{"messages":[{"role":"user","content":{"type":"resource_link","uri":"a:b","name":"n","size":1,"icons":[{"src":"data:,"}]}}]}`)
	f.Add(`{"prompts":[{"name":"p","tags":["t"],"_meta":{"a":1},"arguments":[{"name":"a","min":1,"enum":["x"]}]}]}`)
	f.Fuzz(func(t *testing.T, output string) {
		var declared wire.Catalog
		if decodeStrictly(output, &declared) == nil && declared.Check() == nil {
			for _, d := range declared.Prompts {
				if entry, err := (model.Prompt{Description: d}).MarshalJSON(); err != nil || !json.Valid(entry) {
					t.Errorf("listed as %s, %v", entry, err)
				}
			}
		}
		sent, ok := asSent(t, output)
		if !ok {
			return
		}
		if again, _ := asSent(t, string(sent)); !reflect.DeepEqual(again, sent) {
			t.Errorf("%s was read back as %s", sent, again)
		}
	})
}

// asSent returns the messages of a plugin's output as a client gets them.
func asSent(t *testing.T, output string) (sent []byte, accepted bool) {
	reply, err := decodeExtism(wire.ExportRender, output)
	if err != nil || reply.Failure != nil || reply.Check() != nil {
		return nil, false
	}
	whole, err := model.Result{Messages: reply.Messages}.MarshalJSON()
	var result struct{ Messages json.RawMessage }
	if err != nil || json.Unmarshal(whole, &result) != nil {
		t.Fatalf("sent as %s, %v", whole, err)
	}
	return []byte(`{"messages":` + string(result.Messages) + `}`), true
}
