// Command rival serves the benchmark's prompt in the ways that promptcell is measured against.
package main

import (
	"context"
	"flag"
	"io"
	"log"
	"net/http"
	"os"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/promptcell/promptcell/examples/benchmark/review"
)

type renderer func(ctx context.Context, arguments map[string]string) (string, error)

func main() {
	kind := flag.String("kind", "sdk", "sdk, mcp-go, extism-new, extism-reused, or echo for no server at all")
	wasm := flag.String("wasm", "", "the plugin, for the Extism kinds")
	address := flag.String("http", "", "serve HTTP at this address, not stdio")
	flag.Parse()

	var err error
	switch *kind {
	case "sdk":
		err = serveOfficial(*address, func(_ context.Context, arguments map[string]string) (string, error) {
			return review.Text(arguments), nil
		})
	case "echo":
		// Plain reads and writes, as a server does; io.Copy would splice.
		_, err = io.CopyBuffer(struct{ io.Writer }{os.Stdout}, struct{ io.Reader }{os.Stdin}, make([]byte, 1<<20))
	case "mcp-go":
		err = serveMCPGo(*address)
	default:
		var render renderer
		if render, err = extismRenderer(*wasm, *kind == "extism-reused"); err == nil {
			err = serveOfficial(*address, render)
		}
	}
	if err != nil {
		log.Fatal(err)
	}
}

func serveOfficial(address string, render renderer) error {
	s := mcp.NewServer(&mcp.Implementation{Name: "rival", Version: "1"}, nil)
	s.AddPrompt(&mcp.Prompt{Name: review.Name, Arguments: []*mcp.PromptArgument{
		{Name: "code", Required: true}, {Name: "language", Required: true}, {Name: "focus"},
	}}, func(ctx context.Context, request *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		text, err := render(ctx, request.Params.Arguments)
		return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: text}}}}, err
	})
	if address == "" {
		return s.Run(context.Background(), &mcp.StdioTransport{})
	}
	// Plain JSON answers are the SDK's faster form.
	options := &mcp.StreamableHTTPOptions{JSONResponse: true}
	return http.ListenAndServe(address, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s }, options))
}

func serveMCPGo(address string) error {
	s := server.NewMCPServer("rival", "1", server.WithPromptCapabilities(true))
	s.AddPrompt(mcpgo.NewPrompt(review.Name,
		mcpgo.WithArgument("code", mcpgo.RequiredArgument()),
		mcpgo.WithArgument("language", mcpgo.RequiredArgument()),
		mcpgo.WithArgument("focus"),
	), func(_ context.Context, request mcpgo.GetPromptRequest) (*mcpgo.GetPromptResult, error) {
		message := mcpgo.NewPromptMessage(mcpgo.RoleUser, mcpgo.NewTextContent(review.Text(request.Params.Arguments)))
		return mcpgo.NewGetPromptResult("", []mcpgo.PromptMessage{message}), nil
	})
	if address == "" {
		return server.ServeStdio(s)
	}
	return http.ListenAndServe(address, server.NewStreamableHTTPServer(s))
}
