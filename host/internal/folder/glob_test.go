package folder

import (
	"strings"
	"testing"
)

func wantGlob(t testing.TB, l *Listing, from, pattern, want string) {
	t.Helper()
	if got, err := l.Glob(from, pattern); err != nil || strings.Join(got, " ") != want {
		t.Errorf("%q from %s gives %q, %v; want %q", pattern, from, got, err, want)
	}
}

func TestGlob(t *testing.T) {
	l := scan(t, inMemory("_root.j2", "[x]/t.j2", "[x]/_p.j2", "[x]/img/a.png", "[x]/img/b.jpg", "[x]/img/old/c.png", "[x]/img.png",
		"[x]/cafe\u0301.txt", "x/_p.j2", "[x]/.env", "[x]/.git/config", "[x]/promptcell.toml", "promptcell.lock", "node_modules/a.png"))
	for pattern, want := range map[string]string{
		"_*.j2":             "[x]/_p.j2",
		"./_p.j2":           "[x]/_p.j2",
		"/_*.j2":            "_root.j2",
		"../*":              "_root.j2",
		"img/../../x/*":     "x/_p.j2",
		"img/*.{png,jpg}":   "[x]/img/a.png [x]/img/b.jpg",
		"{img/old,.}/c.png": "[x]/img/old/c.png",
		"/**/*.png":         "[x]/img.png [x]/img/a.png [x]/img/old/c.png",
		"i*/*/*":            "[x]/img/old/c.png",
		`/\[x\]/t.j2`:       "[x]/t.j2",
		"café.txt":          "[x]/café.txt",
		"cafe\u0301.txt":    "[x]/café.txt",
		"img":               "",
		"missing/*":         "",
		"t.j2/*":            "",
		".*":                "",
		".git/config":       "",
		"/**/promptcell.*":  "",
		"{..,x}/*":          "",
	} {
		wantGlob(t, l, "[x]/t.j2", pattern, want)
	}
	for pattern, words := range map[string]string{
		"../../*": "leads out", "../..": "leads out", "/../a": "leads out", "img/../../../a": "leads out",
		"": "malformed", "[a": "malformed", "{a,b": "malformed",
		strings.Repeat("{a,b}", 40): "too many", strings.Repeat("a", 2000): "too long",
	} {
		if _, err := l.Glob("[x]/t.j2", pattern); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%q gives %v, want %q", pattern, err, words)
		}
	}
}

func TestAlternativesAfterAStar(t *testing.T) {
	wantGlob(t, scan(t, inMemory("a.b.png", "a.png.png", "a.png.txt")), "t.j2", "*.{png,jpg}", "a.b.png a.png.png")
}

func TestMatchingIsBounded(t *testing.T) {
	l := scan(t, inMemory("a.png", "b.png"))
	l.matching = mostMatching - 3
	for range 3 {
		wantGlob(t, l, "t.j2", "*.png", "a.png b.png")
	}
	if got, err := l.Glob("t.j2", "?.png"); err == nil || got != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestRepetitivePatternsEnd(t *testing.T) {
	l := scan(t, inMemory(strings.Repeat("a/", 50)+strings.Repeat("a", 200)))
	for _, pattern := range []string{
		strings.Repeat("**/", 300), strings.Repeat("**/a/", 40), "**/" + strings.Repeat("*a", 90),
		"**/" + strings.Repeat("*{a}", 90), "**/" + strings.Repeat("*{a,a}", 8), strings.Repeat("**/{a}/", 20),
	} {
		if got, _ := l.Glob("t.j2", pattern+"b"); len(got) > 0 {
			t.Errorf("%q matches %q", pattern, got)
		}
	}
}
