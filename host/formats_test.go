package host_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/internal/testenv"
)

func TestFilesAsPeopleWriteThem(t *testing.T) {
	var expected struct {
		Cases []struct {
			Why, Name, Description string
			Arguments              args
			Messages               [][2]string
			ErrorNames             string `json:"error_names"`
		}
	}
	if err := json.Unmarshal(testenv.Read(t, testenv.Path("testdata/formats.json")), &expected); err != nil {
		t.Fatal(err)
	}
	tenant := serving(t, nil)
	report, err := tenant.LoadDir(t.Context(), testenv.Path("testdata/formats"))
	if err != nil || report.Err() != nil {
		t.Fatal(err, report.Err())
	}
	named := map[string]bool{}
	for _, c := range expected.Cases {
		named[c.Name] = true
		t.Run(c.Why, func(t *testing.T) {
			if c.ErrorNames != "" {
				wantFailure(t, tenant, c.Name, c.Arguments, host.ErrInvalidArgument, c.ErrorNames)
				return
			}
			result, err := tenant.Render(t.Context(), host.Request{Name: c.Name, Arguments: c.Arguments})
			if err != nil {
				t.Fatal(err)
			}
			var messages [][2]string
			for _, m := range result.Messages {
				messages = append(messages, [2]string{string(m.Role), m.Content.Text})
			}
			if !slices.Equal(messages, c.Messages) {
				t.Errorf("got %q, want %q", messages, c.Messages)
			}
			if got := result.Prompt.Description.Description; c.Description != "" && got != c.Description {
				t.Errorf("description %q, want %q", got, c.Description)
			}
		})
	}
	if got, want := promptNames(report.Prompts), strings.Join(slices.Sorted(maps.Keys(named)), " "); got != want {
		t.Errorf("serving %s, want %s", got, want)
	}
}
