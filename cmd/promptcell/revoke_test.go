package main

import (
	"strings"
	"testing"
)

func TestABrokenEditStillRevokesTokens(t *testing.T) {
	t.Parallel()
	good := tenantEntry("acme", "kept", "deleted") + tenantEntry("globex", "commented")
	w := newScratch(t, map[string]string{"acme/a.md": "fine", "globex/a.md": "fine", "c.toml": good})
	s := w.serve("--config c.toml")
	stream := s.listen("deleted")

	kept := strings.Replace(tenantEntry("acme", "kept", "added"), `"u"`, `"no #1"`, 1)
	w.write("c.toml", kept+"# it's gone: "+tokensLine("commented")+"[[broken \xe9\n")
	s.log.await(t, "not reloaded.*tokens_removed=2")
	for token, want := range map[string]string{"kept": "fine", "deleted": "401", "commented": "401", "added": "401"} {
		s.wantGet(token, "a", want)
	}
	stream.await(t, "ENDED")

	w.write("c.toml", good)
	s.log.await(t, "configuration reloaded")
	s.wantGet("deleted", "a", "fine")
}
