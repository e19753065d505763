package main

import (
	"bytes"
	"encoding/json"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/internal/testenv"
)

func TestMain(m *testing.M) {
	host.Init()
	os.Exit(m.Run())
}

func TestPlatform(t *testing.T) {
	p, err := newPlatform(t.Context(), testenv.CacheDir(t))
	if err != nil {
		t.Fatal(err)
	}
	defer p.prompts.Close()
	server := httptest.NewServer(p.routes())
	defer server.Close()
	tokens := map[string]string{}
	for token, caller := range p.users {
		tokens[caller.Tenant+" "+caller.User] = token
	}
	contentType := "application/json"
	expect := func(user, route, body, want string) []byte {
		t.Helper()
		method, path, _ := strings.Cut(route, " ")
		request, _ := http.NewRequest(method, server.URL+path, strings.NewReader(body))
		request.Header.Set("Authorization", "Bearer "+tokens[user])
		request.Header.Set("Content-Type", contentType)
		request.Header.Set("Accept", "application/json, text/event-stream")
		response, err := server.Client().Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		answer, _ := io.ReadAll(response.Body)
		if !strings.Contains(response.Status+string(answer), want) {
			t.Errorf("%s as %s: %s %s, want %q", route, user, response.Status, answer, want)
		}
		return answer
	}

	expect("acme member", "GET /preview/status?project=anvil", "", "other projects: rocket-skates.")
	expect("globex member", "GET /preview/status?project=hammock", "", "three lines on hammock")
	expect("acme member", "GET /preview/budget", "", "unknown prompt")
	expect("acme admin", "GET /preview/budget", "", "five questions")
	const complete = `{"jsonrpc":"2.0","id":1,"method":"completion/complete",` +
		`"params":{"ref":{"type":"ref/prompt","name":"status"},"argument":{"name":"project","value":""}}}`
	expect("globex member", "POST /mcp", complete, `"values":["hammock"]`)
	expect("nobody", "POST /mcp", complete, "401")

	var fresh map[string]string
	if err := json.Unmarshal(expect("", "POST /accounts/initech", "", "admin"), &fresh); err != nil {
		t.Fatal(err)
	}
	tokens["initech admin"] = fresh["admin"]
	var form bytes.Buffer
	writer := multipart.NewWriter(&form)
	file, _ := writer.CreateFormFile("file", "probe.wasm")
	_, _ = file.Write(testenv.GoPlugin(t, "testdata/plugins/probe"))
	_ = writer.Close()
	contentType = writer.FormDataContentType()
	expect("acme member", "PUT /prompts", "", "403")
	expect("initech admin", "PUT /prompts", form.String(), `"name":"echo"`)
	expect("initech admin", "GET /preview/echo?text=hello", "", `"text":"hello"`)
	expect("initech admin", "DELETE /account", "", "200")
	expect("initech admin", "GET /preview/echo?text=hello", "", "403")
}
