// Package digest writes and reads a SHA-256 sum as it appears everywhere: "sha256:" and hex.
package digest

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
)

// Prefix comes before the digits.
const Prefix = "sha256:"

// Format returns the text of a sum.
func Format(sum [sha256.Size]byte) string { return Prefix + hex.EncodeToString(sum[:]) }

// Parse reads what Format writes, and no other spelling.
func Parse(text string) (sum [sha256.Size]byte, err error) {
	raw, _ := hex.DecodeString(strings.TrimPrefix(text, Prefix))
	if copy(sum[:], raw); Format(sum) != text {
		return [sha256.Size]byte{}, fmt.Errorf("%.80q is not a digest", text)
	}
	return sum, nil
}
