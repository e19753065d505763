package upload

import (
	"net/url"
	"strconv"

	"github.com/promptcell/promptcell/internal/text"
	"github.com/promptcell/promptcell/sdk/wire"
)

// Query holds the parameters of a request.
type Query struct {
	Base              *int64
	Prune, AllowEmpty bool
	Skill             string
	To, Before, Limit int64
}

func (q *Query) numbers() map[string]*int64 {
	return map[string]*int64{"to": &q.To, "before": &q.Before, "limit": &q.Limit, "base": q.Base}
}

func (q *Query) switches() map[string]*bool {
	return map[string]*bool{"prune": &q.Prune, "allow_empty": &q.AllowEmpty}
}

// Encode returns what ParseQuery reads.
func (q Query) Encode() string {
	values := url.Values{}
	for key, number := range q.numbers() {
		if number != nil && (*number != 0 || number == q.Base) {
			values.Set(key, strconv.FormatInt(*number, 10))
		}
	}
	for key, on := range q.switches() {
		if *on {
			values.Set(key, "true")
		}
	}
	if q.Skill != "" {
		values.Set("skill", q.Skill)
	}
	return values.Encode()
}

// ParseQuery refuses what it does not know, since a misspelt base would replace any revision.
func ParseQuery(raw string) (q Query, err error) {
	values, err := url.ParseQuery(raw)
	if err != nil {
		return q, invalid("the URL's query is malformed")
	}
	if values.Has("base") {
		q.Base = new(int64)
	}
	for key, given := range values {
		if len(given) > 1 || !q.set(key, given[0]) {
			return Query{}, invalid("the parameter %s is unknown, is repeated or cannot be %s", wire.Quote(key), wire.Quote(given[0]))
		}
	}
	return q, nil
}

func (q *Query) set(key, value string) bool {
	var err error
	if number := q.numbers()[key]; number != nil {
		*number, err = strconv.ParseInt(value, 10, 64)
		return err == nil && *number >= 0
	}
	if on := q.switches()[key]; on != nil {
		*on, err = strconv.ParseBool(value)
		return err == nil
	}
	q.Skill = value
	return key == "skill" && len(value) <= longestPath && text.Line(value) == value
}
