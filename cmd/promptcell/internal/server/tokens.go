package server

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/config"
	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/internal/text"
)

type tokenHash = [sha256.Size]byte

// NeedTokens reports whether callers must say who they are: anything but one open PATH.
func NeedTokens(all []config.Tenant) bool {
	return len(all) == 0 || slices.ContainsFunc(all, func(t config.Tenant) bool { return t.Declared || len(t.Tokens) > 0 })
}

func callersOf(all []config.Tenant) map[tokenHash]host.Caller {
	callers := map[tokenHash]host.Caller{}
	for _, tenant := range all {
		for _, token := range tenant.Tokens {
			callers[token.SHA256] = host.Caller{Tenant: tenant.Name, User: token.User, Scopes: token.Scopes}
		}
	}
	return callers
}

// withhold refuses the tokens that a broken configuration no longer lists, so that a slip
// elsewhere in the file does not keep a leaked one alive. It returns how many are refused.
func (t *Tenants) withhold(broken contents) int {
	if broken.err == nil {
		listed := listedHashes(broken.data)
		t.withholdUnless(func(hash tokenHash) bool { return listed[hash] })
	}
	return len(t.withheld)
}

func (t *Tenants) withholdUnless(stays func(tokenHash) bool) {
	withheld := map[tokenHash]bool{}
	for hash := range t.callers {
		if !stays(hash) {
			withheld[hash] = true
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.withheld = withheld
}

var (
	stringOrComment = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|#.*`)
	hashDigits      = regexp.MustCompile(`[[:xdigit:]]{64}`)
)

// listedHashes finds the hashes outside comments, in text that need not be valid TOML.
func listedHashes(data []byte) map[tokenHash]bool {
	document, err := text.Decode(data)
	if err != nil {
		document = string(data) // digits are the same in the older encodings
	}
	document = stringOrComment.ReplaceAllStringFunc(document, func(match string) string {
		if match[0] == '#' {
			return ""
		}
		return match
	})
	listed := map[tokenHash]bool{}
	for _, digits := range hashDigits.FindAllString(document, -1) {
		hash, _ := hex.DecodeString(digits)
		listed[tokenHash(hash)] = true
	}
	return listed
}

// Authenticate returns the caller whose bearer token a request has, under the current configuration.
func (t *Tenants) Authenticate(r *http.Request) (host.Caller, error) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if !t.guarded {
		return host.Caller{}, nil
	}
	token, ok := BearerToken(r)
	if !ok {
		return host.Caller{}, errors.New("the request has no bearer token")
	}
	// The time that a lookup takes tells at most something of a hash, and nothing of a token.
	hash := sha256.Sum256([]byte(token))
	caller, known := t.callers[hash]
	if !known || t.withheld[hash] {
		return host.Caller{}, errors.New("the bearer token is not in the configuration")
	}
	return caller, nil
}

// BearerToken returns the token of a request's Authorization header.
func BearerToken(r *http.Request) (token string, ok bool) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	token = strings.TrimSpace(token)
	return token, strings.EqualFold(scheme, "Bearer") && token != ""
}
