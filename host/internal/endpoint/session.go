package endpoint

import (
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/internal/text"
)

// A session is nothing but its ID, which holds what the handshake settled and is sealed to
// one tenant and user. So an abandoned session costs nothing, and every replica knows it.
func newSession(client model.Client, caller model.Caller) string {
	content := strings.Join([]string{rand.Text(), client.Protocol, text.Line(client.Name), text.Line(client.Version)}, "\n")
	return seal(content, "session", caller.Tenant, caller.User)
}

func openSession(session string, caller model.Caller) (client model.Client, ok bool) {
	const longest = 2048
	if len(session) > longest {
		return client, false
	}
	content, ok := unseal(session, "session", caller.Tenant, caller.User)
	parts := strings.Split(content, "\n")
	if !ok || len(parts) != 4 || !isHandshakeVersion(parts[1]) {
		return client, false
	}
	return model.Client{Protocol: parts[1], Name: parts[2], Version: parts[3]}, true
}

func isHandshakeVersion(version string) bool {
	return !isSessionless(version) && slices.Contains(mcp.SupportedProtocolVersions(), version)
}

// resume works out who the client is from the request's headers, or refuses the request.
func (x *exchange) resume(version string) bool {
	if isSessionless(version) {
		x.client.Protocol = version
		return true
	}
	x.client.Protocol = string(model.Protocol20250326) // what MCP says to assume
	if session := x.r.Header.Get(sessionHeader); session != "" {
		client, ok := openSession(session, x.caller)
		if !ok || x.deleted.has(session) {
			x.refuse(http.StatusNotFound, "unknown session: initialize again")
			return false
		}
		x.client, x.session = client, session
	}
	if version != "" {
		if !isHandshakeVersion(version) {
			x.writeError(http.StatusBadRequest, jsonrpc.ID{}, unsupportedVersion(version))
			return false
		}
		x.client.Protocol = version
	}
	return true
}

func (x *exchange) deleteSession() {
	x.deleted.add(x.session)
	x.running.cancelAll(x.session)
	x.w.WriteHeader(http.StatusNoContent)
}

// A recentSet remembers at least the latest 50,000 sessions that were deleted. One that it
// forgets works again, for its own user only, who could as well open a new one.
type recentSet struct {
	mu           sync.RWMutex
	newer, older map[[sealSize]byte]bool
}

func (s *recentSet) add(session string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.newer == nil || len(s.newer) == 50_000 {
		s.newer, s.older = map[[sealSize]byte]bool{}, s.newer
	}
	s.newer[sessionKey(session)] = true
}

func (s *recentSet) has(session string) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.newer[sessionKey(session)] || s.older[sessionKey(session)]
}

// sessionKey is the start of a session's seal, which is a hash.
func sessionKey(session string) (key [sealSize]byte) {
	copy(key[:], session)
	return key
}
