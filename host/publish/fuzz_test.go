package publish

import (
	"net/http"
	"strings"
	"testing"

	"github.com/promptcell/promptcell/host/internal/upload"
)

func FuzzReply(f *testing.F) {
	f.Add(201, `{"revision":{"number":1,"user":"\u001b[2J"},"problems":[{"file":"a","line":1,"message":"m","detail":"d"}]}`)
	f.Add(409, `{"error":"\u001b[2J"}`)
	f.Add(201, `<html>`)
	f.Fuzz(func(t *testing.T, status int, body string) {
		r, err := parseReply(&http.Response{
			StatusCode: status, Request: &http.Request{Method: http.MethodPost},
			Header: http.Header{"Content-Type": {"text/plain"}, "Location": {body}},
		}, []byte(body))
		shown := r.Revision.User
		if err != nil {
			shown += err.Error()
		} else if status != http.StatusCreated || r.Revision.Number < 1 {
			t.Errorf("%d %q was taken for success", status, body)
		}
		for _, problem := range upload.DecodeProblems(r.Problems) {
			shown += problem.String() + problem.Detail + problem.Location.Excerpt
		}
		if strings.ContainsAny(shown, "\x1b\r\x00") {
			t.Errorf("%q would reach the terminal", shown)
		}
	})
}
