// Command native is the benchmark's prompt as a plugin on promptcell's SDK.
package main

import (
	"github.com/promptcell/promptcell/examples/benchmark/review"
	"github.com/promptcell/promptcell/sdk"
)

// edition is what the reload run changes to make a new version of this plugin.
var edition = "edition-0000"

func init() {
	sdk.Register(sdk.Prompt{
		Name:        review.Name,
		Description: "Review code",
		Version:     edition,
		Arguments: []sdk.Argument{
			{Name: "code", Required: true},
			{Name: "language", Required: true, Suggestions: []string{"Go", "JavaScript", "Python", "Rust", "TypeScript"}},
			{Name: "focus"},
		},
		Render: func(call *sdk.Call, result *sdk.Result) error {
			result.User(sdk.Text(review.Text(call.Arguments)))
			return nil
		},
	})
}

func main() {}
