package sdk_test

import (
	"fmt"

	"github.com/promptcell/promptcell/sdk"
	"github.com/promptcell/promptcell/sdk/sdktest"
)

func Example() {
	explain := sdk.Prompt{
		Name:        "explain",
		Description: "Explain a topic briefly",
		Arguments: []sdk.Argument{
			{Name: "topic", Required: true, MaxLength: 200},
			{Name: "sentences", Type: sdk.Integer, Min: new(1.0), Default: "3"},
		},
		Render: func(call *sdk.Call, result *sdk.Result) error {
			result.User(sdk.Textf("Explain %s in %d sentences.", call.String("topic"), call.Int("sentences")))
			return nil
		},
		Complete: func(_ *sdk.Call, _, typed string) ([]string, error) {
			return sdk.Match(typed, []string{"tides", "time zones", "eclipses"}), nil
		},
	}
	sdk.Register(explain) // in a plugin, from func init

	result, _ := sdktest.Render(explain, sdktest.Arguments{"topic": "tides"})
	fmt.Println(result.Messages[0].Content.Text)
	fmt.Println(sdktest.Complete(explain, "topic", "TI", nil))
	_, err := sdktest.Render(explain, sdktest.Arguments{"topic": "tides", "sentences": "0"})
	fmt.Println(err)
	// Output:
	// Explain tides in 3 sentences.
	// [tides time zones] <nil>
	// argument "sentences" must be at least 1, not "0"
}
