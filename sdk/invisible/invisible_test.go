package invisible_test

import (
	"strings"
	"testing"

	"github.com/promptcell/promptcell/sdk/invisible"
)

func TestHonestTextPasses(t *testing.T) {
	for _, text := range []string{
		"plain\ttext\r\n", "non\u00a0breaking é 日本語", "👩\u200d💻", "👨🏽\u200d🚀", "❤\ufe0f\u200d🔥", "⚠\ufe0f ℹ\ufe0f ↔\ufe0f ©\ufe0f", "1\ufe0f\u20e3",
		"🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f", "می\u200cخواهم", "क्\u200dष", "葛\U000e0100",
	} {
		if at, message := invisible.Find(text); at >= 0 {
			t.Errorf("%+q: %s", text, message)
		}
	}
}

func TestHiddenTextIsFound(t *testing.T) {
	for text, want := range map[string]int{
		"a\u200bb": 1, "a\u200db": 1, "a\u200cb": 1, "ab\u202e": 2, "\u2066": 0, "a\ufeff": 1, "a\u00ad": 1, "\x1b[8m": 0, "\x7f": 0, "\u3164": 0,
		"a\ufe0f": 1, "😀\ufe01": 4, "😀\ufe0f\ufe0f": 7, "😀\u200d\u200d😀": 4, "葛\U000e0100\U000e0101": 7, "🏴\U000e0068\U000e0069\U000e007f": 4,
	} {
		if at, _ := invisible.Find(text); at != want {
			t.Errorf("%+q: found at %d, want %d", text, at, want)
		}
	}
	if got := invisible.Reveal("a\u202eé"); got != "a<U+202E>é" {
		t.Errorf("revealed as %q", got)
	}
}

func TestLinesReportsEachLineOnceAndStops(t *testing.T) {
	found := invisible.Lines("fine\n" + strings.Repeat("a\u200b\u200b\n\n", 30))
	if len(found) != 20 || found[0].Line != 2 || found[0].Offset != 6 || found[19].Line != 40 {
		t.Errorf("got %+v", found)
	}
}
