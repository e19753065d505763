// Command probe is a plugin that shows what a call can see and do.
package main

import (
	oldrand "math/rand"
	"math/rand/v2"
	"runtime"
	"strings"
	"time"

	"github.com/promptcell/promptcell/sdk"
)

var (
	calls int
	sink  []byte
)

func prompt(name string, render func(call *sdk.Call) sdk.Content) sdk.Prompt {
	return sdk.Prompt{
		Name: name, Arguments: []sdk.Argument{{Name: "text"}},
		Render: func(call *sdk.Call, result *sdk.Result) error {
			result.User(render(call))
			return nil
		},
	}
}

func collections() uint32 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.NumGC
}

func init() {
	sdk.Register(
		prompt("echo", func(call *sdk.Call) sdk.Content { return sdk.Textf("Review this:\n%s", call.String("text")) }),
		prompt("count", func(*sdk.Call) sdk.Content {
			calls++
			return sdk.Textf("%d", calls)
		}),
		prompt("random", func(call *sdk.Call) sdk.Content {
			first := rand.Uint64()
			for range 1000 {
				rand.Uint64()
			}
			return sdk.Textf("%d %d %d %d", first, rand.Uint64(), oldrand.Int63(), call.Rand().Uint64())
		}),
		prompt("time", func(call *sdk.Call) sdk.Content { return sdk.Text(call.Now().Format(time.RFC3339Nano)) }),
		prompt("lookup", func(call *sdk.Call) sdk.Content {
			answer, err := call.Lookup(call.Config["lookup"], call.String("text"))
			return sdk.Textf("%q %v", answer, err)
		}),
		prompt("panic", func(call *sdk.Call) sdk.Content { return sdk.Text(strings.Fields(call.String("text"))[3]) }),
		prompt("collections", func(call *sdk.Call) sdk.Content {
			sink = []byte(strings.ToUpper(call.String("text")))
			return sdk.Textf("%d", collections())
		}),
		prompt("garbage", func(*sdk.Call) sdk.Content {
			for range 4000 {
				sink = make([]byte, 64<<10)
			}
			return sdk.Text("done")
		}),
	)
}

func main() {}
