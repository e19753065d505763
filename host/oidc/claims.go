package oidc

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/promptcell/promptcell/host"
)

type claims map[string]json.RawMessage

func (c claims) caller(options Options) (caller host.Caller, err error) {
	if caller.User, err = c.name(cmp.Or(options.UserClaim, "sub")); err != nil {
		return host.Caller{}, err
	}
	if options.TenantClaim != "" {
		if caller.Tenant, err = c.name(options.TenantClaim); err != nil {
			return host.Caller{}, err
		}
	}
	scopes := c.find(cmp.Or(options.ScopesClaim, "scope"))
	if scopes == nil && options.ScopesClaim == "" {
		scopes = c.find("scp")
	}
	var words string
	if json.Unmarshal(scopes, &words) == nil {
		caller.Scopes = strings.Fields(words)
	} else if json.Unmarshal(scopes, &caller.Scopes) != nil {
		caller.Scopes = nil
	}
	return caller, nil
}

// name returns a claim that holds one string or number. Of several, none is picked.
func (c claims) name(claim string) (string, error) {
	value := c.find(claim)
	if list := []json.RawMessage(nil); json.Unmarshal(value, &list) == nil && len(list) == 1 {
		value = list[0]
	}
	var text string
	if number := json.Number(""); json.Unmarshal(value, &text) != nil && json.Unmarshal(value, &number) == nil {
		text = number.String()
	}
	if text == "" {
		return "", fmt.Errorf("the token's claim %q does not hold exactly one name", claim)
	}
	return text, nil
}

// find tries the whole name first, since claims are often named by URLs, with dots.
func (c claims) find(name string) json.RawMessage {
	if value, ok := c[name]; ok {
		return value
	}
	var inner claims
	if outer, rest, nested := strings.Cut(name, "."); nested && json.Unmarshal(c[outer], &inner) == nil {
		return inner.find(rest)
	}
	return nil
}

type verifiedToken struct {
	caller host.Caller
	expiry time.Time
	// keys verified it. It is checked again once the issuer has others.
	keys *keySet
}

// verifiedTokens remembers the latest tokens by their hashes, in bounded memory.
type verifiedTokens struct {
	lock         sync.RWMutex
	newer, older map[[32]byte]verifiedToken
}

func (v *verifiedTokens) get(hash [32]byte) (verifiedToken, bool) {
	v.lock.RLock()
	defer v.lock.RUnlock()
	token, ok := v.newer[hash]
	if !ok {
		token, ok = v.older[hash]
	}
	return token, ok
}

func (v *verifiedTokens) put(hash [32]byte, token verifiedToken) {
	const generation = 20_000
	v.lock.Lock()
	defer v.lock.Unlock()
	if v.newer == nil || len(v.newer) == generation {
		v.newer, v.older = map[[32]byte]verifiedToken{}, v.newer
	}
	v.newer[hash] = token
}
