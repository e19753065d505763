package store

import (
	"encoding/json"
	"testing"
)

func FuzzRecord(f *testing.F) {
	f.Add([]byte(`{"format":1,"tenant":"acme","number":1,"user":"ci","time":"2027-01-02T03:04:05Z","digest":"` +
		Digest{1}.String() + `","prompts":2,"bytes":3,"restores":4}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var digest Digest
		if digest.UnmarshalText(data) == nil && digest.String() != string(data) {
			t.Errorf("%q was read as %s", data, digest)
		}
		first, err := parseRecord(data, 1)
		if err != nil {
			return
		}
		first.Time = first.Time.UTC()
		written, err := json.Marshal(first)
		if err != nil {
			t.Skip("the year does not fit in UTC")
		}
		if second, err := parseRecord(written, 1); err != nil || second != first {
			t.Errorf("%+v came back as %+v, %v", first, second, err)
		}
	})
}
