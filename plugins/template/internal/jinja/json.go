package jinja

import (
	"encoding/json"
	"strings"

	"github.com/mitsuhiko/minijinja/minijinja-go/v2/value"
)

// fromJSONFilter reads tokens, so that objects keep their order and integers their digits.
func fromJSONFilter(c *Call, v Value) Value {
	c.Bind(0)
	// This also refuses trailing text, and gives better messages than the token reader.
	c.Check(json.Unmarshal([]byte(Text(v)), new(json.RawMessage)))
	tokens := json.NewDecoder(strings.NewReader(Text(v)))
	tokens.UseNumber()
	return readJSON(c, tokens)
}

func readJSON(c *Call, tokens *json.Decoder) Value {
	token, err := tokens.Token()
	c.Check(err)
	switch token := token.(type) {
	case string:
		return str(token)
	case bool:
		return boolean(token)
	case json.Number:
		if n, err := token.Int64(); err == nil {
			return integer(n)
		}
		x, err := token.Float64()
		c.Check(err)
		return float(x)
	case json.Delim:
		c.scope.enter(c.at)
		defer c.scope.leave()
		return readJSONContainer(c, tokens, token == '{')
	}
	return none()
}

func readJSONContainer(c *Call, tokens *json.Decoder, isObject bool) Value {
	var all []Value
	for tokens.More() {
		all = append(all, readJSON(c, tokens))
	}
	_, err := tokens.Token()
	c.Check(err)
	if !isObject {
		return list(all)
	}
	object := &Map{}
	for i := 0; i < len(all); i += 2 {
		object.Set(all[i], all[i+1])
	}
	return value.FromObject(object)
}
