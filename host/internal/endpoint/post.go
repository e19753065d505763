package endpoint

import (
	"net/http"
	"strconv"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/promptcell/promptcell/host/internal/endpoint/message"
)

// transferTime is how long a client may take to send a body, or to take a reply or an event.
const transferTime = time.Minute

// An exchange is one HTTP request to the MCP endpoint.
type exchange struct {
	*Handler
	peer
	w http.ResponseWriter
	r *http.Request
	// The request's parts of its tenant's room for large bodies and replies.
	heldBody, heldReply int
}

func (x *exchange) post() {
	if !hasMediaType(x.r.Header.Get("Content-Type"), jsonType) {
		x.refuse(http.StatusUnsupportedMediaType, "the Content-Type must be "+jsonType)
		return
	}
	if !x.mustAccept(jsonType) {
		return
	}
	defer func() {
		x.bodies.give(x.caller.Tenant, x.heldBody)
		x.replies.give(x.caller.Tenant, x.heldReply)
	}()
	messages, isBatch := x.readMessages()
	if messages == nil {
		return
	}
	if isBatch {
		messages, isBatch = checkBatch(messages, x.client.Protocol)
	}
	for _, m := range messages {
		if m.Err == nil && m.Method != "" {
			m.Err = checkHeaders(x.r.Header, m)
		}
	}
	switch m := messages[0]; {
	case isBatch:
		x.batch(messages)
	case m.Err != nil:
		x.refuseMessage(httpStatus(m.Err.Code, x.client.Protocol), m, m.Err)
	case !m.IsCall():
		x.notice(m, x.peer)
		x.w.WriteHeader(http.StatusAccepted)
	case m.Method == message.Listen:
		x.listen(m)
	default:
		x.call(m)
	}
}

func (x *exchange) call(m *message.Message) {
	c := x.newCall(x.r.Context(), m, x.peer)
	l := x.linkFor(m)
	l.start(c)
	<-c.done
	x.release(l, m.IsForCatalog())
	if c.greeted.Protocol != "" {
		x.w.Header().Set(sessionHeader, newSession(c.greeted, x.caller))
	}
	if c.code != 0 && c.isWithdrawn() {
		x.leaveUnanswered()
	} else {
		x.answer(httpStatus(c.code, x.client.Protocol), m.ID, c.reply.bytes)
	}
	x.recycle(c.reply)
}

// leaveUnanswered ends a request that the client has cancelled, and would report a reply to
// as a stray. MCP's one response to a call that can be without a reply is a stream.
func (x *exchange) leaveUnanswered() {
	x.w.Header().Set("Content-Type", streamType)
	x.w.WriteHeader(http.StatusOK)
}

func (x *exchange) batch(messages []*message.Message) {
	l := x.connect(afterHandshake(), nil)
	defer l.Close()
	calls := x.enterAll(x.r.Context(), messages, x.peer)
	switch replies := x.runBatch(l, calls, x.holdReply); {
	case replies != nil:
		x.answer(http.StatusOK, jsonrpc.ID{}, replies)
	case len(calls) > 0:
		x.leaveUnanswered()
	default:
		x.w.WriteHeader(http.StatusAccepted)
	}
}

func afterHandshake() *mcp.ServerSessionState {
	return &mcp.ServerSessionState{InitializeParams: &mcp.InitializeParams{}, InitializedParams: &mcp.InitializedParams{}}
}

// linkFor gives a message an SDK session to itself. The prompt methods neither read nor
// change a session, so they take turns on a few.
func (h *Handler) linkFor(m *message.Message) *link {
	if m.Method == message.Initialize {
		return h.connect(nil, nil)
	}
	if m.IsForCatalog() {
		select {
		case l := <-h.idleLinks:
			return l
		default:
		}
	}
	return h.connect(afterHandshake(), nil)
}

func (h *Handler) release(l *link, reusable bool) {
	if reusable {
		select {
		case h.idleLinks <- l:
			if h.open.Err() != nil {
				h.Close() // it may have run before the link was back
			}
			return
		default:
		}
	}
	_ = l.Close()
}

func (x *exchange) mustAccept(mediaType string) bool {
	ok := accepts(x.r.Header, mediaType)
	if !ok {
		x.refuse(http.StatusNotAcceptable, "the Accept header must allow "+mediaType)
	}
	return ok
}

func (x *exchange) refuseMethod(allowed string) {
	x.w.Header().Set("Allow", allowed)
	x.refuse(http.StatusMethodNotAllowed, "the HTTP method must be one of "+allowed)
}

// refuse answers a request whose fault is not in its message.
func (x *exchange) refuse(status int, reason string) {
	x.writeError(status, jsonrpc.ID{}, &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: reason})
}

func (x *exchange) refuseMessage(status int, m *message.Message, err *jsonrpc.Error) {
	x.recordRefusal(x.r.Context(), x.peer, m, err)
	x.writeError(status, m.ID, err)
}

func (x *exchange) refuseForNow(id jsonrpc.ID, reason string) {
	x.writeError(http.StatusTooManyRequests, id, overloaded(reason))
}

func (x *exchange) writeError(status int, id jsonrpc.ID, err *jsonrpc.Error) {
	x.write(status, appendError(nil, id, err))
}

// answer is write for what may be large.
func (x *exchange) answer(status int, id jsonrpc.ID, reply []byte) {
	if x.holdReply(len(reply)) {
		x.write(status, reply)
	} else {
		x.refuseForNow(id, "too many large replies are waiting to be read")
	}
}

func (x *exchange) write(status int, body []byte) {
	header := x.w.Header()
	header["Content-Type"] = []string{jsonType}
	header["Content-Length"] = []string{strconv.Itoa(len(body))}
	header["Cache-Control"] = []string{"no-store"}
	if status == http.StatusTooManyRequests {
		header.Set("Retry-After", "1")
	}
	_ = http.NewResponseController(x.w).SetWriteDeadline(time.Now().Add(transferTime)) // not every writer has deadlines
	x.w.WriteHeader(status)
	writeWhole(x.w, x.r, body)
}
