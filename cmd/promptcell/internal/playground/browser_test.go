package playground

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/scaffold"
	"github.com/promptcell/promptcell/internal/testenv"
)

func TestInBrowser(t *testing.T) {
	browser := startBrowser(t)
	for _, test := range []struct {
		name string
		run  func(context.Context, *testing.T)
	}{
		{"keyboard", useByKeyboard},
		{"markup stays text", showMarkup},
		{"late answer", dropLateAnswer},
		{"late suggestions", keepChosenSuggestion},
		{"template edits", editTemplate},
		{"plugin edits", editPlugin},
		{"large value and catalog", showLargeThings},
		{"themes and widths", changeLooks},
		{"other site", callFromOtherSite},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(browser, t) })
	}
}

func useByKeyboard(browser context.Context, t *testing.T) {
	p := open(browser, t, serve(t, "testdata", nil).URL)
	p.awaitText("#count", "3 prompts")
	p.press("/travel")
	p.awaitText("#count", "1 of 3")
	p.press(kb.Enter)
	p.awaitText("#view", "Fill in city")
	p.want(`all("[aria-invalid=true]").length`, "0")

	p.press("li")
	p.await(`all(".suggestions:not([hidden]) > div").map((o) => o.innerText) == "Lisbon,Lima"`)
	p.press(kb.ArrowDown, kb.ArrowDown, kb.Enter)
	p.awaitText("[data-role=user]", "Plan 7 full days in Lima.")
	p.awaitText("[data-role=assistant]", "What is your budget?")
	p.awaitText("#time-text", "of 50 s")
	p.awaitText("#memory-text", "of 64 MiB")

	p.press(kb.Tab, "99")
	p.awaitText("#field-1-error", "Must be at most 60")
	p.want(`all("[aria-invalid=true]").map((field) => field.name)`, "days")
	p.press(kb.Backspace, kb.Tab, kb.ArrowDown, kb.Tab, "X1234567")
	p.awaitText("#view", "Plan 9 slow days in Lima.")
	p.want(`document.activeElement.type + " " + document.activeElement.value`, "password X1234567")
	p.want(`location.hash + localStorage.length + sessionStorage.length + document.cookie`, "#prompt=trip00")

	p.press(kb.Tab, kb.Tab, kb.ArrowRight)
	p.awaitText("#view", "promptcell/digest")
	p.want(`JSON.parse($("#view").innerText).messages[1].role`, "assistant")
}

func showMarkup(browser context.Context, t *testing.T) {
	const markup = `<script>ran = true</script><img src=x onerror="ran = true">`
	p := open(browser, t, serve(t, "testdata", nil).URL+"#prompt=trip")
	p.awaitText("#description", "<img src=x")
	p.click("[name=city]")
	p.awaitText(".suggestions", "<script>")
	p.press(markup)
	p.awaitText("#view", "days in "+markup+".")
	p.want(`all("body script, main img").length`, "0")

	p.click("[data-name=media]")
	p.await(`all("#view img").filter((image) => image.naturalWidth).length == 2 && $("#view audio").duration > 0`)
	p.awaitText("#view .document", "<script>ran = true</script>")
	p.awaitText("#view", "<b>link</b>")
	p.click("#view summary")
	p.awaitText("#view details", "<svg ")
	p.want(`all("body :is(script, svg, a, iframe, object, embed)").length + " " + window.ran`, "0 undefined")
	p.want(`(() => { try { $("#view").innerHTML = "<b>" } catch (error) { return error.name } })()`, "TypeError")
	p.want(`performance.getEntriesByType("resource").filter((r) => !r.name.startsWith(location.origin)).length`, "0")
}

// holdCall serves the test prompts, but keeps back the first call to path whose body has the fragment.
// await returns once that has arrived, and release once it is answered.
func holdCall(t *testing.T, path, fragment string) (url string, await, release func()) {
	arrived, released, answered := make(chan struct{}), make(chan struct{}), make(chan struct{})
	var held atomic.Bool
	server := serve(t, "testdata", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if r.URL.Path == path && bytes.Contains(body, []byte(fragment)) && held.CompareAndSwap(false, true) {
			close(arrived)
			defer close(answered)
			select {
			case <-released:
			case <-t.Context().Done():
			}
		}
		next.ServeHTTP(w, r)
	})
	return server.URL, func() { <-arrived }, func() { close(released); <-answered }
}

func dropLateAnswer(browser context.Context, t *testing.T) {
	url, await, release := holdCall(t, "/api/render", `"city":"R"`)
	p := open(browser, t, url+"#prompt=trip")
	p.click("[name=city]")
	p.press("R")
	await()
	p.press("ome")
	p.awaitText("#view", "in Rome.")
	release()
	p.want(`fetch("api/state").then(() => $("#view .text").innerText)`, "Plan 7 full days in Rome.")
}

func keepChosenSuggestion(browser context.Context, t *testing.T) {
	const offered = `all(".suggestions:not([hidden]) > div").map((o) => o.innerText)`
	url, await, release := holdCall(t, "/api/complete", `"value":"lim"`)
	p := open(browser, t, url+"#prompt=trip")
	p.click("[name=city]")
	p.press("li")
	p.await(offered + ` == "Lisbon,Lima"`)
	p.press("m")
	await()
	p.press(kb.ArrowDown, kb.ArrowDown)
	release()
	p.await(offered + ` == "Lima"`)
	p.press(kb.Enter)
	p.want(`document.activeElement.value`, "Lima")
}

func editTemplate(browser context.Context, t *testing.T) {
	dir := copyOfTestdata(t)
	trip := filepath.Join(dir, "trip.j2")
	server := serve(t, dir, nil)
	p := open(browser, t, server.URL+"#prompt=faulty")
	p.awaitText("#view .source", "faulty.j2:5")
	p.want(`$("#view .excerpt code").innerText`, "Two {{ absent }}.")

	p.click("[data-name=trip]")
	p.click("[name=city]")
	p.press("Oslo")
	replaceIn(t, trip, "What is your budget?", "{% if %}")
	p.awaitText("#problems", "trip.j2:29")
	p.awaitText("#problems .excerpt", "{% if %}")
	p.awaitText("#view", "What is your budget?")

	replaceIn(t, trip, "{% if %}", "Who is coming?")
	replaceIn(t, trip, `name = "passport"`, `name = "visa"`)
	p.await(`$("[name=visa]") && !$("#problems").open && !$("#problem-count").innerText.includes("error")`)
	p.awaitText("#view", "Who is coming?")
	p.want(`document.activeElement.value`, "Oslo")

	if err := os.Remove(trip); err != nil {
		t.Fatal(err)
	}
	p.awaitText("#count", "2 prompts")
	_ = server.Listener.Close()
	server.CloseClientConnections()
	p.awaitText("#status", "Disconnected")
}

func editPlugin(browser context.Context, t *testing.T) {
	dir := t.TempDir()
	p := open(browser, t, serve(t, dir, nil).URL)
	p.awaitText("#empty", "No prompts yet")
	if _, err := scaffold.Write(filepath.Join(dir, "explain"), scaffold.Go); err != nil {
		t.Fatal(err)
	}
	p.awaitText("#view", "Explain WebAssembly to a beginner")

	source := filepath.Join(dir, "explain", "main.go")
	replaceIn(t, source, "return nil", "return absent")
	p.awaitText("#problems .source", "explain/main.go:21")
	p.awaitText("#problems", "undefined: absent")
	p.awaitText("#problems .excerpt", "return absent")
	p.awaitText("#view", "Explain WebAssembly")

	replaceIn(t, source, "return absent", `println("<b>logged</b>"); panic("on purpose")`)
	p.awaitText("#view", "panic: on purpose")
	p.awaitText("#view", "main.go:21")
	p.await(`$("#problems").hidden && $("#status").innerText == "Watching"`)
	p.click("#tab-log")
	p.awaitText("#view", "<b>logged</b>")
}

func showLargeThings(browser context.Context, t *testing.T) {
	dir := copyOfTestdata(t)
	for i := range 400 {
		testenv.Write(t, filepath.Join(dir, fmt.Sprintf("note-%03d.md", i)), fmt.Appendf(nil, "Note number %d", i))
	}
	p := open(browser, t, serve(t, dir, nil).URL)
	p.awaitText("#count", "403 prompts")
	p.want(`all("#prompts > div").length`, "100")
	p.eval(`$("#prompts").scrollTop = 1e6`)
	p.await(`all("#prompts > div").length > 100`)
	p.press("/number 399", kb.Enter)
	p.awaitText("#view", "Note number 399")

	paste := func(lines int) {
		p.eval(fmt.Sprintf(`(() => {
			const clipboardData = new DataTransfer();
			clipboardData.setData("text/plain", ("x".repeat(999) + "\r\n").repeat(%d));
			$("[name=input]").dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
		})()`, lines))
	}
	paste(4000)
	p.awaitText(".held", "4,000,000 characters")
	p.awaitText("#view .more", "3,980,017 characters left")
	p.want(`[$("[name=input]").value.length, $("#view .text").textContent.length]`, "2000,20000")
	p.click("#view .more")
	p.await(`$("#view .text").textContent.length == 80000`)
	paste(4300)
	p.awaitText("#view", "over the input limit of 4 MiB")
	p.click(".held button")
	p.press("short")
	p.awaitText("#view", "short")
}

func changeLooks(browser context.Context, t *testing.T) {
	const background = `getComputedStyle(document.body).backgroundColor`
	p := open(browser, t, serve(t, "testdata", nil).URL+"#prompt=media")
	before := p.eval(background)
	p.click("#theme")
	after := p.eval(background)
	if after == before {
		t.Errorf("the background is %s in both themes", before)
	}
	p.do(chromedp.Reload())
	p.want(background, after)
	p.awaitText("#view", "page.html")
	for _, width := range []int64{320, 700, 1100} {
		p.do(chromedp.EmulateViewport(width, 700))
		p.want(`all("html, main, #view, .bar").filter((box) => box.scrollWidth > box.clientWidth).map((box) => innerWidth + box.tagName + box.id)`, "")
	}
}

func callFromOtherSite(browser context.Context, t *testing.T) {
	var refused atomic.Int32
	playground := serve(t, "testdata", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		recorder := httptest.NewRecorder()
		if next.ServeHTTP(recorder, r); recorder.Code != http.StatusForbidden {
			t.Errorf("%s %s got %d", r.Method, r.URL, recorder.Code)
		}
		refused.Add(1)
		w.WriteHeader(recorder.Code)
	})
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html><body>") }))
	t.Cleanup(site.Close)
	for _, address := range []string{site.URL, strings.Replace(site.URL, "127.0.0.1", "localhost", 1)} {
		open(browser, t, address).eval(fmt.Sprintf(`Promise.allSettled([
			fetch("%[1]s/api/state", { mode: "no-cors" }),
			fetch("%[1]s/api/render", { method: "POST", mode: "no-cors", body: '{"name":"media"}' }),
			fetch("%[1]s/api/render", { method: "POST", headers: { "Content-Type": "application/json" }, body: '{"name":"media"}' }),
			new Promise((onload) => document.body.append(Object.assign(document.createElement("iframe"), { src: "%[1]s/", onload }))),
		])`, playground.URL))
	}
	if refused.Load() != 8 {
		t.Errorf("%d requests were refused, want 8", refused.Load())
	}
}
