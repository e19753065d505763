package config

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
)

// TokenPrefix starts the tokens that promptcell makes, so that a leaked one can be recognised.
const TokenPrefix = "pc_"

// tokenSet holds the hashes seen so far: a token must name one user of one tenant.
type tokenSet map[[sha256.Size]byte]bool

func (seen tokenSet) read(owner table) []Token {
	var tokens []Token
	for _, t := range owner.tables("tokens") {
		token := Token{User: t.requiredText("user"), Scopes: t.words("scopes")}
		digits := t.requiredText("sha256")
		hash, err := hex.DecodeString(digits)
		copy(token.SHA256[:], hash)
		switch {
		case digits == "":
		case err != nil || len(hash) != sha256.Size:
			t.fail("sha256", "sha256 must be the 64 hex digits of the token's SHA-256, not the token; `promptcell token` prints both")
		case token.SHA256 == sha256.Sum256(nil):
			t.fail("sha256", "this is the hash of an empty token; make one with `promptcell token`")
		case seen[token.SHA256]:
			t.fail("sha256", "this token is listed twice; make one for each user with `promptcell token`")
		}
		seen[token.SHA256] = true
		tokens = append(tokens, token)
	}
	return tokens
}

// TOML returns the token as an entry of a tokens list. The user and scopes must be printable.
func (t Token) TOML() string {
	entry := fmt.Sprintf(`{ user = %q, sha256 = "%x"`, t.User, t.SHA256)
	if len(t.Scopes) > 0 {
		quoted := make([]string, len(t.Scopes))
		for i, scope := range t.Scopes {
			quoted[i] = strconv.Quote(scope)
		}
		entry += ", scopes = [" + strings.Join(quoted, ", ") + "]"
	}
	return entry + " }"
}
