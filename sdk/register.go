package sdk

import (
	"strings"
	"sync"

	"github.com/promptcell/promptcell/sdk/guest"
	"github.com/promptcell/promptcell/sdk/wire"
)

// registered is global because a module's exports are.
var registered registry

// Register adds prompts to the module. Call it from an init function: main never runs.
// A mistake in a declaration makes the module fail to load, with a message that names it.
func Register(prompts ...Prompt) {
	registered.prompts = append(registered.prompts, prompts...)
	guest.Serve(&registered)
}

type registry struct {
	prompts []Prompt
	once    sync.Once
	plugin  *Plugin
	err     error
}

func (r *registry) build() {
	r.once.Do(func() { r.plugin, r.err = NewPlugin(r.prompts...) })
}

func (r *registry) Answer(export, input string, host guest.Host) wire.Reply {
	if r.build(); r.err != nil {
		return *guest.Fail(r.err, wire.Faulty)
	}
	guest.Reseed()
	return r.plugin.Answer(export, input, host)
}

// Warm renders a stand-in: what an author's function leaves behind must not reach the snapshot.
func (r *registry) Warm() {
	r.build()
	standIn, err := NewPlugin(Prompt{
		Name:      "warm",
		Arguments: []Argument{{Name: "text", Pattern: ".+"}, {Name: "count", Type: Integer, Default: "1"}},
		Render: func(call *Call, result *Result) error {
			result.User(Textf("%s %d", call.String("text"), call.Int("count")))
			result.Assistant(Text("reply"))
			return nil
		},
	})
	if err != nil {
		panic(err)
	}
	var input, output strings.Builder
	request := wire.Request{Name: "warm", Arguments: map[string]string{"text": "x"}}
	request.Encode(&input)
	reply := standIn.Answer(wire.ExportRender, input.String(), nil)
	guest.Write(&output, &reply)
}
