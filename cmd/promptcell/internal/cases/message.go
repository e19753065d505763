package cases

import (
	"crypto/sha256"
	"fmt"

	"github.com/promptcell/promptcell/sdk"
)

// A message is what a case can say of one, by field. Bytes are stood for by their hash.
type message [fieldCount]string

const (
	roleField = iota
	typeField
	uriField
	nameField
	mimeTypeField
	hashField
	textField
	fieldCount
)

func messageKeys() [fieldCount]string {
	return [...]string{"role", "type", "uri", "name", "mime_type", "sha256", "text"}
}

func summarise(messages []sdk.Message) []message {
	summaries := make([]message, len(messages))
	for i := range messages {
		c := &messages[i].Content
		summaries[i] = message{
			roleField: string(messages[i].Role), typeField: string(c.Type), uriField: c.URI,
			nameField: c.Name, mimeTypeField: c.MIMEType, textField: c.Text,
		}
		if c.Data != nil {
			summaries[i][hashField] = fmt.Sprintf("%x", sha256.Sum256(c.Data))
		}
	}
	return summaries
}

// states reports whether a field needs to be written.
func (m *message) states(field int) bool {
	return m[field] != "" && (field != typeField || m[field] != "text")
}
