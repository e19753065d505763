package catalog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/promptcell/promptcell/sdk/wire"
)

// The JSON of the Extism plugin interface.
type (
	extismRequest struct {
		Name      string            `json:"name"`
		Argument  *extismArgument   `json:"argument,omitempty"`
		Arguments map[string]string `json:"arguments"`
	}
	extismArgument struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	}
	extismReply struct {
		Error       *extismError    `json:"error"`
		Description string          `json:"description"`
		Messages    []extismMessage `json:"messages"`
		Values      []string        `json:"values"`
		Total       int             `json:"total"`
	}
	extismError struct {
		Argument string `json:"argument"`
		Message  string `json:"message"`
	}
	extismMessage struct {
		Role    wire.Role     `json:"role"`
		Content extismContent `json:"content"`
	}
	extismContent struct {
		Type        wire.ContentType  `json:"type"`
		Text        *string           `json:"text"`
		Data        []byte            `json:"data"`
		MIMEType    string            `json:"mimeType"`
		URI         string            `json:"uri"`
		Name        string            `json:"name"`
		Title       string            `json:"title"`
		Description string            `json:"description"`
		Size        *int64            `json:"size"`
		Icons       []wire.Icon       `json:"icons"`
		Resource    *extismResource   `json:"resource"`
		Annotations *wire.Annotations `json:"annotations"`
		Meta        wire.Meta         `json:"_meta"`
	}
	extismResource struct {
		URI      string    `json:"uri"`
		MIMEType string    `json:"mimeType"`
		Text     *string   `json:"text"`
		Blob     []byte    `json:"blob"`
		Meta     wire.Meta `json:"_meta"`
	}
)

func encodeExtism(to *bytes.Buffer, export string, request *wire.Request) {
	input := extismRequest{Name: request.Name, Arguments: request.Arguments}
	if export == wire.ExportComplete {
		input.Argument = &extismArgument{Name: request.Argument, Value: request.Value}
	}
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(input) // strings into a buffer cannot fail
	to.Truncate(to.Len() - len("\n"))
}

func decodeExtism(export, output string) (wire.Reply, error) {
	var decoded extismReply
	if err := decodeStrictly(output, &decoded); err != nil {
		return wire.Reply{}, err
	}
	switch {
	case decoded.Error != nil:
		return wire.Reply{Failure: &wire.Failure{Argument: decoded.Error.Argument, Message: decoded.Error.Message}}, nil
	case export == wire.ExportComplete:
		return wire.Reply{Values: decoded.Values, Total: decoded.Total}, nil
	case decoded.Messages == nil:
		return wire.Reply{}, errors.New(`it has neither "messages" nor "error"`)
	}
	reply := wire.Reply{Description: decoded.Description, Messages: make([]wire.Message, len(decoded.Messages))}
	for i := range decoded.Messages {
		content, err := decoded.Messages[i].Content.flatten()
		if err != nil {
			return wire.Reply{}, fmt.Errorf("message %d: %w", i+1, err)
		}
		reply.Messages[i] = wire.Message{Role: decoded.Messages[i].Role, Content: content}
	}
	return reply, nil
}

func (c *extismContent) flatten() (wire.Content, error) {
	flat := wire.Content{Type: c.Type, Annotations: c.Annotations, Meta: c.Meta}
	switch c.Type {
	case wire.Text:
		if c.Text == nil {
			return flat, errors.New(`text content has no "text"`)
		}
		flat.Text = *c.Text
	case wire.Image, wire.Audio:
		flat.Data, flat.MIMEType = c.Data, c.MIMEType
	case wire.Resource:
		r := c.Resource
		if r == nil || (r.Text == nil) == (r.Blob == nil) {
			return flat, errors.New(`resource content needs a "resource" with either "text" or "blob"`)
		}
		flat.URI, flat.MIMEType, flat.Data, flat.ResourceMeta = r.URI, r.MIMEType, r.Blob, r.Meta
		if r.Text != nil {
			flat.Text = *r.Text
		}
	case wire.ResourceLink:
		flat.URI, flat.Name, flat.Title, flat.Description = c.URI, c.Name, c.Title, c.Description
		flat.MIMEType, flat.Size, flat.Icons = c.MIMEType, c.Size, c.Icons
	}
	return flat, nil
}
