// Package mcptest connects the official MCP client in tests.
package mcptest

import (
	"context"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/promptcell/promptcell/host/internal/endpoint/message"
	"github.com/promptcell/promptcell/host/internal/model"
)

// Client is a session that hears of changes.
type Client struct {
	*mcp.ClientSession
	// Changes gets a value for each notification.
	Changes chan struct{}
}

// Connect returns once the client speaks that version and will hear of the next change.
func Connect(t testing.TB, transport mcp.Transport, version string) Client {
	t.Helper()
	changes, listening := make(chan struct{}, 100), make(chan struct{}, 1)
	client := mcp.NewClient(&mcp.Implementation{Name: "tester"}, &mcp.ClientOptions{
		PromptListChangedHandler: func(context.Context, *mcp.PromptListChangedRequest) { changes <- struct{}{} },
	})
	client.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if method == message.Acknowledged {
				listening <- struct{}{}
			}
			return next(ctx, method, request)
		}
	})
	session, err := client.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	if got := session.InitializeResult().ProtocolVersion; got != version {
		t.Fatalf("the client speaks %s, not %s", got, version)
	}
	if model.Protocol(version) >= model.Protocol20260728 {
		Await(t, listening)
	}
	return Client{session, changes}
}

// Await returns the next event, and fails the test if none comes.
func Await[T any](t testing.TB, events <-chan T) (event T) {
	t.Helper()
	select {
	case event = <-events:
	case <-time.After(time.Minute):
		t.Fatal("the event did not come")
	}
	return event
}
