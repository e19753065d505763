package model

import (
	"encoding/json"
	"strings"
	"testing"

	segment "github.com/segmentio/encoding/json"

	"github.com/promptcell/promptcell/internal/testenv"
)

func FuzzAppendString(f *testing.F) {
	for _, seed := range []string{"", "plain and long enough", "a\"b\\c\n\r\t\b\f\x00\x1f\x7f and more", "日本語\n\"é\"\u2028😀", "bad \xff\xc3 bytes"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var got string
		encoded := AppendString([]byte(" "), text)
		if err := json.Unmarshal(encoded, &got); err != nil {
			t.Fatalf("%q: %v", encoded, err)
		}
		if want := strings.ToValidUTF8(text, "\uFFFD"); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func BenchmarkAppendString(b *testing.B) {
	code := string(testenv.Read(b, testenv.Path("host/internal/model/json.go")))
	for name, sample := range map[string]string{"code": code, "japanese": "日本語の文章と、\"引用\"と、少しの English を含む一行です。\n", "plain": "word "} {
		text := strings.Repeat(sample, 64<<10/len(sample)+1)
		for library, encode := range map[string]func([]byte) []byte{
			"ours":      func(dst []byte) []byte { return AppendString(dst, text) },
			"segmentio": func(dst []byte) []byte { return segment.AppendEscape(dst, text, 0) },
			"standard":  func([]byte) []byte { out, _ := json.Marshal(text); return out },
		} {
			b.Run(name+"/"+library, func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				var buf []byte
				for b.Loop() {
					buf = encode(buf[:0])
				}
			})
		}
	}
}
