package endpoint

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/promptcell/promptcell/host/internal/endpoint/mcptest"
	"github.com/promptcell/promptcell/host/internal/endpoint/message"
	"github.com/promptcell/promptcell/host/internal/endpoint/profile"
	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/internal/testenv"
)

// everywhere runs a test for each version on each transport. Its ask sends a line and returns the reply.
func everywhere(t *testing.T, versions []string, test func(t *testing.T, version string, catalog *fixture, ask func(string) string)) {
	for _, version := range versions {
		t.Run(version+"/stdio", func(t *testing.T) {
			catalog := newFixture("a")
			c := dialStdio(t, catalog, version)
			test(t, version, catalog, func(line string) string {
				reply := c.ask(line)
				for reply == listChanged {
					reply = c.next()
				}
				return reply
			})
		})
		t.Run(version+"/http", func(t *testing.T) {
			catalog := newFixture("a")
			test(t, version, catalog, dialHTTP(t, newHandler(t, HTTPOptions{}, catalog), version, "").ask)
		})
	}
}

// TestTranscripts compares replies with testdata/VERSION.txt, where ">" marks a request and "<" its reply.
func TestTranscripts(t *testing.T) {
	everywhere(t, versions, func(t *testing.T, version string, _ *fixture, ask func(string) string) {
		for exchange := range strings.SplitSeq(string(testenv.Read(t, "testdata/"+version+".txt")), "\n\n") {
			sent, want, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(exchange), "> "), "\n< ")
			equal(t, ask(sent), want)
		}
	})
}

func TestTheCatalogLearnsWhoAsks(t *testing.T) {
	everywhere(t, versions, func(t *testing.T, version string, catalog *fixture, ask func(string) string) {
		const hints = `"_meta":{"promptcell/model_route":"big","promptcell/in_context":false`
		line := strings.Replace(get(version, 1, "echo"), `"_meta":{`, hints+",", 1)
		if !isSessionless(version) {
			line = request(version, 1, "prompts/get", `"name":"echo",`+hints+"}")
		}
		contains(t, ask(line), `"result"`)
		got := catalog.lastRequest()
		equal(t, got.Client, model.Client{Name: "tester", Version: "7", Protocol: version})
		equal(t, got.Caller.ModelRoute, "big")
		equal(t, *got.Caller.InContext, false)

		contains(t, ask(request(version, 2, "prompts/get", `"name":"echo","arguments":{"text":"hi","tone":3}`)), `"argument":"tone"`)
		equal(t, fmt.Sprint(catalog.rejected[0].Name, catalog.rejected[0].Arguments), "echomap[text:hi]")
	})
}

func TestEveryRefusedGetIsRecordedOnce(t *testing.T) {
	everywhere(t, eras, func(t *testing.T, version string, catalog *fixture, ask func(string) string) {
		with := func(old, text string) string { return strings.Replace(get(version, 1, "echo"), old, text, 1) }
		for line, want := range map[string]string{
			with("hi", strings.Repeat("a", message.MaxSize(testInputLimit))): "echo input_limit",
			with("hi", "caf\xe9"):                  "echo invalid_request",
			with(`"hi"`, "hi"):                     "echo invalid_request",
			with(`"hi"`, strings.Repeat("[", 200)): "echo invalid_request",
			with(`"2.0"`, `"1.0"`):                 "echo invalid_request",
			with(`"hi"`, "5"):                      "echo invalid_argument",
			get("2099-01-01", 1, "echo"):           "echo invalid_request",
			get(version, 1, "busy"):                "", // which Render records
			request(version, 1, "nothing", ""):     "",
		} {
			contains(t, ask(line), `"error"`)
			if got := catalog.refusals(); got != want {
				t.Errorf("%.300q: recorded %q, want %q", line, got, want)
			}
		}
	})
}

func TestAPackedValueIsNotRecordedUnread(t *testing.T) {
	catalog := newFixture("a")
	line := request(oldest, 1, "prompts/get", `"name":"echo","arguments":{"text":"tone=secret hi"}`)
	equal(t, ServeStdio(t.Context(), catalog, model.Caller{}, strings.NewReader(line), io.Discard, Options{Profile: profile.Zed}), nil)
	equal(t, catalog.refusals(), "echo invalid_request")
	equal(t, len(catalog.rejected[0].Arguments), 0)
}

func TestAKeptPageServesOnlyItsOwnPromptsAndVersion(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a collection would drop the pages
	s := newServer(Options{})
	a, b, edited := prompt("a", "1"), prompt("b", "1"), prompt("b", "2")
	for _, prompts := range [][]*model.Prompt{{a, b}, {a, b}, {a, edited}, {a}, {a, b}, nil} {
		for _, version := range versions {
			for _, cursor := range []string{"", "next"} {
				encoding := model.Encoding{Protocol: model.Protocol(version)}
				reply := must(s.appendPage([]byte("head"), encoding, prompts, cursor))
				equal(t, string(reply), "head"+string(must(encoding.AppendList(nil, prompts, cursor))))
				clear(reply)
			}
		}
	}
	key := pageKey{a, oldest, ""}
	equal(t, len(s.pages.get(key).prompts), 2)
	runtime.GC()
	equal(t, len(s.pages.get(key).prompts), 0)
}

func TestTheHostsFailuresStayOnTheHost(t *testing.T) {
	everywhere(t, eras, func(t *testing.T, version string, _ *fixture, ask func(string) string) {
		for _, name := range []string{"panic", "stray", "slow"} {
			reply := ask(get(version, 1, name))
			contains(t, reply, `"code":-32603`)
			equal(t, strings.Contains(reply, "secret"), false)
		}
		contains(t, ask(get(version, 1, "echo")), "a: hi")
	})
}

func TestAValueAtTheLimitFitsHoweverItIsEscaped(t *testing.T) {
	everywhere(t, eras, func(t *testing.T, version string, _ *fixture, ask func(string) string) {
		value := strings.Repeat(`\u0001`, testInputLimit)
		contains(t, ask(request(version, 1, "prompts/get", `"name":"echo","arguments":{"text":"`+value+`"}`)), `"a: `+value+`"`)
	})
}

func TestEachRequestsMetaIsChecked(t *testing.T) {
	everywhere(t, []string{newest}, func(t *testing.T, version string, _ *fixture, ask func(string) string) {
		good := get(version, 1, "echo")
		for range 2 {
			contains(t, ask(good), `"result"`)
			contains(t, ask(strings.Replace(good, `clientCapabilities":{}`, `clientCapabilities":5`, 1)), `-32602`, "clientCapabilities")
		}
	})
}

func TestBatches(t *testing.T) {
	everywhere(t, versions[:4], func(t *testing.T, version string, _ *fixture, ask func(string) string) {
		reply := ask("[" + strings.Join([]string{get(version, 1, "echo"), initialized, "7", initialize(version), request(version, 2, "ping", "")}, ",") + "]")
		if !hasBatches(version) {
			contains(t, reply, `{"jsonrpc":"2.0","id":null,"error":{"code":-32600`, "no batches")
			return
		}
		var replies []struct {
			ID    *int
			Error struct{ Code int }
		}
		equal(t, json.Unmarshal([]byte(reply), &replies), nil)
		equal(t, string(must(json.Marshal(replies))), `[{"ID":1,"Error":{"Code":0}},{"ID":null,"Error":{"Code":-32600}},{"ID":0,"Error":{"Code":-32600}},{"ID":2,"Error":{"Code":0}}]`)
	})
}

type page struct {
	Prompts    []struct{ Name string }
	NextCursor string
}

func listPage(t *testing.T, ask func(string) string, version, cursor string) page {
	var reply struct{ Result page }
	equal(t, json.Unmarshal([]byte(ask(request(version, 1, "prompts/list", `"cursor":"`+cursor+`"`))), &reply), nil)
	return reply.Result
}

func TestACursorOutlivesItsPrompt(t *testing.T) {
	everywhere(t, eras, func(t *testing.T, version string, catalog *fixture, ask func(string) string) {
		catalog.set(manyPrompts(2 * pageSize)...)
		first := listPage(t, ask, version, "")
		equal(t, len(first.Prompts), pageSize)
		for _, gone := range []int{0, pageSize} {
			catalog.set(manyPrompts(2 * pageSize)[gone:]...)
			second := listPage(t, ask, version, first.NextCursor)
			equal(t, fmt.Sprintf("%s %d %q", second.Prompts[0].Name, len(second.Prompts), second.NextCursor), `p01000 1000 ""`)
		}
	})
}

// roundRobin spreads requests over replicas that share nothing but their catalog.
func roundRobin(t *testing.T, catalog *fixture, options Options) http.Handler {
	var replicas [3]*Handler
	for i := range replicas {
		replicas[i] = newHandler(t, HTTPOptions{Options: options}, catalog)
	}
	var turn atomic.Int64
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { replicas[turn.Add(1)%3].ServeHTTP(w, r) })
}

func transports(t *testing.T, options Options) map[string]func(*fixture) mcp.Transport {
	return map[string]func(*fixture) mcp.Transport{
		"stdio": func(catalog *fixture) mcp.Transport {
			inRead, inWrite := io.Pipe()
			outRead, outWrite := io.Pipe()
			go func() { _ = ServeStdio(t.Context(), catalog, model.Caller{}, inRead, outWrite, options) }()
			return &mcp.IOTransport{Reader: outRead, Writer: inWrite}
		},
		"http": func(catalog *fixture) mcp.Transport {
			server := httptest.NewServer(roundRobin(t, catalog, options))
			t.Cleanup(server.Close)
			return &mcp.StreamableClientTransport{Endpoint: server.URL + Path}
		},
	}
}

func TestOfficialClient(t *testing.T) {
	for name, transport := range transports(t, Options{}) {
		for _, version := range versions {
			t.Run(version+"/"+name, func(t *testing.T) {
				catalog := newFixture("a")
				session := mcptest.Connect(t, transport(catalog), version)
				result := must(session.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "écho", Arguments: map[string]string{"text": "<\"é\"\n>"}}))
				equal(t, result.Messages[0].Content.(*mcp.TextContent).Text, "a: <\"é\"\n>")
				if _, err := session.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "absent"}); err == nil {
					t.Error("an unknown prompt rendered")
				}
				completion := must(session.Complete(t.Context(), &mcp.CompleteParams{
					Ref: &mcp.CompleteReference{Type: "ref/prompt", Name: "echo"}, Argument: mcp.CompleteParamsArgument{Name: "text", Value: "h"},
					Context: &mcp.CompleteContext{Arguments: map[string]string{"tone": "dry"}},
				}))
				equal(t, fmt.Sprint(completion.Completion), "{true 2 [a/echo/text/h/dry]}")

				catalog.set(manyPrompts(2500)...)
				mcptest.Await(t, session.Changes)
				listed := 0
				for p, err := range session.Prompts(t.Context(), nil) {
					equal(t, must(p, err).Name, fmt.Sprintf("p%05d", listed))
					listed++
				}
				equal(t, listed, 2500)
			})
		}
	}
}

func TestProfiles(t *testing.T) {
	for _, transport := range transports(t, Options{Profile: profile.Zed}) {
		catalog := newFixture("a")
		catalog.set(prompt("media", "1"), &model.Prompt{Name: "plain"})
		session := mcptest.Connect(t, transport(catalog), lastWithSessions)
		equal(t, len(must(session.ListPrompts(t.Context(), nil)).Prompts[0].Arguments), 1)
		result := must(session.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "media", Arguments: map[string]string{"text": "tone=dry hi there"}}))
		contains(t, result.Messages[0].Content.(*mcp.TextContent).Text, "a: hi there", "[assistant]", "file:///notes")
		equal(t, catalog.lastRequest().Arguments["tone"], "dry")
		completion := must(session.Complete(t.Context(), &mcp.CompleteParams{
			Ref: &mcp.CompleteReference{Type: "ref/prompt", Name: "media"}, Argument: mcp.CompleteParamsArgument{Name: "text", Value: "tone=d"},
		}))
		equal(t, completion.Completion.Values[0], "tone=a/media/tone/d/")
	}
}
