package jinja

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/mitsuhiko/minijinja/minijinja-go/v2/value"
)

func fromJSONFilter(c *Call, v Value) Value {
	c.Bind(0)
	if data := []byte(Text(v)); !json.Valid(data) {
		c.Check(json.Unmarshal(data, new(json.RawMessage)))
	}
	return (&jsonReader{call: c, rest: Text(v)}).value()
}

// jsonReader takes apart JSON that is known to be valid. Objects keep their order and integers
// their digits, and strings are not copied; json.Decoder's tokens are too slow for a large argument.
type jsonReader struct {
	call *Call
	rest string
	open []Value // the items read so far of the containers being read
}

// peek passes over white space and separators.
func (r *jsonReader) peek() byte {
	for r.rest[0] <= ' ' || r.rest[0] == ',' || r.rest[0] == ':' {
		r.rest = r.rest[1:]
	}
	return r.rest[0]
}

func (r *jsonReader) take(length int) (token string) {
	token, r.rest = r.rest[:length], r.rest[length:]
	return token
}

func (r *jsonReader) value() Value {
	switch first := r.peek(); first {
	case '"':
		return r.text()
	case '[', '{':
		return r.container()
	case 't', 'f':
		r.rest = strings.TrimLeft(r.rest, "truefals")
		return boolean(first == 't')
	case 'n':
		r.take(len("null"))
		return none()
	}
	number := r.take(len(r.rest) - len(strings.TrimLeft(r.rest, "+-.0123456789eE")))
	if n, err := strconv.ParseInt(number, 10, 64); err == nil {
		return integer(n)
	}
	x, err := strconv.ParseFloat(number, 64)
	r.call.Check(err)
	return float(x)
}

func (r *jsonReader) text() Value {
	end, escaped := 1, false
	for ; r.rest[end] != '"'; end++ {
		if r.rest[end] == '\\' {
			end, escaped = end+1, true
		}
	}
	quoted := r.take(end + 1)
	if !escaped {
		return str(quoted[1:end])
	}
	var text string
	r.call.Check(json.Unmarshal([]byte(quoted), &text))
	return str(text)
}

func (r *jsonReader) container() Value {
	isList, first := r.take(1) == "[", len(r.open)
	r.call.scope.enter(r.call.at)
	for r.peek() != ']' && r.peek() != '}' {
		item := r.value()
		r.open = append(r.open, item)
	}
	r.take(1)
	r.call.scope.leave()
	all := r.open[first:]
	if r.open = r.open[:first]; isList {
		return list(append([]Value(nil), all...))
	}
	object := &Map{keys: make([]Value, 0, len(all)/2), values: make([]Value, 0, len(all)/2)}
	for i := 0; i < len(all); i += 2 {
		object.Set(all[i], all[i+1])
	}
	return value.FromObject(object)
}
