package native

import (
	"cmp"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/mitsuhiko/minijinja/minijinja-go/v2/value"

	"github.com/promptcell/promptcell/plugins/template/internal/jinja"
	"github.com/promptcell/promptcell/sdk"
	"github.com/promptcell/promptcell/sdk/wire"
)

// functionNames lists what Function knows.
const functionNames = "role image audio resource resource_link file lookup now"

func (r *render) Function(name string) jinja.Function {
	switch name {
	case "role":
		return role
	case "image":
		return func(c *jinja.Call) jinja.Value { return r.media(c, sdk.Image) }
	case "audio":
		return func(c *jinja.Call) jinja.Value { return r.media(c, sdk.Audio) }
	case "resource":
		return r.resource
	case "resource_link":
		return resourceLink
	case "file":
		return r.file
	case "lookup":
		return r.lookup
	case "now":
		return func(c *jinja.Call) jinja.Value {
			c.Bind(0)
			return jinja.Moment(r.call.Now())
		}
	}
	return nil
}

// texts is Call.Bind for parameters that are all text.
func texts(c *jinja.Call, required int, parameters ...string) []string {
	all := make([]string, len(parameters))
	for i, v := range c.Bind(required, parameters...) {
		if !v.IsNone() {
			all[i] = jinja.Text(v)
		}
	}
	return all
}

func role(c *jinja.Call) jinja.Value {
	out, name := c.Transcript(), sdk.Role(jinja.Text(c.Bind(1, "role")[0]))
	if name != sdk.User && name != sdk.Assistant {
		c.Fail(`takes "user" or "assistant", the two roles that MCP has, not %s`, c.Quote(string(name)))
	}
	out.Switch(name)
	return jinja.Absent()
}

// attach applies the host's checks here, where a fault still has its line.
func attach(c *jinja.Call, content sdk.Content) jinja.Value {
	out, bare := c.Transcript(), content
	bare.Text = "" // already known to be UTF-8, and possibly large
	if err := (&wire.Reply{Messages: []sdk.Message{{Role: sdk.User, Content: bare}}}).Check(); err != nil {
		c.Fail("failed: %s", strings.TrimPrefix(err.Error(), "message 1: "))
	}
	out.Attach(content)
	return jinja.Absent()
}

func (r *render) read(c *jinja.Call, name string) string {
	name, err := r.resolve(name, c.From())
	c.Check(err)
	content, err := r.call.Lookup(wire.LookupFile, name)
	c.Check(err)
	r.use(name)
	return content
}

func (r *render) file(c *jinja.Call) jinja.Value {
	name := texts(c, 1, "path")[0]
	text := r.read(c, name)
	if !utf8.ValidString(text) {
		c.Fail("reads text, and %s is not UTF-8; attach it with image, audio or resource", c.Quote(name))
	}
	return value.FromString(text)
}

func (r *render) media(c *jinja.Call, content func(data []byte, mimeType string) sdk.Content) jinja.Value {
	args := texts(c, 1, "path", "mime_type")
	data, mimeType := r.read(c, args[0]), cmp.Or(args[1], mimeTypeOf(args[0]))
	if mimeType == "" {
		c.Fail("cannot tell the type of %s from its name; add mime_type=", c.Quote(args[0]))
	}
	return attach(c, content([]byte(data), mimeType))
}

func (r *render) resource(c *jinja.Call) jinja.Value {
	args := texts(c, 1, "uri", "mime_type", "text", "path")
	uri, mimeType, text, name := escapeSpaces(args[0]), args[1], args[2], args[3]
	if c.Has(2, "text") == c.Has(3, "path") {
		c.Fail("needs either text= or path=")
	}
	if c.Has(3, "path") {
		text, mimeType = r.read(c, name), cmp.Or(mimeType, mimeTypeOf(name))
		if !utf8.ValidString(text) || strings.Contains(text, "\x00") || mimeType == "application/pdf" {
			return attach(c, sdk.BinaryResource(uri, mimeType, []byte(text)))
		}
	}
	return attach(c, sdk.Resource(uri, mimeType, text))
}

func resourceLink(c *jinja.Call) jinja.Value {
	args := texts(c, 2, "uri", "name", "title", "description", "mime_type")
	link := sdk.ResourceLink(escapeSpaces(args[0]), args[1])
	link.Title, link.Description, link.MIMEType = args[2], args[3], args[4]
	return attach(c, link)
}

// escapeSpaces lets "file:///" ~ name work for a name with a space in it.
func escapeSpaces(uri string) string { return strings.ReplaceAll(uri, " ", "%20") }

func (r *render) lookup(c *jinja.Call) jinja.Value {
	args := texts(c, 1, "name", "input")
	answer, err := lookupText(r.call, args[0], args[1])
	c.Check(err)
	return value.FromString(answer)
}

// mimeTypeOf has its own table, as package mime's depends on the Go release and the machine.
func mimeTypeOf(name string) string {
	const types = "png=image/png jpg=image/jpeg jpeg=image/jpeg gif=image/gif webp=image/webp svg=image/svg+xml " +
		"avif=image/avif bmp=image/bmp wav=audio/wav mp3=audio/mpeg ogg=audio/ogg oga=audio/ogg opus=audio/ogg " +
		"flac=audio/flac m4a=audio/mp4 aac=audio/aac txt=text/plain md=text/markdown csv=text/csv html=text/html " +
		"json=application/json xml=application/xml yaml=application/yaml yml=application/yaml toml=application/toml " +
		"pdf=application/pdf zip=application/zip"
	extension := strings.ToLower(strings.TrimPrefix(path.Ext(name), "."))
	for entry := range strings.FieldsSeq(types) {
		if known, mimeType, _ := strings.Cut(entry, "="); known == extension {
			return mimeType
		}
	}
	return ""
}
