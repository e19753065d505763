// Package profile fits prompts to MCP clients that handle only part of the protocol.
//
// Gemini CLI uses only the first message, which must be text, and gives the text typed
// after a command only to required arguments. Zed hides prompts with more than one
// argument, refuses assistant messages and drops content that is not text.
package profile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/sdk/wire"
)

// Profile names the client to adapt to.
type Profile int

// The profiles.
const (
	Any Profile = iota // changes nothing
	GeminiCLI
	Zed
)

func (p Profile) String() string {
	switch p {
	case GeminiCLI:
		return "gemini-cli"
	case Zed:
		return "zed"
	}
	return ""
}

// MarshalText returns "gemini-cli", "zed" or nothing.
func (p Profile) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText reads what MarshalText returns.
func (p *Profile) UnmarshalText(text []byte) error {
	for known := range Zed + 1 {
		if strings.EqualFold(known.String(), string(text)) {
			*p = known
			return nil
		}
	}
	return fmt.Errorf("unknown client %s: use %s or %s", wire.Quote(string(text)), GeminiCLI, Zed)
}

// Entry returns a prompt as the client should see it in a list.
func (p Profile) Entry(prompt *model.Prompt) *model.Prompt {
	switch {
	case p == GeminiCLI && dropsTypedText(prompt):
		// Gemini CLI sends an empty value when nothing is typed, and that is an absent one.
		entry := *prompt
		entry.Arguments = slices.Clone(prompt.Arguments)
		entry.Arguments[0].Required, entry.Arguments[0].Default = true, ""
		return &entry
	case p.Packs(prompt):
		entry := *prompt
		entry.Arguments = []wire.Argument{packedArgument(prompt)}
		return &entry
	}
	return prompt
}

func isRequired(a wire.Argument) bool { return a.Required && a.Default == "" }

func dropsTypedText(prompt *model.Prompt) bool {
	return len(prompt.Arguments) > 0 && !slices.ContainsFunc(prompt.Arguments, isRequired)
}

// Result returns a result with all its text in one user message. Binary content has a
// stand-in there, and follows as it was.
func (p Profile) Result(result *model.Result) *model.Result {
	if p == Any || len(result.Messages) == 0 || (len(result.Messages) == 1 && isUserText(result.Messages[0])) {
		return result
	}
	merged := *result
	merged.Messages = []wire.Message{{Role: wire.User, Content: wire.Content{Type: wire.Text, Text: transcript(result.Messages)}}}
	for _, m := range result.Messages {
		if isBinary(m) {
			merged.Messages = append(merged.Messages, wire.Message{Role: wire.User, Content: m.Content})
		}
	}
	return &merged
}

func isUserText(m wire.Message) bool { return m.Role == wire.User && m.Content.Type == wire.Text }

func isBinary(m wire.Message) bool { return m.Content.Data != nil }

func transcript(messages []wire.Message) string {
	isDialogue := slices.ContainsFunc(messages, func(m wire.Message) bool { return m.Role != wire.User })
	var text strings.Builder
	for i := range messages {
		m := &messages[i]
		if i > 0 {
			text.WriteString("\n\n")
		}
		if isDialogue && (i == 0 || m.Role != messages[i-1].Role) {
			fmt.Fprintf(&text, "[%s]\n", m.Role)
		}
		text.WriteString(asText(&m.Content))
	}
	return text.String()
}

func asText(c *wire.Content) string {
	switch {
	case c.Type == wire.Text:
		return c.Text
	case c.Type != wire.Resource:
		return model.StandIn(c)
	case c.Data != nil:
		return c.URI + ":\n" + model.StandIn(c)
	}
	return c.URI + ":\n" + c.Text
}

// Warnings says where a known client would hide a prompt or cut it short.
// The sample is a result of the prompt, or nil.
func Warnings(prompt *model.Prompt, sample *model.Result) (warnings []model.Problem) {
	warn := func(applies bool, text string) {
		if applies {
			warnings = append(warnings, model.Problem{
				Location: model.Location{File: prompt.Path}, Warning: true,
				Message: "prompt " + wire.Quote(prompt.Name) + ": " + text,
			})
		}
	}
	warn(Zed.Packs(prompt), "Zed hides prompts with more than one argument; serve it with --for zed")
	// The other dialects all take an optional input: a warning for each file would drown the rest.
	declared := prompt.Dialect == wire.DialectTemplate || prompt.Dialect == wire.DialectPlugin
	warn(declared && dropsTypedText(prompt), "Gemini CLI drops typed text when no argument is required; serve it with --for gemini-cli")
	if sample == nil || len(sample.Messages) == 0 {
		return warnings
	}
	warn(len(sample.Messages) > 1 || sample.Messages[0].Content.Type != wire.Text,
		"Gemini CLI uses only the first message, and only if it is text; serve it with --for gemini-cli")
	warn(slices.ContainsFunc(sample.Messages, func(m wire.Message) bool { return !isUserText(m) }),
		"Zed refuses assistant messages and drops what is not text; serve it with --for zed")
	return warnings
}
