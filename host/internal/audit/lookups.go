package audit

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"unicode/utf8"
)

type lookupFunc = func(ctx context.Context, name string, input []byte) ([]byte, error)

// An exchange is one lookup. Error is what the module was told.
type exchange struct {
	Name   string  `json:"name"`
	Input  payload `json:"input"`
	Answer payload `json:"answer"`
	Error  string  `json:"error,omitempty"`
}

// A payload is readable where its bytes are text.
type payload struct {
	Text   string `json:"text,omitempty"`
	Binary []byte `json:"base64,omitempty"`
}

func payloadOf(data []byte) payload {
	if utf8.Valid(data) {
		return payload{Text: string(data)}
	}
	return payload{Binary: append([]byte(nil), data...)}
}

func (p payload) text() string { return p.Text + string(p.Binary) }

// A tape notes a call's lookups. It has a lock because a lookup can outlive its call.
type tape struct {
	mu        sync.Mutex
	exchanges []exchange
	// room is the bytes that may still be noted. Below zero, nothing is kept.
	room int64
}

func (t *tape) around(lookup lookupFunc) lookupFunc {
	const framing = 64
	return func(ctx context.Context, name string, input []byte) ([]byte, error) {
		asked := payloadOf(input) // before the lookup can change it
		answer, err := lookup(ctx, name, input)
		t.mu.Lock()
		defer t.mu.Unlock()
		switch t.room -= int64(framing + len(name) + len(input) + len(answer)); {
		case t.room < 0:
			t.exchanges = nil
		case err != nil:
			t.exchanges = append(t.exchanges, exchange{Name: name, Input: asked, Error: err.Error()})
		default:
			t.exchanges = append(t.exchanges, exchange{Name: name, Input: asked, Answer: payloadOf(answer)})
		}
		return answer, err
	}
}

func (t *tape) appendTo(dst []byte, sensitive bool) []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.room < 0:
		return appendText(dst, "lookups_withheld", isTooLarge)
	case len(t.exchanges) == 0:
		return dst
	case sensitive:
		return appendText(dst, "lookups_withheld", isSensitive)
	}
	return append(appendKey(dst, "lookups"), encode(t.exchanges)...)
}

// A playback answers lookups from a record, in order.
type playback struct {
	mu        sync.Mutex
	exchanges []exchange
	strayed   error
}

func (p *playback) lookup(_ context.Context, name string, input []byte) ([]byte, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.exchanges) == 0 || p.exchanges[0].Name != name || p.exchanges[0].Input.text() != string(input) {
		p.strayed = fmt.Errorf("the prompt asked the lookup %.80q something that the record does not hold", name)
		return nil, p.strayed
	}
	next := p.exchanges[0]
	if p.exchanges = p.exchanges[1:]; next.Error != "" {
		return nil, errors.New(next.Error)
	}
	return []byte(next.Answer.text()), nil
}

// check reports a call that did not ask just what was recorded.
func (p *playback) check() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.strayed == nil && len(p.exchanges) > 0 {
		return errors.New("the record holds lookups that the prompt did not make")
	}
	return p.strayed
}
