package main

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"

	"github.com/promptcell/promptcell/host"
)

func (p *platform) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", p.prompts.Handler(host.ServeOptions{Authenticate: p.identify}))
	mux.HandleFunc("POST /accounts/{name}", p.handleSignUp)
	mux.HandleFunc("DELETE /account", p.as("admin", func(_ http.ResponseWriter, _ *http.Request, tenant *host.Tenant, _ host.Caller) error {
		p.signOff(tenant.Name())
		return nil
	}))
	mux.HandleFunc("PUT /prompts", p.as("admin", upload))
	mux.HandleFunc("GET /preview/{prompt}", p.as("", preview))
	return http.NewCrossOriginProtection().Handler(mux)
}

func (p *platform) handleSignUp(w http.ResponseWriter, r *http.Request) {
	_, tokens, err := p.signUp(r.PathValue("name"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusConflict)
		return
	}
	_ = respond(w, tokens)
}

type action func(http.ResponseWriter, *http.Request, *host.Tenant, host.Caller) error

// as runs an action for a known user who holds the scope, if there is one.
func (p *platform) as(scope string, act action) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		caller, err := p.identify(r)
		tenant := p.prompts.Tenant(caller.Tenant)
		if err != nil || tenant == nil || (scope != "" && !slices.Contains(caller.Scopes, scope)) {
			http.Error(w, "not allowed", http.StatusForbidden)
			return
		}
		switch err := act(w, r, tenant, caller); {
		case errors.Is(err, host.ErrOverloaded):
			http.Error(w, err.Error(), http.StatusTooManyRequests)
		case err != nil:
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		}
	}
}

// upload replaces a tenant's prompts with the files of a form: templates or plugins.
func upload(w http.ResponseWriter, r *http.Request, tenant *host.Tenant, _ host.Caller) error {
	r.Body = http.MaxBytesReader(w, r.Body, 32<<20)
	form, err := r.MultipartReader()
	if err != nil {
		return err
	}
	files := map[string][]byte{}
	for part, err := form.NextPart(); !errors.Is(err, io.EOF); part, err = form.NextPart() {
		if err == nil {
			files[part.FileName()], err = io.ReadAll(part)
		}
		if err != nil {
			return err
		}
	}
	report, err := tenant.LoadFiles(r.Context(), files)
	if err := errors.Join(err, report.Err()); err != nil {
		return err
	}
	return respond(w, report.Prompts)
}

// preview renders a prompt with no MCP in between, from the query's parameters.
func preview(w http.ResponseWriter, r *http.Request, tenant *host.Tenant, caller host.Caller) error {
	arguments := map[string]string{}
	for name, values := range r.URL.Query() {
		arguments[name] = values[0]
	}
	result, err := tenant.Render(r.Context(), host.Request{Name: r.PathValue("prompt"), Arguments: arguments, Caller: caller})
	if err != nil {
		return err
	}
	return respond(w, result)
}

func respond[T any](w http.ResponseWriter, value T) error {
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(value)
}
