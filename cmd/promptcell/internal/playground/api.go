package playground

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/sdk"
)

// The JSON that the page reads.
type (
	state struct {
		Version  string    `json:"version"`
		Title    string    `json:"title"`
		Loading  bool      `json:"loading"`
		Building string    `json:"building"`
		Prompts  []prompt  `json:"prompts"`
		Problems []problem `json:"problems"`
	}
	prompt struct {
		Name        string         `json:"name"`
		Title       string         `json:"title,omitempty"`
		Description string         `json:"description,omitempty"`
		Tags        []string       `json:"tags,omitempty"`
		Deprecated  bool           `json:"deprecated,omitempty"`
		Arguments   []sdk.Argument `json:"arguments,omitempty"`
		Path        string         `json:"path"`
		Digest      string         `json:"digest"`
	}
	problem struct {
		Message string `json:"message"`
		Warning bool   `json:"warning,omitempty"`
		File    string `json:"file,omitempty"`
		Line    int    `json:"line,omitempty"`
		Excerpt string `json:"excerpt,omitempty"`
		Detail  string `json:"detail,omitempty"`
		// Kind and Argument are those of a failed call.
		Kind     string `json:"kind,omitempty"`
		Argument string `json:"argument,omitempty"`
	}
	answer struct {
		Result *host.Result `json:"result,omitempty"`
		Values []string     `json:"values,omitempty"`
		Total  int          `json:"total,omitempty"`
		Error  *problem     `json:"error,omitempty"`
		Usage  *usage       `json:"usage,omitempty"`
	}
	// usage is in seconds and bytes.
	usage struct {
		Time        float64 `json:"time"`
		TimeLimit   float64 `json:"timeLimit"`
		Memory      int64   `json:"memory"`
		MemoryLimit int64   `json:"memoryLimit"`
		Log         string  `json:"log"`
	}
)

// call is the JSON that the page sends.
type call struct {
	Name      string            `json:"name"`
	Arguments map[string]string `json:"arguments"`
	Argument  string            `json:"argument"`
	Value     string            `json:"value"`
}

// serveState answers once the state is not the one that the page has.
func (p *Playground) serveState(w http.ResponseWriter, r *http.Request) {
	version, changed := p.current()
	if version == r.URL.Query().Get("after") {
		select {
		case <-changed:
		case <-r.Context().Done():
			http.Error(w, "the playground is stopping", http.StatusServiceUnavailable)
			return
		}
		version, _ = p.current()
	}
	now := p.workspace.State()
	out := state{
		Version: version, Title: p.title, Loading: now.Loading, Building: now.Building,
		Prompts: make([]prompt, len(now.Prompts)), Problems: make([]problem, len(now.Problems)),
	}
	for i, in := range now.Prompts {
		out.Prompts[i] = prompt{in.Name, in.Title, in.Description.Description, in.Tags, in.Deprecated, in.Arguments, in.Path, in.Digest}
	}
	for i, in := range now.Problems {
		out.Problems[i] = problemAt(in.Location, in.Message, in.Detail)
		out.Problems[i].Warning = in.Warning
	}
	send(w, out)
}

func problemAt(at host.Location, message, detail string) problem {
	return problem{Message: message, File: at.File, Line: at.Line, Excerpt: at.Excerpt, Detail: detail}
}

func (p *Playground) serveRender(w http.ResponseWriter, r *http.Request) {
	c, ok := p.receive(w, r)
	if !ok {
		return
	}
	if result, err := p.workspace.Render(r.Context(), host.Request{Name: c.Name, Arguments: c.Arguments}); err != nil {
		send(w, failure(err))
	} else {
		send(w, answer{Result: result, Usage: usageOf(result.Usage)})
	}
}

func (p *Playground) serveComplete(w http.ResponseWriter, r *http.Request) {
	c, ok := p.receive(w, r)
	if !ok {
		return
	}
	request := host.CompletionRequest{Name: c.Name, Argument: c.Argument, Value: c.Value, Arguments: c.Arguments}
	if completion, err := p.workspace.Complete(r.Context(), request); err != nil {
		send(w, failure(err))
	} else {
		send(w, answer{Values: completion.Values, Total: completion.Total})
	}
}

func (p *Playground) receive(w http.ResponseWriter, r *http.Request) (c call, ok bool) {
	const longestEscape, framing = int64(len(`\u0000`)), 1 << 20
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, longestEscape*p.inputLimit+framing)).Decode(&c)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, "the arguments are over the input limit", http.StatusRequestEntityTooLarge)
	} else if err != nil {
		http.Error(w, "the request is not a call: "+err.Error(), http.StatusBadRequest)
	}
	return c, err == nil
}

func failure(err error) answer {
	failed, ok := errors.AsType[*host.Error](err)
	if !ok {
		return answer{Error: &problem{Message: err.Error()}}
	}
	out := problemAt(failed.Location, failed.Message, failed.Stack)
	out.Kind, out.Argument = failed.Kind.Error(), failed.Argument
	return answer{Error: &out, Usage: usageOf(failed.Usage)}
}

// usageOf returns nil for a call that did not reach the sandbox.
func usageOf(u host.Usage) *usage {
	if u.Time == 0 && u.Memory == 0 {
		return nil
	}
	return &usage{u.Time.Seconds(), u.TimeLimit.Seconds(), u.Memory, u.MemoryLimit, u.Log}
}

func send[T state | answer](w http.ResponseWriter, value T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // the browser has gone
}
