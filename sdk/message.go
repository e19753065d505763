package sdk

import (
	"fmt"

	"github.com/promptcell/promptcell/sdk/wire"
)

type (
	// Message is one turn of a rendered prompt.
	Message = wire.Message
	// Content is the body of a message. Make one with [Text], [Image] and their like, then
	// set optional fields such as Annotations.
	Content = wire.Content
	// Annotations tell a client how to use a piece of content.
	Annotations = wire.Annotations
	// Role says who speaks a message, or whom it is for.
	Role = wire.Role
)

// The roles.
const (
	User      = wire.User
	Assistant = wire.Assistant
)

// Result is a rendered prompt.
type Result struct {
	// Description, if set, describes this result rather than the prompt.
	Description string
	Messages    []Message
	// Files names the files that went into the messages, for reviewers.
	Files []string
}

// User adds one message from the user for each content.
func (r *Result) User(contents ...Content) { r.add(User, contents) }

// Assistant adds one message from the assistant for each content.
func (r *Result) Assistant(contents ...Content) { r.add(Assistant, contents) }

func (r *Result) add(role Role, contents []Content) {
	for i := range contents {
		r.Messages = append(r.Messages, Message{Role: role, Content: contents[i]})
	}
}

// Text is plain text.
func Text(text string) Content { return Content{Type: wire.Text, Text: text} }

// Textf is text formatted as by [fmt.Sprintf].
func Textf(format string, args ...any) Content { return Text(fmt.Sprintf(format, args...)) }

// Image is a picture, as raw bytes.
func Image(data []byte, mimeType string) Content {
	return Content{Type: wire.Image, Data: data, MIMEType: mimeType}
}

// Audio is a recording, as raw bytes.
func Audio(data []byte, mimeType string) Content {
	return Content{Type: wire.Audio, Data: data, MIMEType: mimeType}
}

// Resource embeds a text document. The MIME type may be empty.
func Resource(uri, mimeType, text string) Content {
	return Content{Type: wire.Resource, URI: uri, MIMEType: mimeType, Text: text}
}

// BinaryResource embeds a document that is not text. The MIME type may be empty.
func BinaryResource(uri, mimeType string, data []byte) Content {
	if data == nil {
		data = []byte{}
	}
	return Content{Type: wire.Resource, URI: uri, MIMEType: mimeType, Data: data}
}

// ResourceLink points to a document that the client may fetch.
func ResourceLink(uri, name string) Content {
	return Content{Type: wire.ResourceLink, URI: uri, Name: name}
}
