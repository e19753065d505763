package digest

import (
	"crypto/sha256"
	"strings"
	"testing"
)

func TestADigestHasOneSpelling(t *testing.T) {
	const digits = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
	const text = "sha256:" + digits
	if sum, err := Parse(text); err != nil || sum != sha256.Sum256(nil) || Format(sum) != text {
		t.Errorf("%s was read as %x, %v", text, sum, err)
	}
	for _, other := range []string{"", "sha256:", digits, text[:len(text)-2], text + "00", text + "\n", "sha256:" + strings.ToUpper(digits), "sha512:" + digits} {
		if _, err := Parse(other); err == nil {
			t.Errorf("%q was accepted", other)
		}
	}
}
