package message

import (
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/sdk/wire"
)

// maxArguments leaves room for a few unknown names, which the catalog explains better.
const maxArguments = 2 * wire.MaxArguments

// Params holds the params of all the methods that are served here. They may come before
// the method's name, and no two methods use one name for different things.
type Params struct {
	// Fault says which of them has the wrong type.
	Fault *model.Error

	Name      string // of a prompt
	Arguments map[string]string
	Cursor    string
	// RefType, Argument and Value say what to complete.
	RefType, Argument, Value string
	// Cancels is the call that the client gave up.
	Cancels jsonrpc.ID

	// The rest comes from _meta.
	Client     model.Client
	ModelRoute string
	InContext  *bool

	protocolMeta []byte
	// These become Name and Arguments in a completion alone: a gateway that has checked
	// the name of a prompts/get must not see another prompt rendered.
	refName          string
	contextArguments map[string]string
}

// A paramsReader fills Params from a scanner.
type paramsReader struct {
	*scanner
	Params
}

// params reads those of one method or, while the method is not known, those of all.
func (s *scanner) params(method string) (params Params, raw []byte) {
	s.peek()
	start := s.pos
	r := paramsReader{scanner: s}
	if r.isObject("params") {
		for range s.items('}') {
			if key := r.key(); method == "" || takes(method, string(key)) {
				r.param(key)
			} else {
				r.skip()
			}
		}
	}
	return r.Params, s.data[start:s.pos]
}

func takes(method, param string) bool {
	switch param {
	case "name", "arguments":
		return method == Get
	case "cursor":
		return method == List
	case "ref", "argument", "context":
		return method == Complete
	}
	return true
}

func (r *paramsReader) param(key []byte) {
	switch string(key) {
	case "name":
		r.Name = r.field("name")
	case "arguments":
		r.Arguments = r.arguments()
	case "_meta":
		r.meta()
	case "cursor":
		r.Cursor = r.field("cursor")
	case "ref":
		r.RefType, r.refName = r.pair("ref", "type", "name")
	case "argument":
		r.Argument, r.Value = r.pair("argument", "name", "value")
	case "context":
		r.context()
	case "requestId":
		r.Cancels = r.id()
	default:
		r.skip()
	}
}

func (r *paramsReader) fault(argument, text string) {
	if r.Fault == nil {
		r.Fault = &model.Error{Kind: model.ErrInvalidArgument, Argument: argument, Message: text}
	}
}

// isObject reports whether an object is next, and passes over anything else.
func (r *paramsReader) isObject(name string) bool {
	if r.peek() == '{' {
		return true
	}
	if string(r.skip()) != "null" {
		r.fault("", `"`+name+`" must be an object`)
	}
	return false
}

func (r *paramsReader) field(name string) string {
	text, ok := r.string()
	if !ok {
		r.fault("", `"`+name+`" must be a string`)
	}
	return text
}

// pair reads two strings of an object.
func (r *paramsReader) pair(name, firstKey, secondKey string) (first, second string) {
	if !r.isObject(name) {
		return "", ""
	}
	for range r.items('}') {
		switch string(r.key()) {
		case firstKey:
			first = r.field(firstKey)
		case secondKey:
			second = r.field(secondKey)
		default:
			r.skip()
		}
	}
	return first, second
}

func (r *paramsReader) context() {
	if !r.isObject("context") {
		return
	}
	for range r.items('}') {
		if string(r.key()) == "arguments" {
			r.contextArguments = r.arguments()
		} else {
			r.skip()
		}
	}
}

func (r *paramsReader) arguments() map[string]string {
	values := map[string]string{}
	if !r.isObject("arguments") {
		return values
	}
	for i := range r.items('}') {
		name := string(r.key())
		value, ok := r.string()
		switch {
		case i < maxArguments && ok:
			values[name] = value
		case r.Fault != nil:
		case !ok:
			r.fault(name, "argument "+wire.Quote(name)+" must be a string; put numbers and booleans in quotes")
		default:
			r.fault("", fmt.Sprintf("more than %d arguments were given", maxArguments))
		}
	}
	return values
}

func (r *paramsReader) meta() {
	if !r.isObject("_meta") {
		return
	}
	r.Client = model.Client{} // of an earlier _meta, which the SDK will not be shown
	var version, capabilities, client []byte
	for range r.items('}') {
		key := r.key()
		start := r.pos
		switch string(key) {
		case mcp.MetaKeyProtocolVersion:
			r.Client.Protocol, _ = r.string()
			version = r.data[start:r.pos]
		case mcp.MetaKeyClientCapabilities:
			capabilities = r.skip()
		case mcp.MetaKeyClientInfo:
			name, version := r.pair(mcp.MetaKeyClientInfo, "name", "version")
			r.Client.Name, r.Client.Version = Label(name), Label(version)
			client = r.data[start:r.pos]
		case "promptcell/model_route":
			r.ModelRoute = Label(r.field("promptcell/model_route"))
		case "promptcell/in_context":
			r.inContext()
		default:
			r.skip()
		}
	}
	r.protocolMeta = protocolMeta(version, capabilities, client)
}

func (r *paramsReader) inContext() {
	switch word := string(r.skip()); word {
	case "true", "false":
		r.InContext = new(word == "true")
	case "null":
	default:
		r.fault("", `"promptcell/in_context" must be true or false`)
	}
}

// protocolMeta makes params of just the _meta members that the SDK checks.
func protocolMeta(version, capabilities, client []byte) []byte {
	if version == nil {
		return nil
	}
	params := make([]byte, 0, 160+len(version)+len(capabilities)+len(client))
	params = append(append(params, `{"_meta":{"`+mcp.MetaKeyProtocolVersion+`":`...), version...)
	if capabilities != nil {
		params = append(append(params, `,"`+mcp.MetaKeyClientCapabilities+`":`...), capabilities...)
	}
	if client != nil {
		params = append(append(params, `,"`+mcp.MetaKeyClientInfo+`":`...), client...)
	}
	return append(params, "}}"...)
}

// Label cuts what a client says of itself to a length fit for a header or an audit record.
func Label(text string) string {
	const longest = 128
	if len(text) <= longest {
		return text
	}
	return strings.Clone(strings.ToValidUTF8(text[:longest], ""))
}
