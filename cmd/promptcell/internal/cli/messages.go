package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/promptcell/promptcell/sdk"
	"github.com/promptcell/promptcell/sdk/wire"
)

// PrintJSON writes a value as one JSON document, indented on a terminal.
func (a *App) PrintJSON(value any) error {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if a.Out.IsTerminal() {
		encoder.SetIndent("", "  ")
	}
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := a.Out.Write(out.Bytes())
	return err
}

// PrintMessages writes messages for a person. One message of the user's text stands alone, so
// that it can be piped; otherwise each is under its role.
func PrintMessages(w io.Writer, messages []sdk.Message) error {
	var out bytes.Buffer
	for i, message := range messages {
		if i > 0 {
			out.WriteByte('\n')
		}
		label, body := describeContent(&message.Content), message.Content.Text
		if len(messages) > 1 || message.Role != sdk.User || label != "" {
			fmt.Fprintf(&out, "[%s]%s\n", message.Role, label)
		}
		if out.WriteString(body); body != "" && !strings.HasSuffix(body, "\n") {
			out.WriteByte('\n')
		}
	}
	_, err := w.Write(out.Bytes())
	return err
}

func describeContent(c *sdk.Content) string {
	if c.Type == wire.Text {
		return ""
	}
	var facts []string
	for _, fact := range []string{c.Name, c.URI, c.MIMEType} {
		if fact != "" {
			facts = append(facts, fact)
		}
	}
	if c.Data != nil {
		facts = append(facts, Count(len(c.Data), "byte"))
	}
	return fmt.Sprintf(" %s (%s)", strings.ReplaceAll(string(c.Type), "_", " "), strings.Join(facts, ", "))
}
