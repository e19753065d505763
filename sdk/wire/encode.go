package wire

import (
	"encoding/json"
	"math"
	"slices"
)

// Writer receives an encoding. Strings reach it whole, so that a guest can hand a
// large one to the host without copying it first.
type Writer interface {
	Write(p []byte) (int, error)
	WriteString(s string) (int, error)
	WriteByte(b byte) error
}

// Encode writes the source. Like the other encoders it is for writers that cannot fail.
func (s *Source) Encode(w Writer) {
	encoder{w: w}.texts(string(s.Dialect), s.Path, s.Name, s.Text)
}

// Encode writes the request, the same bytes for the same values.
func (r *Request) Encode(w Writer) {
	e := encoder{w: w}
	e.texts(r.Name, r.Argument, r.Value)
	e.pairs(r.Config)
	e.pairs(r.Arguments)
}

// Encode writes the reply. It fails, before writing anything, on a Meta that is not JSON.
func (r *Reply) Encode(w Writer) error {
	metas, err := marshalMetas(r.Messages)
	if err != nil {
		return err
	}
	e := encoder{w: w}
	if e.present(r.Failure != nil) {
		e.failure(r.Failure)
		return nil
	}
	e.texts(r.Catalog, r.Description)
	e.count(len(r.Warnings))
	for i := range r.Warnings {
		e.failure(&r.Warnings[i])
	}
	e.count(len(r.Messages))
	for i := range r.Messages {
		e.message(&r.Messages[i], metas[i])
	}
	e.list(r.Files)
	e.list(r.Values)
	e.count(r.Total)
	e.pairs(r.Arguments)
	return nil
}

// marshalMetas returns Meta and ResourceMeta as JSON, for the few messages that have them.
func marshalMetas(messages []Message) (map[int][2]string, error) {
	var metas map[int][2]string
	for i := range messages {
		for j, meta := range [2]Meta{messages[i].Content.Meta, messages[i].Content.ResourceMeta} {
			if len(meta) == 0 {
				continue
			}
			text, err := json.Marshal(meta)
			if err != nil {
				return nil, err
			}
			if metas == nil {
				metas = map[int][2]string{}
			}
			both := metas[i]
			both[j] = string(text)
			metas[i] = both
		}
	}
	return metas, nil
}

type encoder struct{ w Writer }

func (e encoder) number(n uint64) {
	for ; n >= 0x80; n >>= 7 {
		_ = e.w.WriteByte(byte(n) | 0x80)
	}
	_ = e.w.WriteByte(byte(n))
}

func (e encoder) count(n int) { e.number(uint64(max(n, 0))) }

func (e encoder) present(is bool) bool {
	if is {
		e.number(1)
	} else {
		e.number(0)
	}
	return is
}

func (e encoder) texts(texts ...string) {
	for _, text := range texts {
		e.count(len(text))
		if text != "" {
			_, _ = e.w.WriteString(text)
		}
	}
}

func (e encoder) list(texts []string) {
	e.count(len(texts))
	e.texts(texts...)
}

func (e encoder) pairs(pairs map[string]string) {
	e.count(len(pairs))
	keys := make([]string, 0, 8)
	for key := range pairs {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	for _, key := range keys {
		e.texts(key, pairs[key])
	}
}

func (e encoder) failure(f *Failure) {
	e.count(int(f.Kind))
	e.count(f.Line)
	e.texts(f.Message, f.Argument, f.File, f.Excerpt, f.Stack)
}

func (e encoder) message(m *Message, metas [2]string) {
	c := &m.Content
	e.texts(string(m.Role), string(c.Type), c.Text, c.MIMEType, c.URI, c.Name, c.Title, c.Description, metas[0], metas[1])
	if e.present(c.Data != nil) {
		e.count(len(c.Data))
		_, _ = e.w.Write(c.Data)
	}
	if e.present(c.Size != nil) {
		e.number(uint64(*c.Size))
	}
	e.count(len(c.Icons))
	for _, icon := range c.Icons {
		e.texts(icon.Src, icon.MIMEType, icon.Theme)
		e.list(icon.Sizes)
	}
	if e.present(c.Annotations != nil) {
		e.annotations(c.Annotations)
	}
}

func (e encoder) annotations(a *Annotations) {
	e.count(len(a.Audience))
	for _, role := range a.Audience {
		e.texts(string(role))
	}
	if e.present(a.Priority != nil) {
		e.number(math.Float64bits(*a.Priority))
	}
	e.texts(a.LastModified)
}
