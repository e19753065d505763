package endpoint

import (
	"bufio"
	"context"
	"errors"
	"io"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/promptcell/promptcell/host/internal/endpoint/mcptest"
	"github.com/promptcell/promptcell/host/internal/endpoint/message"
	"github.com/promptcell/promptcell/host/internal/model"
)

// A pipeClient speaks raw lines to a stdio server.
type pipeClient struct {
	t       *testing.T
	in      *io.PipeWriter
	lines   chan string
	stop    context.CancelFunc
	stopped chan error
}

func dialStdio(t *testing.T, catalog Catalog, version string) *pipeClient {
	inRead, inWrite := io.Pipe()
	outRead, outWrite := io.Pipe()
	ctx, stop := context.WithCancel(t.Context())
	c := &pipeClient{t: t, in: inWrite, lines: make(chan string, 1000), stop: stop, stopped: make(chan error, 1)}
	go func() {
		c.stopped <- ServeStdio(ctx, catalog, model.Caller{}, inRead, outWrite, Options{Version: "1.2"})
		outWrite.Close()
	}()
	go func() {
		defer close(c.lines)
		lines := bufio.NewScanner(outRead)
		for lines.Buffer(nil, 64<<20); lines.Scan(); {
			c.lines <- lines.Text()
		}
	}()
	t.Cleanup(func() { inWrite.Close() })
	if !isSessionless(version) {
		contains(t, c.ask(initialize(version)), `"protocolVersion":"`+version+`"`)
		c.send(initialized)
	}
	return c
}

func (c *pipeClient) send(line string) { _, _ = io.WriteString(c.in, line+"\n") }

func (c *pipeClient) next() string {
	c.t.Helper()
	return mcptest.Await(c.t, c.lines)
}

func (c *pipeClient) ask(line string) string {
	c.t.Helper()
	c.send(line)
	return c.next()
}

// quiet checks, in a synctest bubble, that the server has nothing more to say.
func (c *pipeClient) quiet() {
	c.t.Helper()
	if synctest.Wait(); len(c.lines) > 0 {
		c.t.Errorf("unexpected %s", <-c.lines)
	}
}

func serveAll(t *testing.T, in io.Reader) (lines []string) {
	var out strings.Builder
	equal(t, ServeStdio(t.Context(), newFixture("a"), model.Caller{}, in, &out, Options{}), nil)
	return strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
}

func TestStdioTakesLinesAsClientsWriteThem(t *testing.T) {
	input := "\uFEFF" + initialize(oldest) + "\r\n\n \t\r\n  " + get(oldest, 1, "echo") + " \n" + `{"jsonrpc":"2.0","id":9,"result":{}}` + "\n" + get(oldest, 2, "echo")
	lines := serveAll(t, iotest.OneByteReader(strings.NewReader(input)))
	equal(t, len(lines), 3)
	contains(t, strings.Join(lines, "\n"), `"id":0,"result"`, `"id":1,"result"`, `"id":2,"result"`)
}

func TestStdioAnswersTheHandshakeWhileLoading(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		catalog := loadingFixture("a")
		c := dialStdio(t, catalog, oldest)
		c.send(request(oldest, 1, "prompts/list", ""))
		c.in.Close()
		time.Sleep(10 * drainTime)
		c.quiet()
		close(catalog.loaded)
		contains(t, c.next(), `"name":"echo"`)
		equal(t, mcptest.Await(t, c.stopped), nil)
	})
}

func TestStdioLifecycle(t *testing.T) {
	c := dialStdio(t, newFixture("a"), newest)
	contains(t, c.ask(get(oldest, 1, "echo")), `-32600`, "initialization")
	contains(t, c.ask(request(oldest, 2, "initialize", `"protocolVersion":5`)), `-32602`)
	contains(t, c.ask(initialize("1999-01-01")), `"protocolVersion":"2025-11-25"`)
	contains(t, c.ask(initialize(oldest)), `-32600`, `duplicate`)
	contains(t, c.ask(get(oldest, 3, "media")), `"resource_link"`)
}

func TestStdioFallsBackAfterAProbe(t *testing.T) {
	c := dialStdio(t, newFixture("a"), newest)
	contains(t, c.ask(request(newest, 1, "server/discover", "")), `"supportedVersions"`)
	contains(t, c.ask(initialize(oldest)), `"protocolVersion":"`+oldest+`"`)
	equal(t, c.ask(request(oldest, 2, "ping", "")), `{"jsonrpc":"2.0","id":2,"result":{}}`)
	for _, version := range []string{oldest, newest, oldest, newest} {
		reply := c.ask(get(version, 3, "media"))
		contains(t, reply, "a: hi")
		equal(t, strings.Contains(reply, `"resource_link"`), version == newest)
	}
}

// zeros is an endless line.
type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = '0'
	}
	return len(p), nil
}

func TestStdioSkipsAnOversizedLine(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	lines := serveAll(t, io.MultiReader(
		strings.NewReader(`{"method":"prompts/get","params":{"arguments":{"text":"`), io.LimitReader(zeros{}, 200<<20),
		strings.NewReader(`"}},"jsonrpc":"2.0","id":5}`+"\n"+get(newest, 6, "echo"))))
	runtime.ReadMemStats(&after)
	contains(t, lines[0], `"id":5,"error":{"code":-32602`, "64 KiB", `"kind":"input limit"`)
	contains(t, lines[1], `"id":6,"result"`)
	if used := after.TotalAlloc - before.TotalAlloc; used > 10*uint64(message.MaxSize(testInputLimit)) {
		t.Errorf("allocated %d bytes", used)
	}
}

func TestStdioStopsReadingWhenFull(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		catalog := newFixture("a")
		c := dialStdio(t, catalog, newest)
		var sent atomic.Int64
		go func() {
			for id := range stdioRoom/stdioSlot + 10 {
				c.send(get(newest, id, "block"))
				sent.Add(1)
			}
			c.in.Close()
		}()
		c.quiet()
		equal(t, len(catalog.started), stdioSeats)
		equal(t, sent.Load(), stdioRoom/stdioSlot+1)
		close(catalog.proceed)
		for range stdioRoom/stdioSlot + 10 {
			contains(t, c.next(), `"result"`)
		}
		equal(t, mcptest.Await(t, c.stopped), nil)
	})
}

func TestStdioIsHeardPastSlowCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		catalog := newFixture("a")
		c := dialStdio(t, catalog, oldest)
		for id := range stdioSeats + 1 {
			c.send(get(oldest, id, "block"))
		}
		c.send(get(oldest, 100, "echo"))
		contains(t, c.ask(request(oldest, 101, "ping", "")), `"id":101,"result"`)
		c.send(cancellation(stdioSeats)) // which is waiting
		mcptest.Await(t, catalog.cancelled)
		c.quiet()
		contains(t, c.ask(cancellation(0)), `"id":100,"result"`)
		close(catalog.proceed)
	})
}

func TestStdioCancellation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		catalog := newFixture("a")
		c := dialStdio(t, catalog, batching)
		c.send(get(batching, 1, "block"))
		contains(t, c.ask(get(batching, 1, "echo")), `"id":1,"error":{"code":-32600`)
		contains(t, c.ask(get(batching, 2, "echo")), `"id":2,"result"`)
		c.send(cancellation(1))
		mcptest.Await(t, catalog.cancelled)
		c.quiet()

		c.send("[" + get(batching, 1, "block") + "," + get(batching, 2, "echo") + "]")
		if reply := c.ask(cancellation(1)); !strings.HasPrefix(reply, `[{"jsonrpc":"2.0","id":2,`) || strings.Contains(reply, "error") {
			t.Errorf("got %s", reply)
		}
	})
}

func TestStdioDrains(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		catalog := newFixture("a")
		c := dialStdio(t, catalog, newest)
		contains(t, c.ask(listen(1)), "acknowledged")
		c.send(get(newest, 2, "block"))
		c.send(get(newest, 3, "block"))
		c.quiet()
		start := time.Now()
		c.stop()
		contains(t, c.next(), `"id":1,"result"`)
		catalog.proceed <- struct{}{}
		contains(t, c.next(), `"result"`)
		contains(t, c.next(), "cancelled")
		equal(t, mcptest.Await(t, c.stopped), nil)
		equal(t, time.Since(start), drainTime)
	})
}

func TestStdioEndsWithItsCatalog(t *testing.T) {
	catalog := newFixture("a")
	c := dialStdio(t, catalog, oldest)
	close(catalog.done)
	equal(t, mcptest.Await(t, c.stopped), nil)
}

func TestStdioStopsThoughTheClientDoesNotRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		unread, out := io.Pipe()
		defer unread.Close()
		ctx, stop := context.WithTimeout(t.Context(), time.Second)
		defer stop()
		equal(t, ServeStdio(ctx, newFixture("a"), model.Caller{}, strings.NewReader(get(newest, 1, "echo")), out, Options{}), nil)
	})
}

func TestStdioReportsBrokenPipes(t *testing.T) {
	broken := errors.New("broken")
	unread, out := io.Pipe()
	unread.CloseWithError(broken)
	for _, in := range []io.Reader{strings.NewReader(get(newest, 1, "echo")), iotest.ErrReader(broken)} {
		if err := ServeStdio(t.Context(), newFixture("a"), model.Caller{}, in, out, Options{}); !errors.Is(err, broken) {
			t.Errorf("got %v", err)
		}
	}
}

func TestStdioAnnouncesVisibleChangesOnce(t *testing.T) {
	for _, version := range eras {
		synctest.Test(t, func(t *testing.T) {
			catalog := newFixture("a")
			c := dialStdio(t, catalog, version)
			c.quiet()
			if isSessionless(version) {
				catalog.set(prompt("echo", "0"))
				c.quiet()
				contains(t, c.ask(listen(4)), "acknowledged")
			}
			catalog.set(prompt("echo", "2"))
			contains(t, c.next(), "notifications/prompts/list_changed")
			catalog.set(prompt("echo", "2"), prompt("hidden", "1", "admin"))
			c.quiet()
		})
	}
}

func TestStdioCapsListens(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := dialStdio(t, newFixture("a"), newest)
		for id := range maxListens {
			contains(t, c.ask(listen(id)), "acknowledged")
		}
		contains(t, c.ask(listen(100)), `"retryable":true`)
		contains(t, c.ask(get(newest, 101, "echo")), `"result"`)
		c.send(cancellation(0))
		c.quiet()
		contains(t, c.ask(listen(100)), "acknowledged")
	})
}
