// Package mcpdesc writes a catalog as an MCP Description document.
package mcpdesc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/sdk/wire"
)

const (
	version = "0.7.0"
	// protocol is the newest version of MCP that such a document can name.
	protocol = model.Protocol20251125
)

// Server is what a document says besides the prompts. It needs a URL, a Command or both.
type Server struct {
	// Name and Version are the server's; the defaults are those that it tells clients.
	Name, Version string
	// URL is its Streamable HTTP endpoint, and Bearer says that this takes a token.
	URL    string
	Bearer bool
	// Command is the program and arguments that serve on stdio.
	Command []string
}

// Tag is a declared tag.
type Tag struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
}

type document struct {
	Format       string       `json:"mcpdesc"`
	Info         info         `json:"info"`
	Transports   []transport  `json:"transports"`
	Capabilities capabilities `json:"capabilities"`
	Tags         []Tag        `json:"tags,omitempty"`
	Prompts      []prompt     `json:"prompts"`
}

type info struct {
	Name     string         `json:"name"`
	Version  string         `json:"version"`
	Protocol model.Protocol `json:"protocolVersion"`
}

type transport struct {
	Type     string     `json:"type"`
	URL      string     `json:"url,omitempty"`
	Command  string     `json:"command,omitempty"`
	Args     []string   `json:"args,omitempty"`
	Security []security `json:"security,omitempty"`
}

type security struct {
	Type   string `json:"type"`
	Scheme string `json:"scheme"`
}

type capabilities struct {
	Prompts struct {
		ListChanged bool `json:"listChanged"`
	} `json:"prompts"`
	Completions struct{} `json:"completions"`
}

// prompt is an entry of prompts/list, with the two members that the format adds.
type prompt struct {
	Name        string          `json:"name"`
	Title       string          `json:"title,omitempty"`
	Description string          `json:"description,omitempty"`
	Arguments   json.RawMessage `json:"arguments,omitempty"`
	Icons       []wire.Icon     `json:"icons,omitempty"`
	Tags        []string        `json:"tags,omitempty"`
	Deprecated  bool            `json:"deprecated,omitempty"`
	Meta        json.RawMessage `json:"_meta"`
}

// Write returns the document as indented JSON.
func Write(server Server, tags []Tag, prompts []*model.Prompt) ([]byte, error) {
	transports, err := server.transports()
	if err != nil {
		return nil, err
	}
	doc := document{
		Format: version, Info: info{server.Name, server.Version, protocol},
		Transports: transports, Tags: tags, Prompts: make([]prompt, len(prompts)),
	}
	doc.Capabilities.Prompts.ListChanged = true
	for i, p := range prompts {
		if doc.Prompts[i], err = describe(p); err != nil {
			return nil, fmt.Errorf("prompt %q: %w", p.Name, err)
		}
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err = encoder.Encode(doc)
	return out.Bytes(), err
}

func (s Server) transports() (all []transport, err error) {
	if len(s.Command) > 0 {
		all = append(all, transport{Type: "stdio", Command: s.Command[0], Args: s.Command[1:]})
	}
	if s.URL != "" {
		if u, err := url.Parse(s.URL); err != nil || u.Host == "" || u.User != nil || (u.Scheme != "https" && u.Scheme != "http") {
			return nil, errors.New("the server's URL must look like https://prompts.example.com/mcp, with no user or password")
		}
		http := transport{Type: "streamable-http", URL: escapeURI(s.URL)}
		if s.Bearer {
			http.Security = []security{{Type: "http", Scheme: "bearer"}}
		}
		all = append(all, http)
	}
	if len(all) == 0 {
		return nil, errors.New("a description needs the server's URL or its command")
	}
	return all, nil
}

func describe(p *model.Prompt) (prompt, error) {
	described := prompt{Tags: p.Tags, Deprecated: p.Deprecated}
	listed, err := model.Encoding{Protocol: protocol}.AppendPrompt(nil, p)
	if err == nil {
		err = json.Unmarshal(listed, &described)
	}
	for i := range described.Icons {
		described.Icons[i].Src = escapeURI(described.Icons[i].Src)
	}
	return described, err
}

// escapeURI encodes what browsers accept in a URI and the schema does not, as in an inline SVG.
func escapeURI(uri string) string {
	hostEnd, fragment := 0, strings.IndexByte(uri, '#')
	if scheme, rest, found := strings.Cut(uri, ":"); found && strings.HasPrefix(rest, "//") {
		hostEnd = len(scheme+"://") + strings.IndexAny(rest[2:]+"/", "/?#")
	}
	var out strings.Builder
	for i, b := range []byte(uri) {
		allowed := b > ' ' && b < 0x7f && strings.IndexByte("\"<>\\^`{|}", b) < 0
		switch b {
		case '[', ']':
			allowed = i < hostEnd
		case '#':
			allowed = i == fragment
		case '%':
			_, err := url.PathUnescape(uri[i:min(i+3, len(uri))])
			allowed = err == nil
		}
		if allowed {
			out.WriteByte(b)
		} else {
			fmt.Fprintf(&out, "%%%02X", b)
		}
	}
	return out.String()
}
