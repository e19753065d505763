package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
)

// MaxItems bounds the entries of all lists in one encoded value together. A decoded
// entry is far larger than its encoding, so a bound on bytes would not be enough.
const MaxItems = 50_000

var errMalformed = errors.New("malformed data in the native calling convention")

// DecodeSource reads what Source.Encode wrote. Here and below, the strings of the
// result are parts of data, not copies.
func DecodeSource(data string) (Source, error) {
	d := decoder{rest: data}
	s := Source{Dialect: Dialect(d.text()), Path: d.text(), Name: d.text(), Text: d.text()}
	return s, d.finish()
}

// DecodeRequest reads what Request.Encode wrote.
func DecodeRequest(data string) (Request, error) {
	d := decoder{rest: data}
	r := Request{Name: d.text(), Argument: d.text(), Value: d.text(), Config: d.pairs(), Arguments: d.pairs()}
	return r, d.finish()
}

// DecodeReply reads what Reply.Encode wrote. It is safe on any input.
func DecodeReply(data string) (Reply, error) {
	d := decoder{rest: data}
	if d.present() {
		failure := d.failure()
		return Reply{Failure: &failure}, d.finish()
	}
	r := Reply{Catalog: d.text(), Description: d.text()}
	for n := d.items(); n > 0 && d.err == nil; n-- {
		r.Warnings = append(r.Warnings, d.failure())
	}
	for n := d.items(); n > 0 && d.err == nil; n-- {
		r.Messages = append(r.Messages, d.message())
	}
	r.Files, r.Values, r.Total, r.Arguments = d.list(), d.list(), d.count(), d.pairs()
	return r, d.finish()
}

// A decoder keeps its first error and yields zero values from then on.
type decoder struct {
	rest      string
	itemCount int
	metaBytes int
	err       error
}

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
	d.rest = ""
}

func (d *decoder) finish() error {
	if d.rest != "" {
		d.fail(errMalformed)
	}
	return d.err
}

func (d *decoder) number() uint64 {
	var n uint64
	for i := 0; i < len(d.rest) && i < 10; i++ {
		n |= uint64(d.rest[i]&0x7f) << (7 * i)
		if d.rest[i] < 0x80 {
			d.rest = d.rest[i+1:]
			return n
		}
	}
	d.fail(errMalformed)
	return 0
}

func (d *decoder) count() int { return int(min(d.number(), math.MaxInt32)) }

func (d *decoder) present() bool { return d.number() != 0 }

func (d *decoder) items() int {
	n := d.count()
	if n > MaxItems-d.itemCount {
		d.fail(fmt.Errorf("more than %d messages, values or other entries", MaxItems))
		return 0
	}
	d.itemCount += n
	return n
}

func (d *decoder) text() string {
	n := d.count()
	if n > len(d.rest) {
		d.fail(errMalformed)
		return ""
	}
	text := d.rest[:n]
	d.rest = d.rest[n:]
	return text
}

func (d *decoder) list() []string {
	var texts []string
	for n := d.items(); n > 0 && d.err == nil; n-- {
		texts = append(texts, d.text())
	}
	return texts
}

func (d *decoder) pairs() map[string]string {
	n := d.items()
	if n == 0 {
		return nil
	}
	pairs := map[string]string{}
	for ; n > 0 && d.err == nil; n-- {
		key := d.text()
		pairs[key] = d.text()
	}
	return pairs
}

func (d *decoder) failure() Failure {
	return Failure{
		Kind: FailureKind(min(d.number(), uint64(Panicked))), Line: d.count(),
		Message: d.text(), Argument: d.text(), File: d.text(), Excerpt: d.text(), Stack: d.text(),
	}
}

func (d *decoder) message() Message {
	m := Message{Role: Role(d.text())}
	m.Content = Content{
		Type: ContentType(d.text()), Text: d.text(), MIMEType: d.text(), URI: d.text(),
		Name: d.text(), Title: d.text(), Description: d.text(), Meta: d.meta(), ResourceMeta: d.meta(),
	}
	c := &m.Content
	if d.present() {
		c.Data = append([]byte{}, d.text()...)
	}
	if d.present() {
		c.Size = new(int64(d.number()))
	}
	for n := d.items(); n > 0 && d.err == nil; n-- {
		c.Icons = append(c.Icons, Icon{Src: d.text(), MIMEType: d.text(), Theme: d.text(), Sizes: d.list()})
	}
	if d.present() {
		c.Annotations = d.annotations()
	}
	return m
}

func (d *decoder) annotations() *Annotations {
	a := &Annotations{}
	for _, role := range d.list() {
		a.Audience = append(a.Audience, Role(role))
	}
	if d.present() {
		a.Priority = new(math.Float64frombits(d.number()))
	}
	a.LastModified = d.text()
	return a
}

func (d *decoder) meta() Meta {
	text := d.text()
	if text == "" {
		return nil
	}
	const mostBytes = 256 << 10
	if d.metaBytes += len(text); d.metaBytes > mostBytes {
		d.fail(fmt.Errorf("more than %d KiB of _meta", mostBytes>>10))
		return nil
	}
	var meta Meta
	parser := json.NewDecoder(strings.NewReader(text))
	parser.UseNumber()
	if err := parser.Decode(&meta); err != nil {
		d.fail(fmt.Errorf("_meta is not a JSON object: %w", err))
	}
	return meta
}
