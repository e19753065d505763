package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/promptcell/promptcell/internal/testenv"
)

// replaceIn is the script command "replace FILE PATTERN TEXT".
func replaceIn(ts *testscript.TestScript, _ bool, args []string) {
	old := ts.ReadFile(args[0])
	now := regexp.MustCompile(args[1]).ReplaceAllLiteralString(old, args[2])
	if now == old {
		ts.Fatalf("%s has no %s", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(now), 0o644))
}

// capture is the script command "capture VARIABLE FILE PATTERN", which takes the first group.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	found := regexp.MustCompile(args[2]).FindStringSubmatch(ts.ReadFile(args[1]))
	if found == nil {
		ts.Fatalf("%s has no %s", args[1], args[2])
	}
	ts.Setenv(args[0], found[1])
}

// flood serves p with a log, and sends it the calls that params gives until that returns "".
// Each answer's ID is the number of its call.
func (w scratch) flood(params func(n int) string) (*exec.Cmd, *bufio.Scanner) {
	w.write("patient.toml", "[limits]\ntime = \"1m\"\n")
	server := w.command("serve p --audit audit.jsonl --config patient.toml")
	in, err := server.StdinPipe()
	if err != nil {
		w.t.Fatal(err)
	}
	out, err := server.StdoutPipe()
	if err != nil {
		w.t.Fatal(err)
	}
	w.start(server)
	go func() {
		defer in.Close()
		_, err := io.WriteString(in, `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18",`+
			`"capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`+"\n")
		for n := 1; err == nil && params(n) != ""; n++ {
			_, err = fmt.Fprintf(in, `{"jsonrpc":"2.0","id":%d,"method":"prompts/get","params":%s}`+"\n", n, params(n))
		}
	}()
	answers := bufio.NewScanner(out)
	answers.Scan()
	return server, answers
}

func TestEveryAnsweredCallHasItsRecordAfterAKill(t *testing.T) {
	w := newScratch(t, map[string]string{"p/echo.md": "$ARGUMENTS"})
	padding := strings.Repeat("x", 4<<10)
	var answered sync.Map
	for round := range 3 {
		var servers sync.WaitGroup
		for s := range 2 {
			mark := func(n int) string { return fmt.Sprintf("call-%d-%d-%d.", round, s, n) }
			server, answers := w.flood(func(n int) string { return `{"name":"echo","arguments":{"input":"` + mark(n) + padding + `"}}` })
			servers.Go(func() {
				for read := 1; answers.Scan(); read++ {
					var answer struct{ ID int }
					if json.Unmarshal(answers.Bytes(), &answer) == nil {
						answered.Store(mark(answer.ID), true)
					}
					if read == 300+137*s+53*round {
						_ = server.Process.Kill()
					}
				}
			})
		}
		servers.Wait()
		testenv.Run(t, w.command("audit verify audit.jsonl"))
	}

	recorded, count := map[string]bool{}, 0
	for line := range strings.Lines(string(testenv.Read(t, filepath.Join(w.dir, "audit.jsonl")))) {
		var record struct{ Arguments struct{ Input string } }
		if json.Unmarshal([]byte(line), &record) == nil {
			recorded[strings.TrimSuffix(record.Arguments.Input, padding)] = true
		}
	}
	for mark := range answered.Range {
		if count++; !recorded[mark.(string)] {
			t.Errorf("%s was answered and has no record", mark)
		}
	}
	if count < 6*300 {
		t.Errorf("only %d calls were answered", count)
	}
}

func TestTenThousandMixedCallsReplayInANewProcess(t *testing.T) {
	const argument = "[[arguments]]\nname = \"text\"\n"
	w := newScratch(t, map[string]string{
		"p/plain.md":    "Say $ARGUMENTS",
		"p/gemini.toml": `prompt = "Say {{args}}"`,
		"p/_voice.j2":   "Kindly",
		"p/dot.png":     "\x89PNG\r\n\x1a\n\x00",
		"p/timed.j2":    "+++\n" + argument + "+++\n{% include \"_voice.j2\" %} {{ now() }}{{ role(\"assistant\") }}{{ fence(text) }}",
		"p/media.j2":    "+++\nfiles = [\"*.png\"]\n" + argument + "+++\n{{ image(\"dot.png\") }}{{ resource(\"file:///a\", text=text) }}",
		"p/login.j2":    "+++\n" + argument + "sensitive = true\n+++\n{{ text }} {{ now() }}",
		"p/probe.wasm":  string(testenv.GoPlugin(t, "testdata/plugins/probe")),
		"p/dice.wasm":   string(testenv.Wat(t, string(testenv.Read(t, testenv.Path("host/testdata/stored/dice.wat"))))),
	})
	kinds := []string{
		`"plain","arguments":{"input":"#"}`, `"gemini","arguments":{"input":"é \"#\"\n"}`, `"timed","arguments":{"text":"#"}`,
		`"media","arguments":{"text":"#"}`, `"login","arguments":{"text":"hunter2"}`, `"world"`, `"remember","arguments":{"text":"#"}`,
		`"dice","arguments":{"text":"#"}`, `"dice"`, `"refuse"`,
	}
	const calls, firstFailing = 10_000, 8
	server, answers := w.flood(func(n int) string {
		if n > calls {
			return ""
		}
		return `{"name":` + strings.ReplaceAll(kinds[n%len(kinds)], "#", fmt.Sprint(n)) + "}"
	})
	for answers.Scan() {
		var answer struct {
			ID    int
			Error *struct{}
		}
		if err := json.Unmarshal(answers.Bytes(), &answer); err != nil || (answer.Error != nil) != (answer.ID%len(kinds) >= firstFailing) {
			t.Fatalf("%v: %s\n%s", err, answers.Text(), server.Stderr)
		}
	}
	if err := server.Wait(); err != nil {
		t.Fatal(err)
	}
	if err := os.RemoveAll(filepath.Join(w.dir, "p")); err != nil {
		t.Fatal(err)
	}
	if got := testenv.Run(t, w.command("audit replay audit.jsonl --value text=hunter2")); got != "10000 calls: 10000 identical\n" {
		t.Errorf("%.2000s", got)
	}
}
