package spell_test

import (
	"strings"
	"testing"

	"github.com/promptcell/promptcell/sdk/spell"
)

func TestHint(t *testing.T) {
	names := []string{"count", "code_review", "code", "größe"}
	for word, want := range map[string]string{
		"cuont": "count", "coun": "count", "Code-Review": "code_review", "code_reveiws": "code_review",
		"cod": "code", "gröse": "größe", "x": "", "colour": "", "": "", strings.Repeat("count", 1000): "",
	} {
		if want != "" {
			want = ` (did you mean "` + want + `"?)`
		}
		if got := spell.Hint(word, names); got != want {
			t.Errorf("%.20q: got %q, want %q", word, got, want)
		}
	}
}
