package endpoint

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/promptcell/promptcell/host/internal/endpoint/message"
	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/internal/text"
)

// codeOverloaded says that a call did not run and may be tried again.
// JSON-RPC keeps -32768 to -32000 for itself and for MCP.
const codeOverloaded = -31429

// errorData is the data of every error that has a kind.
type errorData struct {
	Kind      string `json:"kind"`
	Argument  string `json:"argument,omitempty"`
	Retryable bool   `json:"retryable,omitempty"`
}

// rpcError is the one place where failures get their codes. Of an error that is not a
// *model.Error, not even the text goes out.
func rpcError(err error) *jsonrpc.Error {
	failure, ok := errors.AsType[*model.Error](err)
	if !ok {
		failure = &model.Error{Kind: model.ErrInternal, Message: "internal error"}
		if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
			failure = &model.Error{Kind: model.ErrClosed, Message: "the call was cancelled"}
		}
	}
	code := int64(jsonrpc.CodeInternalError)
	switch {
	case errors.Is(failure, model.ErrUnknownPrompt), errors.Is(failure, model.ErrInvalidArgument), errors.Is(failure, model.ErrInputLimit):
		code = jsonrpc.CodeInvalidParams
	case errors.Is(failure, model.ErrOverloaded):
		code = codeOverloaded
	}
	data, _ := json.Marshal(errorData{Kind: failure.Kind.Error(), Argument: message.Label(failure.Argument), Retryable: code == codeOverloaded})
	return &jsonrpc.Error{Code: code, Message: failure.Error(), Data: data}
}

// sdkError is rpcError for what comes back from the SDK, whose messages may quote whole params.
func sdkError(err error) *jsonrpc.Error {
	if coded, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return &jsonrpc.Error{Code: coded.Code, Message: text.Line(err.Error()), Data: coded.Data}
	}
	// The SDK gives no code to params of initialize that it cannot read.
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: text.Line(err.Error())}
}

// invalidRequest is the kind, in records and metrics, of what the protocol itself refuses.
// Like an invalid argument, it is the caller's mistake.
type invalidRequest struct{}

func (invalidRequest) Error() string { return "invalid request" }
func (invalidRequest) Unwrap() error { return model.ErrInvalidArgument }

// failureOf is a refusal as a record has it.
func failureOf(refusal *jsonrpc.Error) *model.Error {
	var data errorData
	_ = json.Unmarshal(refusal.Data, &data) // most have none
	for _, kind := range []error{model.ErrInputLimit, model.ErrOverloaded} {
		if data.Kind == kind.Error() {
			return &model.Error{Kind: kind, Message: refusal.Message}
		}
	}
	return &model.Error{Kind: invalidRequest{}, Message: refusal.Message}
}

func invalid(text string) *model.Error {
	return &model.Error{Kind: model.ErrInvalidArgument, Message: text}
}

func overloaded(text string) *jsonrpc.Error {
	return rpcError(&model.Error{Kind: model.ErrOverloaded, Message: "overloaded: " + text + "; try again later"})
}

func tooLarge(inputLimit int64) *jsonrpc.Error {
	return rpcError(&model.Error{Kind: model.ErrInputLimit, Message: fmt.Sprintf(
		"the message is too large: the input limit is %s of argument values", model.Size(inputLimit))})
}

func appendReplyHead(dst []byte, id jsonrpc.ID) []byte {
	return message.AppendID(append(dst, `{"jsonrpc":"2.0","id":`...), id)
}

func appendError(dst []byte, id jsonrpc.ID, err *jsonrpc.Error) []byte {
	dst = strconv.AppendInt(append(appendReplyHead(dst, id), `,"error":{"code":`...), err.Code, 10)
	dst = model.AppendString(append(dst, `,"message":`...), err.Message)
	if len(err.Data) > 0 {
		dst = append(append(dst, `,"data":`...), err.Data...)
	}
	return append(dst, "}}"...)
}

func unsupportedVersion(version string) *jsonrpc.Error {
	data, _ := json.Marshal(mcp.UnsupportedProtocolVersionData{Supported: mcp.SupportedProtocolVersions(), Requested: message.Label(version)})
	return &jsonrpc.Error{Code: mcp.CodeUnsupportedProtocolVersion, Message: "unsupported protocol version", Data: data}
}

// httpStatus is the status of a reply with an error code. Before 2026-07-28, MCP has
// the failure of a well-formed call go out with 200.
func httpStatus(code int64, version string) int {
	switch code {
	case jsonrpc.CodeParseError, jsonrpc.CodeInvalidRequest, mcp.CodeHeaderMismatch, mcp.CodeUnsupportedProtocolVersion:
		return http.StatusBadRequest
	case jsonrpc.CodeInvalidParams:
		if isSessionless(version) {
			return http.StatusBadRequest
		}
	case jsonrpc.CodeMethodNotFound:
		if isSessionless(version) {
			return http.StatusNotFound
		}
	}
	return http.StatusOK
}
