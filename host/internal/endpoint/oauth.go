package endpoint

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

const metadataPath = "/.well-known/oauth-protected-resource"

// OAuthResource tells clients where to get a token for the server (RFC 9728).
type OAuthResource struct {
	// URL is the MCP endpoint as clients know it, such as https://prompts.example.com/mcp.
	// Its host is an allowed host.
	URL string
	// AuthorizationServers are the URLs of the tokens' issuers.
	AuthorizationServers []string
	// Scopes are those that a client should ask for.
	Scopes []string
}

// Check reports what would keep a client from using the metadata.
func (o *OAuthResource) Check() error {
	if o == nil {
		return nil
	}
	if len(o.AuthorizationServers) == 0 {
		return fmt.Errorf("the OAuth resource %q names no authorization server", o.URL)
	}
	for _, text := range append([]string{o.URL}, o.AuthorizationServers...) {
		parsed, err := url.Parse(text)
		if err != nil || parsed.Host == "" || parsed.Fragment != "" || (parsed.Scheme != "https" && parsed.Scheme != "http") {
			return fmt.Errorf("the OAuth URL %q must look like https://example.com/path", text)
		}
	}
	return nil
}

func (o *OAuthResource) parsed() *url.URL {
	if o != nil {
		if parsed, err := url.Parse(o.URL); err == nil {
			return parsed
		}
	}
	return &url.URL{}
}

func (o *OAuthResource) isAt(hostname string) bool {
	return hostname != "" && strings.EqualFold(o.parsed().Hostname(), hostname)
}

func (o *OAuthResource) metadataURL() *url.URL {
	resource := o.parsed()
	return &url.URL{Scheme: resource.Scheme, Host: resource.Host, Path: metadataPath + strings.TrimSuffix(resource.Path, "/")}
}

// challenge returns a WWW-Authenticate header (RFC 6750).
func (o *OAuthResource) challenge(hadToken bool) string {
	challenge := `Bearer realm="` + serverName + `"`
	if hadToken {
		challenge += `, error="invalid_token"`
	}
	if o != nil {
		challenge += ", resource_metadata=" + strconv.Quote(o.metadataURL().String())
		if len(o.Scopes) > 0 {
			challenge += ", scope=" + strconv.Quote(strings.Join(o.Scopes, " "))
		}
	}
	return challenge
}

// routeMetadata serves the metadata to anyone, at both places where clients look.
func (h *Handler) routeMetadata() {
	resource := h.options.OAuth
	if resource == nil {
		return
	}
	metadata := auth.ProtectedResourceMetadataHandler(&oauthex.ProtectedResourceMetadata{
		Resource: resource.URL, AuthorizationServers: resource.AuthorizationServers,
		ScopesSupported: resource.Scopes, BearerMethodsSupported: []string{"header"},
	})
	h.routes.Handle(metadataPath, metadata)
	h.routes.HandleFunc(metadataPath+"/", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == resource.metadataURL().Path {
			metadata.ServeHTTP(w, r)
		} else {
			http.NotFound(w, r)
		}
	})
}
