package mcpdesc

import "testing"

func TestURIsAreThoseOfRFC3986(t *testing.T) {
	for given, want := range map[string]string{
		"https://[::1]:80/mcp?x=[1]":                  "https://[::1]:80/mcp?x=%5B1%5D",
		"https://[::1]":                               "https://[::1]",
		"https://example.com/é%20b.png?q=100%#a#b":    "https://example.com/%C3%A9%20b.png?q=100%25#a%23b",
		`data:image/svg+xml,<a w="9%" c="%23f"/>[]%f`: "data:image/svg+xml,%3Ca%20w=%229%25%22%20c=%22%23f%22/%3E%5B%5D%25f",
	} {
		if got := escapeURI(given); got != want {
			t.Errorf("%s: got %s, want %s", given, got, want)
		}
	}
}
