package host_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/internal/testenv"
	"github.com/promptcell/promptcell/sdk"
)

func TestDeclaredRulesHoldForExtismPlugins(t *testing.T) {
	tenant := addTenant(t, newHost(t, host.Options{}), "", host.TenantOptions{
		Prompts: map[string]host.PromptOptions{"greet": {Config: args{"greeting": "Olá"}}},
	}, files{"pdk.wasm": goPlugin(t, "pdk")})

	wantText(t, tenant, "greet", args{"who": "Zoë <&>", "tone": ""}, "Olá map[times:1 who:Zoë <&>]")
	for argument, arguments := range map[string]args{
		"who":   {"who": strings.Repeat("x", 21)},
		"times": {"who": "x", "times": "4"},
		"tone":  {"who": "x", "tone": "cold"},
		"tonne": {"who": "x", "tonne": "warm"},
	} {
		if failed := wantFailure(t, tenant, "greet", arguments, host.ErrInvalidArgument, argument); failed.Argument != argument {
			t.Errorf("blamed %q, want %q", failed.Argument, argument)
		}
	}
	wantFailure(t, tenant, "greet", args{"who": ""}, host.ErrInvalidArgument, "missing", "who")
	wantWords(t, wantFailure(t, tenant, "pdk_fail", nil, host.ErrTrap).Stack, "no way to render pdk_fail")
}

func TestExtismCompletion(t *testing.T) {
	tenant := serving(t, files{"pdk.wasm": goPlugin(t, "pdk")})
	declared, err := tenant.Complete(t.Context(), host.CompletionRequest{Name: "greet", Argument: "tone", Value: "FOR"})
	if err != nil || !slices.Equal(declared.Values, []string{"Formal", "informal"}) {
		t.Errorf("from enum: %v, %v", declared, err)
	}
	own, err := tenant.Complete(t.Context(), host.CompletionRequest{
		Name: "greet", Argument: "who", Value: "Z", Arguments: args{"tone": "warm", "who": "", "other": "x"},
	})
	if err != nil || len(own.Values) != 100 || own.Total != 150 || own.Values[0] != "who Z map[times:1 tone:warm] 0" {
		t.Errorf("from the plugin: %v, %v", own, err)
	}
}

func TestExtismResultsAreChecked(t *testing.T) {
	tenant := serving(t, files{"pdk.wasm": goPlugin(t, "pdk")})
	message := func(content string) string { return `{"messages":[{"role":"user","content":` + content + `}]}` }
	for words, output := range map[string]string{
		"not JSON":                            `{"messages":`,
		"after top-level value":               `{"messages":[]} {}`,
		`"messages" is repeated`:              `{"messages":[],"messages":[]}`,
		`unknown key "Messages"`:              `{"Messages":[]}`,
		"blob is not valid base64":            message(`{"type":"resource","resource":{"uri":"a:b","blob":"AA"}}`),
		"0.content cannot be this JSON array": message(`[]`),
		"surrogate":                           message(`{"type":"text","text":"\ud83d"}`),
		"neither":                             `{}`,
		"not an object":                       `[]`,
		`did you mean "messages"`:             `{"mesages":[]}`,
		"role":                                `{"messages":[{"role":"system","content":{"type":"text","text":""}}]}`,
		"content type":                        message(`{"type":"video"}`),
		`no "text"`:                           message(`{"type":"text"}`),
		"JSON number":                         message(`{"type":"text","text":1}`),
		"base64":                              message(`{"type":"image","data":"!","mimeType":"image/png"}`),
		"image/":                              message(`{"type":"image","data":"AA==","mimeType":"text/html"}`),
		"MIME type must":                      message(`{"type":"audio","data":"AA==","mimeType":"audio/a b"}`),
		"absolute":                            message(`{"type":"resource_link","uri":"notes.txt","name":"n"}`),
		`either "text" or "blob"`:             message(`{"type":"resource","resource":{"uri":"a:b"}}`),
		"https: or data:":                     message(`{"type":"resource_link","uri":"a:b","name":"n","icons":[{"src":"javascript:x"}]}`),
		"priority":                            message(`{"type":"text","text":"","annotations":{"priority":2}}`),
		`"promptcell/digest" has`:             message(`{"type":"text","text":"","_meta":{"promptcell/digest":"x"}}`),
		`protocol/x" has a reserv`:            message(`{"type":"text","text":"","_meta":{"io.modelcontextprotocol/x":1}}`),
	} {
		wantFailure(t, tenant, "raw", args{"json": output}, host.ErrInvalidResult, words)
	}
	refused := wantFailure(t, tenant, "raw", args{"json": `{"error":{"argument":"json","message":"too odd"}}`}, host.ErrInvalidArgument)
	if refused.Error() != `prompt "raw": argument "json": too odd` {
		t.Errorf("got %s", refused.Error())
	}

	result, err := tenant.Render(t.Context(), host.Request{Name: "raw", Arguments: args{
		"json": message(`{"type":"resource","resource":{"uri":"file:///a.bin","blob":"AA\r\nE="},"annotations":{"audience":["user"]},
			"_meta":{"ids":[9007199254740993]}}`),
	}})
	want := sdk.BinaryResource("file:///a.bin", "", []byte{0, 1})
	want.Annotations = &sdk.Annotations{Audience: []sdk.Role{sdk.User}}
	want.Meta = sdk.Meta{"ids": []any{json.Number("9007199254740993")}}
	if err != nil || !reflect.DeepEqual(result.Messages[0].Content, want) {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestPluginInC(t *testing.T) {
	testenv.Program(t, "wasm-ld")
	if _, err := os.Stat("/usr/include/wasm32-wasi"); err != nil {
		testenv.Missing(t, "wasi-libc")
	}
	out := filepath.Join(t.TempDir(), "c.wasm")
	testenv.Run(t, exec.Command(testenv.Program(t, "clang"), "--target=wasm32-wasi", "-O2", "-mexec-model=reactor",
		"-o", out, testenv.Path("testdata/plugins/c/plugin.c")))
	tenant := serving(t, files{"c.wasm": string(testenv.Read(t, out))})
	for range 3 {
		wantText(t, tenant, "measure", args{"word": "abc"}, "call 1, 45 bytes")
	}
	wantFailure(t, tenant, "measure", args{"word": "abc1"}, host.ErrInvalidArgument, "word")
}

func TestAssemblyScriptExample(t *testing.T) {
	if os.Getenv("CI") != "true" {
		t.Skip("skipped: it downloads npm packages, so it runs with CI=true only")
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(testenv.Path("examples/plugins/commit-message"))); err != nil {
		t.Fatal(err)
	}
	for _, arguments := range [][]string{{"install", "--no-audit", "--no-fund"}, {"run", "build"}} {
		npm := exec.Command(testenv.Program(t, "npm"), arguments...)
		npm.Dir = dir
		testenv.Run(t, npm)
	}
	tenant := addTenant(t, newHost(t, host.Options{}), "", host.TenantOptions{
		Prompts: map[string]host.PromptOptions{"commit_message": {Config: args{"subject_width": "50"}}},
	}, files{"as.wasm": string(testenv.Read(t, filepath.Join(dir, "commit-message.wasm")))})

	diff := "diff --git a/thé.md b/thé.md\n--- a/thé.md\n+++ b/thé.md\n@@ -1 +1,2 @@\n-old\n+```\t\"new\" \\ 😀 \f\x1b\u2028\n+more\n"
	wantWords(t, text(t, tenant, "commit_message", args{"diff": diff}), "within 50", "imperative", "thé.md: +2 −1", "``````diff\n"+diff+"``````")
	wantFailure(t, tenant, "commit_message", args{"diff": "hello"}, host.ErrInvalidArgument, "diff", "git diff")
	wantFailure(t, tenant, "commit_message", args{"diff": diff, "style": "loud"}, host.ErrInvalidArgument, "style")
}

func TestRefusalsSayHowToBuild(t *testing.T) {
	wat := func(text string) string { return string(testenv.Wat(t, text)) }
	const memory, describe = `(memory (export "memory") 1)`, `(func (export "describe") (result i32) (i32.const 0))`
	const render = `(func (export "render") (result i32) (i32.const 0))`
	tenant := serving(t, nil)
	for words, wasm := range map[string]string{
		`no "render" export; build it`: wat(`(module ` + memory + describe + `)`),
		"abort":                        wat(`(module (import "env" "abort" (func)) ` + memory + describe + render + `)`),
		"-buildmode=c-shared":          wat(`(module ` + memory + `(func (export "_start")))`),
		"core module":                  "\x00asm\x0d\x00\x01\x00",
		"there is no output":           wat(`(module ` + memory + describe + render + `)`),
	} {
		report := load(t, tenant, files{"bad.wasm": wasm})
		wantWords(t, problemText(report), "bad.wasm: error", words)
	}
}
