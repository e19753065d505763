package endpoint

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/promptcell/promptcell/host/internal/endpoint/message"
	"github.com/promptcell/promptcell/host/internal/model"
)

const (
	// Memory for a body is taken as its bytes arrive, but for this much.
	smallBody = 128 << 10
	// largestBodies is a tenant's room for bodies above that, in messages of the largest size.
	largestBodies = 8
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
		x.writeError(http.StatusRequestEntityTooLarge, jsonrpc.ID{}, tooLarge(inputLimit))
	case errors.Is(err, model.ErrOverloaded):
		x.refuseForNow(jsonrpc.ID{}, "too many large requests are in flight")
	default:
		x.refuse(http.StatusBadRequest, "the body did not arrive whole")
	}
	return nil, false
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
	if size > smallBody {
		if !x.bodies.take(x.caller.Tenant, size-x.held, largestBodies*largest) {
			return false
		}
		x.held = size
	}
	body.bytes = append(make([]byte, 0, size), body.bytes...)
	return true
}

func (x *exchange) releaseBody() {
	if x.held > 0 {
		x.bodies.give(x.caller.Tenant, x.held)
		x.held = 0
	}
}

// A quota counts what each tenant holds of something, and keeps nothing for one that holds none.
type quota struct {
	mu   sync.Mutex
	held map[string]int
}

func (q *quota) take(tenant string, amount, most int) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.held[tenant]+amount > most {
		return false
	}
	if q.held == nil {
		q.held = map[string]int{}
	}
	q.held[tenant] += amount
	return true
}

func (q *quota) give(tenant string, amount int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.held[tenant] -= amount; q.held[tenant] == 0 {
		delete(q.held, tenant)
	}
}
