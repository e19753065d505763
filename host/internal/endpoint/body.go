package endpoint

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/promptcell/promptcell/host/internal/endpoint/message"
	"github.com/promptcell/promptcell/host/internal/model"
)

const (
	// Memory for a body is taken as its bytes arrive, but for this much.
	smallBody = 128 << 10
	// largestBodies is a tenant's room for bodies above that, in messages of the largest size.
	largestBodies = 8
	// replyRoom is its room for replies above that.
	replyRoom = 256 << 20
	// glimpseTime is the wait for the start of a body that is refused for its declared length.
	glimpseTime = 250 * time.Millisecond
)

// readMessages returns nil if it has refused the request.
func (x *exchange) readMessages() (messages []*message.Message, isBatch bool) {
	body := x.buffer()
	defer x.recycle(body)
	inputLimit := x.catalog.InputLimit()
	control := http.NewResponseController(x.w)
	_ = control.SetReadDeadline(time.Now().Add(transferTime)) // not every writer has deadlines
	switch err := x.readBody(body, message.MaxSize(inputLimit)); {
	case err == nil:
		_ = control.SetReadDeadline(time.Time{})
		return body.parser.Parse(body.bytes)
	case errors.Is(err, model.ErrInputLimit):
		x.refuseMessage(http.StatusRequestEntityTooLarge, x.glimpse(body.bytes), tooLarge(inputLimit))
	case errors.Is(err, model.ErrOverloaded):
		x.refuseMessage(http.StatusTooManyRequests, x.glimpse(body.bytes), overloaded("too many large requests are in flight"))
	default:
		x.refuse(http.StatusBadRequest, "the body did not arrive whole")
	}
	return nil, false
}

// glimpse says what a body that will not be read whole is, from what has arrived of it.
func (x *exchange) glimpse(head []byte) *message.Message {
	if len(head) == 0 {
		_ = http.NewResponseController(x.w).SetReadDeadline(time.Now().Add(glimpseTime)) // not every writer has deadlines
		head, _ = io.ReadAll(io.LimitReader(x.r.Body, message.EndSize))
	}
	return message.Glimpse(head, nil)
}

func (x *exchange) readBody(body *buffer, largest int) error {
	if x.r.ContentLength > int64(largest) {
		return model.ErrInputLimit
	}
	// One byte more shows the end of the body, or that there is too much of it.
	most, first := largest+1, 4096
	if x.r.ContentLength > 0 {
		most = int(x.r.ContentLength) + 1
		first = min(most, smallBody)
	}
	body.bytes = slices.Grow(body.bytes, first)
	for {
		n, err := x.r.Body.Read(body.bytes[len(body.bytes):cap(body.bytes)])
		body.bytes = body.bytes[:len(body.bytes)+n]
		switch size := len(body.bytes); {
		case size > largest:
			return model.ErrInputLimit
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case size == cap(body.bytes):
			if size >= most { // a middleware has decompressed the body
				most = largest + 1
			}
			if !x.growBody(body, min(4*size, most), largest) {
				return model.ErrOverloaded
			}
		}
	}
}

func (x *exchange) growBody(body *buffer, size, largest int) bool {
	if !x.hold(&x.bodies, &x.heldBody, size, largestBodies*largest) {
		return false
	}
	body.bytes = append(make([]byte, 0, size), body.bytes...)
	return true
}

// holdReply keeps a tenant whose clients do not read from filling the server with replies.
func (x *exchange) holdReply(size int) bool { return x.hold(&x.replies, &x.heldReply, size, replyRoom) }

// hold raises what the request holds of a quota to size, unless that is small.
func (x *exchange) hold(q *quota, held *int, size, most int) bool {
	if size <= smallBody {
		return true
	}
	if !q.take(x.caller.Tenant, size-*held, most) {
		return false
	}
	*held = size
	return true
}
