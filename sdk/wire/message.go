package wire

// Role says who speaks a message.
type Role string

// The roles that MCP has.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// Message is one turn of a rendered prompt.
type Message struct {
	Role    Role
	Content Content
}

// ContentType says which fields of a Content are in use.
type ContentType string

// The content types, with MCP's names.
const (
	Text         ContentType = "text"          // Text
	Image        ContentType = "image"         // Data, MIMEType
	Audio        ContentType = "audio"         // Data, MIMEType
	Resource     ContentType = "resource"      // URI, Text or (when not nil) Data; optionally MIMEType, ResourceMeta
	ResourceLink ContentType = "resource_link" // URI, Name; optionally Title, Description, MIMEType, Size, Icons
)

// Content is the body of a message.
type Content struct {
	Type         ContentType
	Text         string
	Data         []byte // raw bytes, not base64
	MIMEType     string
	URI          string
	Name         string
	Title        string
	Description  string
	Size         *int64
	Icons        []Icon
	Annotations  *Annotations
	Meta         Meta
	ResourceMeta Meta
}

// Annotations tell a client how to use a piece of content.
type Annotations struct {
	Audience []Role `json:"audience,omitempty"`
	// Priority runs from 0 (optional) to 1 (required).
	Priority *float64 `json:"priority,omitempty"`
	// LastModified is an RFC 3339 time.
	LastModified string `json:"lastModified,omitempty"`
}
