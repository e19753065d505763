package packed_test

import (
	"strings"
	"testing"

	"github.com/promptcell/promptcell/internal/packed"
)

func TestTheFormatIsPinned(t *testing.T) {
	const want = "\x00asm\x01\x00\x00\x00" + "\x00\x1d" + "\x15promptcell.template.1" + "a.j2\x00Hi"
	if got := (packed.Template{Origin: "a.j2", Text: []byte("Hi")}).Module(); string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyAWholeFileOpens(t *testing.T) {
	text := strings.Repeat("long\x00", 100)
	module := packed.Template{Origin: "a.j2", Text: []byte(text)}.Module()
	if got, ok := packed.Open(module); !ok || got.Origin != "a.j2" || string(got.Text) != text {
		t.Fatalf("got %q, %v", got, ok)
	}
	for size := range module {
		if _, ok := packed.Open(module[:size]); ok {
			t.Errorf("the first %d bytes open", size)
		}
	}
	if _, ok := packed.Open(append(module, 1, 1, 0)); ok {
		t.Error("a module with another section opens")
	}
}
