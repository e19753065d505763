// Package message reads what MCP clients send, in one pass. A general JSON library would
// scan a large argument once for each layer around it, and that is most of a call's time.
package message

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/segmentio/asm/utf8"

	"github.com/promptcell/promptcell/host/internal/model"
)

// The methods that the transports tell apart.
const (
	Initialize   = "initialize"
	Listen       = "subscriptions/listen"
	List         = "prompts/list"
	Get          = "prompts/get"
	Complete     = "completion/complete"
	Cancelled    = "notifications/cancelled"
	Acknowledged = "notifications/subscriptions/acknowledged"
)

const (
	// MaxBatch is the most messages that a batch may hold.
	MaxBatch = 1000
	// MaxOverhead is the room in a message for everything but argument values.
	MaxOverhead = 1 << 20
)

const byteOrderMark = "\uFEFF"

// MaxSize is the size of the largest message whose values are within an input limit,
// when every byte of them is escaped.
func MaxSize(inputLimit int64) int {
	return int(min(inputLimit, 1<<40))*len(`\u0000`) + MaxOverhead
}

// Message is a JSON-RPC message. It shares no memory with the text that it came from.
type Message struct {
	ID     jsonrpc.ID // not valid in a notification
	Method string     // empty in a response
	// Err, when set, is the answer: the message cannot be served.
	Err *jsonrpc.Error
	// ForSDK is what the SDK needs of the params. For a method that IsForCatalog, that is
	// only the protocol's own _meta; the rest is in Params.
	ForSDK []byte
	Params
}

// IsForCatalog reports whether a catalog answers the message.
func (m *Message) IsForCatalog() bool {
	return m.Method == Get || m.Method == List || m.Method == Complete
}

// IsCall reports whether the message gets an answer.
func (m *Message) IsCall() bool { return m.Err != nil || (m.Method != "" && m.ID.IsValid()) }

// Parser reads messages. It keeps a buffer between them, so it is not for concurrent use.
type Parser struct{ scratch []byte }

// Parse reads one message or a batch. What is neither comes back as one message with an Err.
func (p *Parser) Parse(data []byte) (messages []*Message, isBatch bool) {
	s := scanner{data: bytes.TrimPrefix(data, []byte(byteOrderMark)), scratch: p.scratch}
	if isBatch = s.peek() == '['; isBatch {
		messages = s.batch()
	} else {
		messages = []*Message{s.message()}
	}
	s.end()
	if cap(s.scratch) <= MaxOverhead {
		p.scratch = s.scratch
	}
	switch {
	case errors.Is(s.err, errTooDeep):
		return refusal(Glimpse(data, data), jsonrpc.CodeParseError, s.err.Error()), false
	case s.err != nil:
		m := Glimpse(data, nil)
		m.ID = jsonrpc.ID{} // as JSON-RPC has it for what is not JSON
		return refusal(m, jsonrpc.CodeParseError, s.err.Error()), false
	case !utf8.Valid(data):
		return refusal(Glimpse(data, data), jsonrpc.CodeParseError, "the message is not UTF-8"), false
	case len(messages) == 0 || len(messages) > MaxBatch:
		return refusal(&Message{}, jsonrpc.CodeInvalidRequest, fmt.Sprintf("a batch must hold 1 to %d messages", MaxBatch)), false
	}
	return messages, isBatch
}

func refusal(m *Message, code int64, text string) []*Message {
	m.Err = &jsonrpc.Error{Code: code, Message: text}
	return []*Message{m}
}

// Refuse makes the message an invalid request, unless it has an error already.
func (m *Message) Refuse(reason string) {
	if m.Err == nil {
		m.Err = &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: reason}
	}
}

func (s *scanner) batch() (messages []*Message) {
	for i := range s.items(']') {
		if i > MaxBatch {
			s.skip()
		} else {
			messages = append(messages, s.message())
		}
	}
	return messages
}

func (s *scanner) message() *Message {
	m := &Message{}
	if s.peek() != '{' {
		s.skip()
		m.Refuse("a message must be a JSON object")
		return m
	}
	var version string
	var params []byte
	var hasID, isResponse bool
	for range s.items('}') {
		switch string(s.key()) {
		case "jsonrpc":
			version, _ = s.string()
		case "id":
			m.ID, hasID = s.id(), true
		case "method":
			m.Method, _ = s.string()
		case "params":
			m.Params, params = s.params("")
		case "result", "error":
			isResponse = true
			s.skip()
		default:
			s.skip()
		}
	}
	if m.Fault != nil { // perhaps in a member that means nothing to this method
		m.Params, _ = (&scanner{data: params}).params(m.Method)
	}
	if m.Method == Complete {
		m.Name, m.Arguments = m.refName, m.contextArguments
	}
	switch {
	case isResponse && m.Method == "": // never answered, or two peers could trade errors for ever
	case version != "2.0":
		m.Refuse(`"jsonrpc" must be "2.0"`)
	case m.Method == "":
		m.Refuse(`"method" must be the name of a method`)
	case hasID && !m.ID.IsValid():
		m.Refuse(`"id" must be a string or an integer of up to 64 bits`)
	case hasID && m.Method == Cancelled: // the SDK would refuse it only after acting on it
		m.Refuse(`a notification has no "id"`)
	default:
		m.keepForSDK(params)
	}
	return m
}

func (m *Message) keepForSDK(params []byte) {
	if m.IsForCatalog() {
		params = m.protocolMeta
	}
	if len(params) <= MaxOverhead {
		m.ForSDK = bytes.Clone(params)
	} else if m.ID.IsValid() {
		m.Refuse(fmt.Sprintf("the params hold more than %d bytes besides a prompt's arguments", MaxOverhead))
	}
}

// string reads a string, or null as an empty one. Anything else is passed over.
func (s *scanner) string() (text string, ok bool) {
	if s.peek() == '"' {
		return string(s.text()), true
	}
	return "", string(s.skip()) == "null"
}

// id reads an ID. Anything else is passed over, and gives an ID that is not valid.
func (s *scanner) id() (id jsonrpc.ID) {
	if s.peek() == '"' {
		id, _ = jsonrpc.MakeID(string(s.text()))
	} else if digits, ok := integer(string(s.skip())); ok {
		id, _ = jsonrpc.MakeID(json.Number(digits))
	}
	return id
}

// integer also takes 1.0 and 1e3, as languages with one type of number write them.
func integer(number string) (digits string, ok bool) {
	if _, err := strconv.ParseInt(number, 10, 64); err == nil {
		return number, true
	}
	value, err := strconv.ParseFloat(number, 64)
	return strconv.FormatInt(int64(value), 10), err == nil && value == math.Trunc(value) && math.Abs(value) < 1<<53
}

// AppendID appends an ID as JSON.
func AppendID(dst []byte, id jsonrpc.ID) []byte {
	switch id := id.Raw().(type) {
	case int64:
		return strconv.AppendInt(dst, id, 10)
	case string:
		return model.AppendString(dst, id)
	}
	return append(dst, "null"...)
}
