package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"github.com/promptcell/promptcell/examples/benchmark/review"
)

// protocolVersion is the newest that every contender speaks.
const protocolVersion = "2025-11-25"

// A client is one protocol session, for one goroutine.
type client struct {
	*server
	link
	id      int
	message []byte
}

func newClient(s *server, l link) *client {
	c := &client{server: s, link: l}
	c.expect("initialize", []byte(`{"protocolVersion":"`+protocolVersion+
		`","capabilities":{},"clientInfo":{"name":"benchmark","version":"1"}}`), protocolVersion)
	if _, err := l.exchange([]byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\n"), false); err != nil {
		s.fail(err)
	}
	return c
}

// call returns the answer, and the time from the request's first byte to the answer's last.
func (c *client) call(method string, params []byte) ([]byte, time.Duration) {
	c.id++
	c.message = fmt.Appendf(c.message[:0], `{"jsonrpc":"2.0","id":%d,"method":"%s","params":%s}`+"\n", c.id, method, params)
	began := time.Now()
	answer, err := c.exchange(c.message, true)
	took := time.Since(began)
	if err != nil {
		c.fail(err)
	}
	return answer, took
}

// expect makes a call whose answer must contain a text.
func (c *client) expect(method string, params []byte, want string) time.Duration {
	answer, took := c.call(method, params)
	if !bytes.Contains(answer, []byte(want)) {
		c.fail(fmt.Errorf("%s: no %q in %.500s", method, want, answer))
	}
	return took
}

// get renders a prompt with a sample as one argument, and checks that the sample's stamp
// comes back. others is further members of the arguments, each with a leading comma.
func (c *client) get(prompt, argument, others string, s sample) time.Duration {
	return c.expect("prompts/get", s.params(prompt, argument, others), s.stamp)
}

const reviewArguments = `,"language":"Go","focus":"error handling"`

func (c *client) review(s sample) time.Duration {
	return c.get(review.Name, "code", reviewArguments, s)
}

// verify decodes a whole answer and compares it with the right text.
func (c *client) verify(s sample) {
	answer, _ := c.call("prompts/get", s.params(review.Name, "code", reviewArguments))
	var reply struct {
		Result struct {
			Messages []struct{ Content struct{ Text string } }
		}
	}
	want := review.Text(map[string]string{"code": s.text(), "language": "Go", "focus": "error handling"})
	if err := json.Unmarshal(answer, &reply); err != nil || len(reply.Result.Messages) != 1 || reply.Result.Messages[0].Content.Text != want {
		c.fail(fmt.Errorf("wrong answer: %.500s", answer))
	}
}

// list reads every page, and returns the number of prompts and the time the server took.
func (c *client) list() (count int, total time.Duration) {
	for params := []byte("{}"); ; {
		answer, took := c.call("prompts/list", params)
		total += took
		var reply struct {
			Result struct {
				Prompts    []struct{}
				NextCursor string
			}
		}
		check(json.Unmarshal(answer, &reply))
		if count += len(reply.Result.Prompts); reply.Result.NextCursor == "" {
			return count, total
		}
		params = fmt.Appendf(nil, `{"cursor":%q}`, reply.Result.NextCursor)
	}
}
