package audit

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"

	"github.com/promptcell/promptcell/host/internal/model"
)

// What every call writes is appended by hand, since an encoder would cost as much as the call.

func appendList[T any](dst []byte, key string, items []T, text func(*T) string) []byte {
	dst = append(appendKey(dst, key), '[')
	for i := range min(len(items), maxListed) {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = model.AppendString(dst, cut(text(&items[i]), maxText))
	}
	if len(items) > maxListed {
		dst = append(dst, `,"…"`...)
	}
	return append(dst, ']')
}

// appendKey starts a member of the open object. The key is written as it is.
func appendKey(dst []byte, key string) []byte {
	if dst[len(dst)-1] != '{' {
		dst = append(dst, ',')
	}
	return append(append(append(dst, '"'), key...), '"', ':')
}

func appendText(dst []byte, key, text string) []byte {
	return model.AppendString(appendKey(dst, key), text)
}

func appendTime(dst []byte, key string, t time.Time) []byte {
	return append(t.UTC().AppendFormat(append(appendKey(dst, key), '"'), time.RFC3339Nano), '"')
}

// encode is for values made of strings and finite numbers, which cannot fail.
func encode(value any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSpace(text.Bytes())
}

func cut(text string, longest int) string {
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "…"
}
