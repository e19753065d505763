package model

import (
	"encoding/base64"
	"fmt"

	"github.com/promptcell/promptcell/sdk/wire"
)

func (w *mcpWriter) content(c *wire.Content) {
	w.open("content", '{')
	switch {
	case c.Type == wire.Audio && w.Protocol < Protocol20250326, c.Type == wire.ResourceLink && w.Protocol < Protocol20250618:
		w.text("type", string(wire.Text))
		w.text("text", StandIn(c))
	default:
		w.text("type", string(c.Type))
		w.body(c)
	}
	w.annotations(c.Annotations)
	w.meta(c.Meta)
	w.close('}')
}

func (w *mcpWriter) body(c *wire.Content) {
	switch c.Type {
	case wire.Text:
		w.text("text", c.Text)
	case wire.Image, wire.Audio:
		w.text("mimeType", c.MIMEType)
		w.binary("data", c.Data)
	case wire.Resource:
		w.resource(c)
	case wire.ResourceLink:
		w.text("uri", c.URI)
		w.text("name", c.Name)
		w.labels(c.Title, c.Description)
		w.optional("mimeType", c.MIMEType)
		if c.Size != nil {
			w.value("size", c.Size)
		}
		w.icons(c.Icons)
	}
}

func (w *mcpWriter) resource(c *wire.Content) {
	w.open("resource", '{')
	w.text("uri", c.URI)
	w.optional("mimeType", c.MIMEType)
	if c.Data != nil {
		w.binary("blob", c.Data)
	} else {
		w.text("text", c.Text)
	}
	w.meta(c.ResourceMeta)
	w.close('}')
}

func (w *mcpWriter) binary(key string, data []byte) {
	w.open(key, '"')
	w.buf = base64.StdEncoding.AppendEncode(w.buf, data)
	w.close('"')
}

func (w *mcpWriter) annotations(a *wire.Annotations) {
	if a == nil {
		return
	}
	known := *a
	if w.Protocol < Protocol20250618 {
		known.LastModified = ""
	}
	w.value("annotations", known)
}

func (w *mcpWriter) meta(meta wire.Meta) {
	if len(meta) > 0 && w.Protocol >= Protocol20250618 {
		w.value("_meta", meta)
	}
}

// StandIn returns text that tells a client of content that it cannot receive.
func StandIn(c *wire.Content) string {
	if c.Type != wire.ResourceLink {
		return fmt.Sprintf("[%s (%s, %d bytes) that this client cannot receive]", c.Type, c.MIMEType, len(c.Data))
	}
	text := c.Name + ": " + c.URI
	if c.Description != "" {
		text += "\n" + c.Description
	}
	return text
}
