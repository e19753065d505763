package playground

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/workspace"
	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/internal/testenv"
)

// patience has room for a first build of a plugin on a busy machine.
const patience = 4 * time.Minute

func TestMain(m *testing.M) {
	host.Init()
	os.Exit(m.Run())
}

func copyOfTestdata(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	return dir
}

// serve watches dir and serves its playground. around, if not nil, stands in front of it.
func serve(t *testing.T, dir string, around func(http.ResponseWriter, *http.Request, http.Handler)) *httptest.Server {
	t.Helper()
	h, err := host.New(host.Options{CacheDir: testenv.CacheDir(t), Limits: host.Limits{Time: 50 * time.Second}})
	if err != nil {
		t.Fatal(err)
	}
	var p *Playground
	w, err := workspace.Open(h, dir, workspace.Options{Changed: func(*workspace.State) { p.Refresh() }})
	if err != nil {
		t.Fatal(err)
	}
	p = New(w, filepath.Base(dir), 4<<20)
	var watching sync.WaitGroup
	watching.Go(func() {
		if err := w.Watch(t.Context()); err != nil {
			t.Error(err)
		}
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if around != nil {
			around(w, r, p)
		} else {
			p.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
		watching.Wait()
		_ = h.Close()
	})
	return server
}

func startBrowser(t *testing.T) context.Context {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.Program(t, "chromium")),
		chromedp.WSURLReadTimeout(patience), chromedp.DisableGPU, chromedp.WindowSize(1280, 800), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, cancel := chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	return ctx
}

// A tab is a page in the browser.
type tab struct {
	*testing.T
	ctx context.Context
}

// open fails the test, when it ends, if a script of the page has thrown.
func open(browser context.Context, t *testing.T, url string) tab {
	t.Helper()
	ctx, cancel := chromedp.NewContext(browser)
	messages := chromedp.Console(ctx)
	var reading sync.WaitGroup
	reading.Go(func() {
		for message, err := range messages {
			if err == nil && message.IsException() {
				t.Errorf("the page threw %s", message)
			}
		}
	})
	t.Cleanup(func() { cancel(); reading.Wait() })
	p := tab{t, ctx}
	p.do(chromedp.Navigate(url))
	return p
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		p.Fatal(err)
	}
}

// press sends each key with its text, as a keyboard does. KeyEvent sends the text apart, which
// types it even when the page has taken the key.
func (p tab) press(keys ...string) {
	p.Helper()
	for _, key := range strings.Join(keys, "") {
		events := kb.Encode(key)
		if len(events) == 3 {
			events[0].Text = events[1].Text
			events = slices.Delete(events, 1, 2)
		}
		for _, event := range events {
			if _, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, *event); err != nil {
				p.Fatal(err)
			}
		}
	}
}

func (p tab) click(selector string) { p.Helper(); p.do(chromedp.Click(chromedp.CSS(selector))) }

const query = `const $ = (s) => document.querySelector(s), all = (s) => [...document.querySelectorAll(s)];`

// eval returns the value of an expression as text. It may use $ and all to find elements.
func (p tab) eval(expression string) string {
	p.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[string](fmt.Sprintf("(async () => {%s return String(await (%s))})()", query, expression), chromedp.EvalAwaitPromise))
	if err != nil {
		p.Fatalf("%s: %v", expression, err)
	}
	return value
}

// await waits until an expression is true.
func (p tab) await(expression string) {
	p.Helper()
	wait := fmt.Sprintf(`new Promise((resolve) => {
		const look = () => { try { if (%s) return resolve(true) } catch {} setTimeout(look, 10) };
		look(); setTimeout(resolve, %d, false) })`, expression, patience.Milliseconds())
	if p.eval(wait) != "true" {
		p.Fatalf("%s did not come true; the page reads:\n%.3000s", expression, p.eval("document.body.innerText"))
	}
}

func (p tab) awaitText(selector, fragment string) {
	p.Helper()
	p.await(fmt.Sprintf("$(%q).innerText.includes(%q)", selector, fragment))
}

func (p tab) want(expression, want string) {
	p.Helper()
	if got := p.eval(expression); got != want {
		p.Errorf("%s is %.300q, want %q", expression, got, want)
	}
}

func replaceIn(t *testing.T, path, old, replacement string) {
	t.Helper()
	text := string(testenv.Read(t, path))
	if !strings.Contains(text, old) {
		t.Fatalf("%s does not contain %q", path, old)
	}
	// Written in place, the file could be loaded while it is empty.
	draft := filepath.Join(t.TempDir(), "draft")
	testenv.Write(t, draft, []byte(strings.Replace(text, old, replacement, 1)))
	if err := os.Rename(draft, path); err != nil {
		t.Fatal(err)
	}
}
