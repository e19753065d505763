// Command probe is a Go plugin whose prompts show what the sandbox lets a module do.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/promptcell/promptcell/sdk"
)

// version is set by the linker, to make builds that differ.
var version = "one"

var (
	calls    int
	previous string
	hoard    [][]byte
)

func init() {
	say("count", func(*sdk.Call) string { calls++; return fmt.Sprint(calls) })
	say("remember", func(call *sdk.Call) string {
		seen := previous
		previous = call.String("text")
		return "before: " + seen + "; now: " + previous
	})
	say("echo", func(call *sdk.Call) string { return call.String("text") })
	say("version", func(*sdk.Call) string { return version })
	say("config", func(call *sdk.Call) string { return call.Config[call.String("text")] })
	say("world", func(call *sdk.Call) string { return fmt.Sprint(call.Now().UnixNano(), " ", call.Rand().Uint64()) })
	say("spin", func(*sdk.Call) string {
		for {
			calls++
		}
	})
	say("recurse", func(*sdk.Call) string { return fmt.Sprint(descend(0)) })
	say("hog", func(*sdk.Call) string {
		for {
			hoard = append(hoard, make([]byte, 1<<20))
		}
	})
	say("flood", func(*sdk.Call) string { return strings.Repeat("x", 9<<20) })
	say("chatter", func(*sdk.Call) string {
		for range 10_000 {
			fmt.Fprintln(os.Stdout, "\x1b[2Jnoise")
		}
		return "done"
	})
	say("panic", func(call *sdk.Call) string { panic("cannot cope with " + call.String("text")) })
	say("not_text", func(*sdk.Call) string { return "\xff" })
	sdk.Register(sdk.Prompt{
		Name:      "ask",
		Arguments: []sdk.Argument{{Name: "lookup", Required: true}, {Name: "text"}},
		Render: func(call *sdk.Call, result *sdk.Result) error {
			answer, err := call.Lookup(call.String("lookup"), call.String("text"))
			result.User(sdk.Text(answer))
			return err
		},
		Complete: func(call *sdk.Call, _, typed string) ([]string, error) {
			answer, err := call.Lookup(call.String("lookup"), typed)
			return strings.Fields(answer), err
		},
	}, sdk.Prompt{
		Name:   "refuse",
		Render: func(*sdk.Call, *sdk.Result) error { return errors.New("not today\nor \x1b[31mtomorrow") },
	})
}

func say(name string, text func(*sdk.Call) string) {
	sdk.Register(sdk.Prompt{
		Name:      name,
		Arguments: []sdk.Argument{{Name: "text"}},
		Render: func(call *sdk.Call, result *sdk.Result) error {
			result.User(sdk.Text(text(call)))
			return nil
		},
	})
}

func descend(depth int) int {
	if depth < 0 {
		return 0
	}
	return descend(depth+1) + 1
}

func main() {}
