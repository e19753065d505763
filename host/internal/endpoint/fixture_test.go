package endpoint

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/sdk/wire"
)

var versions = []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"}

const (
	oldest, batching, lastWithSessions, newest = "2024-11-05", "2025-03-26", "2025-11-25", "2026-07-28"
	testInputLimit                             = 64 << 10
)

// eras has a version with sessions and one without.
var eras = []string{lastWithSessions, newest}

// fixture is a catalog whose prompts do on demand what a sandbox does rarely: block, panic, overload.
type fixture struct {
	name   string
	loaded chan struct{}
	done   chan struct{}
	// A call of the prompt "block" reports on started, waits for proceed, and reports a cancellation on cancelled.
	started, proceed, cancelled chan struct{}

	mu          sync.Mutex
	prompts     []*model.Prompt
	subscribers map[*func()]bool
	last        model.Request
	rejected    []model.Request
	outcomes    []string // of the rejected
}

func newFixture(name string) *fixture {
	f := loadingFixture(name)
	close(f.loaded)
	return f
}

func loadingFixture(name string) *fixture {
	f := &fixture{
		name: name, loaded: make(chan struct{}), done: make(chan struct{}), subscribers: map[*func()]bool{},
		started: make(chan struct{}, 2000), proceed: make(chan struct{}), cancelled: make(chan struct{}, 1000),
	}
	f.prompts = []*model.Prompt{prompt("echo", "1")}
	return f
}

func prompt(name, digest string, scopes ...string) *model.Prompt {
	return &model.Prompt{
		Digest: "sha256:" + digest, Scopes: scopes,
		Name: name, Title: "A title", Arguments: []wire.Argument{{Name: "text", Required: true}, {Name: "tone"}},
	}
}

func (f *fixture) set(prompts ...*model.Prompt) {
	f.mu.Lock()
	f.prompts = prompts
	subscribers := slices.Collect(maps.Keys(f.subscribers))
	f.mu.Unlock()
	for _, changed := range subscribers {
		(*changed)()
	}
}

func (f *fixture) List(ctx context.Context, caller model.Caller) ([]*model.Prompt, error) {
	select {
	case <-f.loaded:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	hidden := func(p *model.Prompt) bool { return !p.VisibleTo(caller) }
	if !slices.ContainsFunc(f.prompts, hidden) {
		return f.prompts, nil
	}
	return slices.DeleteFunc(slices.Clone(f.prompts), hidden), nil
}

func (f *fixture) AdmitList(context.Context) error { return nil }

func (f *fixture) ChargeList(int) {}

func (f *fixture) Render(ctx context.Context, request model.Request) (*model.Result, error) {
	f.mu.Lock()
	f.last = request
	f.mu.Unlock()
	text := wire.Content{Type: wire.Text, Text: f.name + ": " + request.Arguments["text"]}
	result := &model.Result{Prompt: &model.Prompt{Digest: "sha256:1"}, Messages: []wire.Message{{Role: wire.User, Content: text}}}
	switch request.Name {
	case "echo", "écho":
		return result, nil
	case "media":
		result.Messages = append(result.Messages,
			wire.Message{Role: wire.Assistant, Content: wire.Content{Type: wire.Audio, MIMEType: "audio/wav", Data: []byte("wave")}},
			wire.Message{Role: wire.User, Content: wire.Content{Type: wire.ResourceLink, Name: "notes", URI: "file:///notes"}})
		return result, nil
	case "block":
		return result, f.block(ctx)
	case "panic":
		panic("secret of the host")
	case "busy":
		return nil, &model.Error{Kind: model.ErrOverloaded, Message: "overloaded"}
	case "slow":
		return nil, &model.Error{Kind: model.ErrTimeLimit, Prompt: "slow", Message: "time limit", Cause: errors.New("secret of the host")}
	case "stray":
		return nil, errors.New("secret of the host")
	}
	return nil, &model.Error{Kind: model.ErrUnknownPrompt, Message: "unknown prompt"}
}

func (f *fixture) block(ctx context.Context) error {
	f.started <- struct{}{}
	select {
	case <-f.proceed:
		return nil
	case <-ctx.Done():
		f.cancelled <- struct{}{}
		return ctx.Err()
	}
}

func (f *fixture) Reject(_ context.Context, request model.Request, err error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.rejected, f.outcomes = append(f.rejected, request), append(f.outcomes, request.Name+" "+model.Outcome(err))
	return err
}

func (f *fixture) Complete(_ context.Context, r model.CompletionRequest) (*model.Completion, error) {
	return &model.Completion{Values: []string{strings.Join([]string{f.name, r.Name, r.Argument, r.Value, r.Arguments["tone"]}, "/")}, Total: 2}, nil
}

func (f *fixture) Subscribe(changed func()) func() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.subscribers[&changed] = true
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.subscribers, &changed)
	}
}

func (f *fixture) Idle()                 {}
func (f *fixture) InputLimit() int64     { return testInputLimit }
func (f *fixture) Done() <-chan struct{} { return f.done }

func (f *fixture) lastRequest() model.Request {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.last
}

// refusals returns the names and outcomes of the requests rejected since it was last called.
func (f *fixture) refusals() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	defer func() { f.outcomes = nil }()
	return strings.Join(f.outcomes, ", ")
}

func manyPrompts(n int) (prompts []*model.Prompt) {
	for i := range n {
		prompts = append(prompts, prompt(fmt.Sprintf("p%05d", i), "1"))
	}
	return prompts
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func contains(t testing.TB, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("%.500s\nlacks %s", got, want)
		}
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %.500v\nwant %.500v", fmt.Sprint(got), fmt.Sprint(want))
	}
}

// request writes a call as a client of a version would. The params are members without braces.
func request(version string, id int, method, params string) string {
	if isSessionless(version) {
		meta := `"_meta":{"io.modelcontextprotocol/protocolVersion":"` + version + `","io.modelcontextprotocol/clientCapabilities":{},` +
			`"io.modelcontextprotocol/clientInfo":{"name":"tester","version":"7"}}`
		params = strings.TrimSuffix(meta+","+params, ",")
	}
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":{%s}}`, id, method, params)
}

func get(version string, id int, name string) string {
	return request(version, id, "prompts/get", `"name":"`+name+`","arguments":{"text":"hi"}`)
}

func initialize(version string) string {
	return request(oldest, 0, "initialize", `"protocolVersion":"`+version+`","capabilities":{},"clientInfo":{"name":"tester","version":"7"}`)
}

func listen(id int) string {
	return request(newest, id, "subscriptions/listen", `"notifications":{"promptsListChanged":true}`)
}

func cancellation(id int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, id)
}

const initialized = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
