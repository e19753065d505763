package endpoint

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/internal/testenv"
)

// The benchmarks time the edge alone, beside the SDK as it comes: neither has a sandbox.

const serverVariable = "PROMPTCELL_BENCHMARK_SERVER"

func TestMain(m *testing.M) {
	switch os.Getenv(serverVariable) {
	case "ours":
		_ = ServeStdio(context.Background(), newFixture("a"), model.Caller{}, os.Stdin, os.Stdout, Options{})
	case "stock":
		_ = stockServer().Run(context.Background(), &mcp.StdioTransport{})
	default:
		m.Run()
	}
}

func stockServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "stock"}, nil)
	server.AddPrompt(&mcp.Prompt{Name: "echo"}, func(_ context.Context, r *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		text := &mcp.TextContent{Text: "a: " + r.Params.Arguments["text"]}
		return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: text}}}, nil
	})
	return server
}

func getCode(b *testing.B, version string, size int) []byte {
	code := strings.Repeat(string(testenv.Read(b, "stdio.go")), size/1000+1)[:size]
	return []byte(request(version, 1, "prompts/get", `"name":"echo","arguments":{"text":`+string(model.AppendString(nil, code))+"}") + "\n")
}

func BenchmarkStdio(b *testing.B) {
	for _, version := range eras {
		for _, size := range []int{200, 4 << 10, 64 << 10} {
			for _, server := range []string{"ours", "stock"} {
				b.Run(fmt.Sprintf("%s/%d/%s", version, size, server), func(b *testing.B) {
					roundTrip := startProcess(b, server)
					if !isSessionless(version) {
						roundTrip([]byte(initialize(version) + "\n"))
					}
					line := getCode(b, version, size)
					for b.Loop() {
						roundTrip(line)
					}
				})
			}
		}
	}
}

func startProcess(b *testing.B, server string) (roundTrip func([]byte)) {
	process := exec.CommandContext(b.Context(), must(os.Executable()))
	process.Env = append(os.Environ(), serverVariable+"="+server)
	in, out := must(process.StdinPipe()), bufio.NewReaderSize(must(process.StdoutPipe()), 1<<20)
	if err := process.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = process.Wait() })
	return func(line []byte) {
		must(in.Write(line))
		if reply := must(out.ReadSlice('\n')); !bytes.Contains(reply[:40], []byte(`"result"`)) {
			b.Fatalf("%.200s", reply)
		}
	}
}

func BenchmarkHTTP(b *testing.B) {
	catalog := newFixture("a")
	stock := stockServer()
	for name, handler := range map[string]http.Handler{
		"ours":  NewHandler(HTTPOptions{Catalog: func(string) Catalog { return catalog }}),
		"stock": mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return stock }, &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true}),
	} {
		b.Run(name, func(b *testing.B) {
			server := httptest.NewServer(handler)
			defer server.Close()
			body := getCode(b, newest, 4<<10)
			var calls atomic.Int64
			var callers sync.WaitGroup
			for range 8 {
				callers.Go(func() {
					client := &http.Client{Transport: &http.Transport{}}
					for calls.Add(1) <= int64(b.N) {
						postForBenchmark(b, client, server.URL+Path, body)
					}
				})
			}
			callers.Wait()
		})
	}
}

func postForBenchmark(b *testing.B, client *http.Client, url string, body []byte) {
	r := must(http.NewRequestWithContext(b.Context(), http.MethodPost, url, bytes.NewReader(body)))
	r.Header = http.Header{
		"Content-Type": {jsonType}, "Accept": {jsonType + ", " + streamType},
		versionHeader: {newest}, methodHeader: {"prompts/get"}, nameHeader: {"echo"},
	}
	response, err := client.Do(r)
	if err != nil {
		b.Error(err)
		return
	}
	defer response.Body.Close()
	if n, _ := io.Copy(io.Discard, response.Body); n < int64(len(body))/2 {
		b.Errorf("a reply of %d bytes, with status %d", n, response.StatusCode)
	}
}
