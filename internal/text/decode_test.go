package text

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestDecode(t *testing.T) {
	for data, want := range map[string]string{
		"":                                     "",
		"\xef\xbb\xbf":                         "",
		"\xef\xbb\xbf\xef\xbb\xbfé\r\nb\r\r\n": "é\nb\n",
		"a\rb\r":                               "a\nb\n",
		"50%\r100%\n":                          "50%\r100%\n",
		"\xff\xfe\xe9\x00\r\x00\n\x00":         "é\n",
		"\xfe\xff\xd8\x3d\xde\x00":             "😀",
		"\xff\xfe\xfd\xff":                     "\ufffd",
		"\ufffd":                               "\ufffd",
	} {
		if got, err := Decode([]byte(data)); got != want || err != nil {
			t.Errorf("%q gives %q, %v; want %q", data, got, err, want)
		}
	}
	for data, want := range map[string]string{
		"a\r\ncaf\xe9":                  "line 2: the byte 0xE9 is not UTF-8",
		"\xef\xbb\xbf\xc3":              "line 1: the byte 0xC3",
		"a\x00b\x00":                    "UTF-16 without a byte-order mark",
		"\xff\xfe\x00\x00a\x00\x00\x00": "UTF-32",
		"\xff\xfe\n\x00a":               "line 2: the UTF-16 text is damaged",
		"\xff\xfe\x3d\xd8a\x00":         "the UTF-16 text is damaged",
	} {
		if _, err := Decode([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", data, err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("\xff\xfea\x00\r\x00\r\x00\n\x00"))
	f.Add([]byte("\xef\xbb\xbfa\r\n\r"))
	f.Fuzz(func(t *testing.T, data []byte) {
		once, err := Decode(data)
		if err != nil {
			return
		}
		if twice, err := Decode([]byte(once)); twice != once || err != nil || !utf8.ValidString(once) {
			t.Errorf("%q gives %q, and then %q, %v", data, once, twice, err)
		}
	})
}
