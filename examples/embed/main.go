// Command embed is a small platform whose customers bring their own prompts. It signs
// customers up and off while it runs, serves MCP to their users, lets their prompts read
// its own data, and renders a prompt itself for a preview.
package main

import (
	"context"
	"flag"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"time"

	"github.com/promptcell/promptcell/host"
)

func main() {
	host.Init() // lets this program compile customers' plugins in a capped child process
	address := flag.String("http", "127.0.0.1:8080", "the address to listen on")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, *address)
	stop()
	if err != nil {
		slog.Error(err.Error())
		os.Exit(1)
	}
}

func run(ctx context.Context, address string) error {
	p, err := newPlatform(ctx, "")
	if err != nil {
		return err
	}
	defer p.prompts.Close()
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	for token, caller := range p.users {
		slog.Info("try it", "url", "http://"+listener.Addr().String()+"/mcp", "tenant", caller.Tenant, "user", caller.User, "token", token)
	}
	server := &http.Server{Handler: p.routes(), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}
