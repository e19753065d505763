package endpoint

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/promptcell/promptcell/host/internal/endpoint/message"
	"github.com/promptcell/promptcell/host/internal/model"
)

// pageSize is large because several clients read only the first page.
const pageSize = 1000

// middleware sees each request that the SDK has accepted.
func (s *server) middleware(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (result mcp.Result, err error) {
		defer s.recoverTo(&err)
		l := ctx.Value(linkKey{}).(*link)
		c := l.find(request.GetID())
		switch {
		case c.IsForCatalog():
			l.accept(c.ForSDK)
			growStack(0)
			if err := s.answer(c); err != nil {
				return nil, rpcError(err)
			}
			return (*mcp.ResultBase)(nil), nil // the result is in the call's reply
		case method == message.Listen:
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(c.ctx, cancel)()
			return next(ctx, method, request)
		}
		result, err = next(ctx, method, request)
		if handshake, ok := result.(*mcp.InitializeResult); ok && err == nil {
			c.greeted = greeted(request.GetParams().(*mcp.InitializeParams), handshake)
		}
		return result, err
	}
}

// growStack makes room for a call into the sandbox. The SDK starts a goroutine for each
// request, and one copy of its stack while it is shallow costs less than several later.
//
//go:noinline
func growStack(i int) byte {
	var room [12 << 10]byte
	return room[i]
}

func greeted(params *mcp.InitializeParams, result *mcp.InitializeResult) model.Client {
	client := model.Client{Protocol: result.ProtocolVersion}
	if info := params.ClientInfo; info != nil {
		client.Name, client.Version = message.Label(info.Name), message.Label(info.Version)
	}
	return client
}

// answer puts the result of a prompt method in the call's reply.
func (s *server) answer(c *call) (err error) {
	defer s.recoverTo(&err)
	encoding := model.Encoding{Protocol: model.Protocol(c.client.Protocol), ServerName: serverName, ServerVersion: s.version}
	reply := append(appendReplyHead(c.reply.bytes, c.ID), `,"result":`...)
	switch {
	case c.Method == message.Get:
		reply, err = c.get(reply, encoding)
	case c.Fault != nil:
		err = c.Fault
	case c.Method == message.List:
		reply, err = c.list(reply, encoding)
	default:
		reply, err = c.complete(reply, encoding)
	}
	if err == nil {
		reply = append(reply, '}')
		c.reply.bytes = reply
	}
	return err
}

func (p peer) request(m *message.Message) model.Request {
	request := model.Request{Name: m.Name, Arguments: m.Arguments, Caller: p.caller, Client: p.clientOf(m)}
	request.Caller.ModelRoute = cmp.Or(p.caller.ModelRoute, m.ModelRoute)
	request.Caller.InContext = cmp.Or(p.caller.InContext, m.InContext)
	return request
}

// recordRefusal tells the catalog of a prompts/get that is answered without it. The answer
// is a failure already, so it stands even if this fails.
func (s *server) recordRefusal(ctx context.Context, p peer, m *message.Message, refusal *jsonrpc.Error) {
	if m.Method == message.Get {
		defer s.recoverTo(new(error))
		_ = p.catalog.Reject(ctx, p.request(m), failureOf(refusal))
	}
}

func (c *call) get(dst []byte, encoding model.Encoding) ([]byte, error) {
	request := c.request(c.Message)
	c.isRecorded = true
	if c.Fault != nil {
		c.Fault.Prompt = c.Name
		return nil, cmp.Or[error](c.catalog.Reject(c.ctx, request, c.Fault), c.Fault)
	}
	result, err := c.catalog.Render(c.ctx, request)
	if err != nil {
		return nil, err
	}
	return encoding.AppendResult(dst, result)
}

func (c *call) complete(dst []byte, encoding model.Encoding) ([]byte, error) {
	if c.RefType != "ref/prompt" {
		return nil, invalid(`"ref" must have the type "ref/prompt": this server has only prompts`)
	}
	completion, err := c.catalog.Complete(c.ctx, model.CompletionRequest{
		Name: c.Name, Argument: c.Argument, Value: c.Value, Arguments: c.Arguments, Caller: c.caller,
	})
	if err != nil {
		return nil, err
	}
	return encoding.AppendCompletion(dst, completion)
}

func (c *call) list(dst []byte, encoding model.Encoding) ([]byte, error) {
	after, ok := unseal(c.Cursor, "cursor", c.caller.Tenant)
	if !ok && c.Cursor != "" {
		return nil, invalid("invalid cursor: list again from the start")
	}
	if err := c.catalog.AdmitList(c.ctx); err != nil {
		return nil, err
	}
	prompts, err := c.catalog.List(c.ctx, c.caller)
	if err != nil {
		return nil, err
	}
	start, found := search(prompts, after)
	if found {
		start++
	}
	page, cursor := prompts[start:], ""
	if len(page) > pageSize {
		page = page[:pageSize]
		cursor = seal(page[pageSize-1].Name, "cursor", c.caller.Tenant)
	}
	reply, err := c.server.appendPage(dst, encoding, page, cursor)
	c.catalog.ChargeList(len(reply))
	return reply, err
}

// search returns where a name is, or would be, in a catalog's list.
func search(prompts []*model.Prompt, name string) (index int, found bool) {
	return slices.BinarySearchFunc(prompts, name, func(p *model.Prompt, name string) int {
		return strings.Compare(p.Name, name)
	})
}
