// Package playground serves the page on which an author tries prompts. It is for loopback only.
package playground

import (
	"crypto/rand"
	"embed"
	"fmt"
	"io/fs"
	"mime"
	"net"
	"net/http"
	"path"
	"strings"
	"sync"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/workspace"
	"github.com/promptcell/promptcell/internal/loopback"
)

//go:embed page
var page embed.FS

// policy allows the page's own files and nothing else. Media come as data: URLs, whose SVG
// runs no script in an image and has no origin if opened alone. Trusted types make it an
// error to hand any string to the HTML parser.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; " +
	"img-src 'self' data:; media-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'; trusted-types 'none'"

// Playground is the page and the calls behind it.
type Playground struct {
	// title is the path being served, as the user gave it.
	title string
	// inputLimit is the most bytes of values that any prompt takes.
	inputLimit int64
	workspace  *workspace.Workspace
	routes     *http.ServeMux

	lock sync.Mutex
	// version names the workspace's state, and differs between runs too. changed is closed
	// when it is replaced.
	version string
	changed chan struct{}
}

// New returns the playground of a workspace. Call Refresh whenever the workspace changes.
func New(w *workspace.Workspace, title string, inputLimit int64) *Playground {
	p := &Playground{
		title: title, inputLimit: inputLimit, workspace: w, routes: http.NewServeMux(),
		version: rand.Text(), changed: make(chan struct{}),
	}
	p.routes.HandleFunc("GET /{$}", serveFile)
	p.routes.HandleFunc("GET /{file}", serveFile)
	p.routes.HandleFunc("GET /api/state", p.serveState)
	p.routes.HandleFunc("POST /api/render", p.serveRender)
	p.routes.HandleFunc("POST /api/complete", p.serveComplete)
	return p
}

// Refresh tells open pages that the workspace has changed.
func (p *Playground) Refresh() {
	p.lock.Lock()
	defer p.lock.Unlock()
	close(p.changed)
	p.version, p.changed = rand.Text(), make(chan struct{})
}

func (p *Playground) current() (version string, changed <-chan struct{}) {
	p.lock.Lock()
	defer p.lock.Unlock()
	return p.version, p.changed
}

// Listen listens on a loopback address, and refuses any other. With no host it takes 127.0.0.1.
func Listen(address string) (net.Listener, error) {
	name, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("%q is not an address such as 127.0.0.1:8080", address)
	}
	if name == "" || strings.EqualFold(name, "localhost") {
		name = "127.0.0.1"
	}
	if !loopback.Is(name) {
		return nil, fmt.Errorf("the playground has no login, so it listens on loopback only, not on %s; use 127.0.0.1:%s", name, port)
	}
	return net.Listen("tcp", net.JoinHostPort(name, port))
}

func (p *Playground) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	if reason := refusal(r); reason != "" {
		http.Error(w, reason, http.StatusForbidden)
		return
	}
	p.routes.ServeHTTP(w, r)
}

// refusal says why a request cannot be from the page, if it cannot. Any port will do in Host,
// since it may be forwarded; a name that someone else controls could be pointed at loopback.
func refusal(r *http.Request) string {
	name, _, err := net.SplitHostPort(r.Host)
	if err != nil {
		name = strings.Trim(r.Host, "[]")
	}
	origin, site := r.Header.Get("Origin"), r.Header.Get("Sec-Fetch-Site")
	isVisit := r.Method == http.MethodGet && r.URL.Path == "/" && r.Header.Get("Sec-Fetch-Dest") == "document"
	kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	switch {
	case !loopback.Is(name):
		return "open the playground as localhost or 127.0.0.1"
	case origin != "" && origin != "http://"+r.Host, site != "" && site != "same-origin" && site != "none" && !isVisit:
		return "other sites cannot call the playground"
	case r.Method == http.MethodPost && kind != "application/json":
		return "the request must be application/json"
	}
	return ""
}

func serveFile(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("file")
	if name == "" {
		name = "index.html"
	}
	data, err := fs.ReadFile(page, "page/"+name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	// The system's own table is not asked: on Windows it may call JavaScript plain text.
	kinds := map[string]string{".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
	w.Header().Set("Content-Type", kinds[path.Ext(name)]+"; charset=utf-8")
	_, _ = w.Write(data) // the browser has gone
}
