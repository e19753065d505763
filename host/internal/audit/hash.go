package audit

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"hash"
	"maps"
	"math"
	"slices"

	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/sdk/wire"
)

// Logs hold these hashes, so what they cover, and how, must never change. They are taken
// over values and not over JSON, which differs between protocol versions and encoders.

// resultHash is keyed, for the record with that ID, if there is a key. room is scratch space.
func resultHash(r *model.Result, k key, id string, room []byte) string {
	f, name := framer{sum: sha256.New(), pending: room[:0]}, "sha256:"
	if k != nil {
		f.sum, name = k.hash("result", id), "hmac-sha256:"
	}
	f.texts("promptcell result 1", r.Description)
	f.count(len(r.Messages))
	for i := range r.Messages {
		f.texts(string(r.Messages[i].Role))
		f.content(&r.Messages[i].Content)
	}
	return name + f.finish()
}

// valuesHash lets a replay tell whether it was given the values that a call had.
func valuesHash(k key, id string, names []withheld, values map[string]string) string {
	f := framer{sum: k.hash("values", id)}
	for _, w := range names {
		f.texts(w.Name, values[w.Name])
	}
	return "hmac-sha256:" + f.finish()
}

// A framer hashes values with their lengths, so that no two sequences run together.
type framer struct {
	sum     hash.Hash
	pending []byte
}

func (f *framer) count(n int) { f.pending = binary.AppendUvarint(f.pending, uint64(n)) }

func (f *framer) present(is bool) bool {
	if is {
		f.count(1)
	} else {
		f.count(0)
	}
	return is
}

func (f *framer) number(x float64) {
	f.pending = binary.BigEndian.AppendUint64(f.pending, math.Float64bits(x))
}

func (f *framer) texts(texts ...string) {
	const block = 16 << 10
	for _, text := range texts {
		f.count(len(text))
		for ; len(text) > block; text = text[block:] {
			f.pending = append(f.pending, text[:block]...)
			f.flush()
		}
		if f.pending = append(f.pending, text...); len(f.pending) > block {
			f.flush()
		}
	}
}

func (f *framer) flush() {
	f.sum.Write(f.pending)
	f.pending = f.pending[:0]
}

func (f *framer) finish() string {
	f.flush()
	return hex.EncodeToString(f.sum.Sum(f.pending))
}

func (f *framer) content(c *wire.Content) {
	f.texts(string(c.Type), c.Text, c.MIMEType, c.URI, c.Name, c.Title, c.Description)
	if f.present(c.Data != nil) {
		f.count(len(c.Data))
		f.flush()
		f.sum.Write(c.Data)
	}
	if f.present(c.Size != nil) {
		f.pending = binary.AppendUvarint(f.pending, uint64(*c.Size))
	}
	f.count(len(c.Icons))
	for _, icon := range c.Icons {
		f.texts(icon.Src, icon.MIMEType, icon.Theme)
		f.count(len(icon.Sizes))
		f.texts(icon.Sizes...)
	}
	if a := c.Annotations; f.present(a != nil) {
		f.count(len(a.Audience))
		for _, role := range a.Audience {
			f.texts(string(role))
		}
		if f.present(a.Priority != nil) {
			f.number(*a.Priority)
		}
		f.texts(a.LastModified)
	}
	f.object(c.Meta)
	f.object(c.ResourceMeta)
}

func (f *framer) object(members map[string]any) {
	if f.count(len(members)); len(members) == 0 {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		f.texts(name)
		f.json(members[name])
	}
}

func (f *framer) json(value any) {
	switch value := value.(type) {
	case map[string]any:
		f.texts("object")
		f.object(value)
	case []any:
		f.texts("array")
		f.count(len(value))
		for _, item := range value {
			f.json(item)
		}
	case string:
		f.texts("string", value)
	case json.Number: // as the module wrote it, which is how clients get it
		f.texts("number", string(value))
	case bool:
		f.texts("boolean")
		f.present(value)
	default:
		f.texts("null")
	}
}
