package storetest

import (
	"testing"
	"time"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/host/store"
	"github.com/promptcell/promptcell/internal/testenv"
)

// WantFirstFormat checks a store that the first release wrote: it is served, it can be rolled
// back, and it takes new revisions. Such data must open for ever, so never rewrite a fixture.
func WantFirstFormat(t *testing.T, s store.Store) {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	h, err := host.New(host.Options{Store: s, CacheDir: testenv.CacheDir(t), Limits: host.Limits{Time: time.Minute}})
	must(err)
	defer h.Close()
	tenant, err := h.AddTenant("Acme", host.TenantOptions{Published: true})
	must(err)

	history, err := tenant.History(t.Context(), 0, 0)
	must(err)
	if len(history) != 3 || history[0].Restores != 1 || history[0].User != "ci" || history[0].Bytes != 119 ||
		history[0].Prompts != 2 || history[0].Time.Format(time.DateOnly) != "2027-01-02" {
		t.Errorf("the history is %+v", history)
	}
	greeting, err := tenant.Render(t.Context(), host.Request{Name: "greet"})
	must(err)
	if m := greeting.Messages; len(m) != 2 || m[0].Content.Text != "Héllo" || string(m[1].Content.Data) != "\x89PNG\r\n\x1a\n\x00" {
		t.Errorf("greet gave %+v", m)
	}
	_, err = tenant.Rollback(t.Context(), 2, host.PushOptions{})
	must(err)
	_, err = tenant.Render(t.Context(), host.Request{Name: "review"})
	must(err)
	WantNumbers(t, s, "Acme", 4, 3, 2, 1)
}
