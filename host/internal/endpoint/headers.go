package endpoint

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/promptcell/promptcell/host/internal/endpoint/message"
	"github.com/promptcell/promptcell/sdk/wire"
)

const (
	versionHeader = "Mcp-Protocol-Version"
	sessionHeader = "Mcp-Session-Id"
	methodHeader  = "Mcp-Method"
	nameHeader    = "Mcp-Name"

	jsonType   = "application/json"
	streamType = "text/event-stream"
)

// checkHeaders holds a message to the headers that repeat it, since a gateway may have
// routed or authorised it by those alone.
func checkHeaders(header http.Header, m *message.Message) *jsonrpc.Error {
	version := header.Get(versionHeader)
	switch {
	case !isSessionless(version) && m.Client.Protocol == "":
		return nil
	case !isSessionless(version):
		return mismatch(header, versionHeader, m.Client.Protocol)
	case !m.IsCall() && header.Get(methodHeader) == "":
		return nil
	case !m.IsCall():
		return mismatch(header, methodHeader, m.Method)
	case m.Client.Protocol == "":
		return rpcError(invalid(fmt.Sprintf("_meta must hold %q", mcp.MetaKeyProtocolVersion)))
	}
	err := cmp.Or(mismatch(header, versionHeader, m.Client.Protocol), mismatch(header, methodHeader, m.Method))
	if err == nil && m.Method == message.Get {
		return mismatch(header, nameHeader, m.Name)
	}
	return err
}

func mismatch(header http.Header, name, want string) *jsonrpc.Error {
	values := header[name]
	if len(values) == 1 && (values[0] == want || name == nameHeader && values[0] == encodeHeader(want)) {
		return nil
	}
	return &jsonrpc.Error{Code: mcp.CodeHeaderMismatch, Message: fmt.Sprintf("the %s header must be given once, and be %s as in the body", name, wire.Quote(want))}
}

// encodeHeader gives the form in which a name travels when it is not plain ASCII.
func encodeHeader(value string) string {
	return "=?base64?" + base64.StdEncoding.EncodeToString([]byte(value)) + "?="
}

func hasMediaType(value string, mediaTypes ...string) bool {
	value, _, _ = strings.Cut(value, ";")
	return slices.ContainsFunc(mediaTypes, func(mediaType string) bool { return strings.EqualFold(strings.TrimSpace(value), mediaType) })
}

func accepts(header http.Header, mediaType string) bool {
	family, _, _ := strings.Cut(mediaType, "/")
	for _, list := range header["Accept"] {
		for item := range strings.SplitSeq(list, ",") {
			if hasMediaType(item, mediaType, family+"/*", "*/*") {
				return true
			}
		}
	}
	return len(header["Accept"]) == 0
}
