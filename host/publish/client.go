// Package publish is a client of a promptcell server's publishing API. Its methods are those
// of a [host.Tenant] and fail in the same ways; the token picks the tenant.
package publish

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/host/internal/secure"
	"github.com/promptcell/promptcell/host/internal/upload"
	"github.com/promptcell/promptcell/internal/text"
)

// Client publishes to one server. It follows no redirect.
type Client struct {
	server   *url.URL
	token    string
	http     *http.Client
	cacheDir string
}

// Options configure a client.
type Options struct {
	// Transport reaches the server. The default is http.DefaultTransport.
	Transport http.RoundTripper
	// CacheDir is [host.Options.CacheDir] for a push of one template, which is loaded here
	// to find the files that it reads.
	CacheDir string
}

// NewClient returns a client of the server at an https URL, or an http one on this machine.
// The URL may be the MCP endpoint's.
func NewClient(server, token string, options Options) (*Client, error) {
	address, err := secure.URL(server)
	if err != nil {
		return nil, fmt.Errorf("the token is not sent to this server: %w", err)
	}
	address.Path, address.RawPath = strings.TrimSuffix(strings.TrimRight(address.Path, "/"), "/mcp"), ""
	token = strings.TrimSpace(token)
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errors.New(`the token must be one word of ASCII, without "Bearer"`)
	}
	return &Client{server: address, token: token, cacheDir: options.CacheDir, http: &http.Client{
		Transport:     options.Transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// Push publishes the folder at path, or one prompt file with the files that it reads, in place
// of all the tenant's prompts.
func (c *Client) Push(ctx context.Context, path string, options host.PushOptions) (host.Publication, error) {
	listing, err := c.scan(ctx, path)
	if err != nil {
		return host.Publication{}, err
	}
	history, err := c.history(ctx, 0, 1)
	if err != nil {
		return host.Publication{}, err
	}
	query := queryOf(options)
	if query.Base == nil {
		query.Base = new(int64)
		if len(history.Revisions) > 0 {
			*query.Base = history.Revisions[0].Number
		}
	}
	files, found, err := upload.Collect(listing, history.Limits)
	if err := cmp.Or(err, upload.Judge(found)); err != nil {
		return host.Publication{Problems: found}, err
	}
	var archive bytes.Buffer
	if err := upload.Write(&archive, files.Files); err != nil {
		return host.Publication{}, err
	}
	query.Skill = files.Skill
	publication, err := c.post(ctx, upload.RevisionsPath, query, archive.Bytes())
	publication.Problems = upload.Merge(found, publication.Problems)
	return publication, err
}

// Rollback publishes the files of an earlier revision again, as a new one.
func (c *Client) Rollback(ctx context.Context, number int64, options host.PushOptions) (host.Publication, error) {
	query := queryOf(options)
	query.To = number
	return c.post(ctx, upload.RollbackPath, query, nil)
}

// History returns revisions with numbers under before, newest first; see [host.Tenant.History].
func (c *Client) History(ctx context.Context, before int64, limit int) ([]host.Revision, error) {
	history, err := c.history(ctx, before, limit)
	return history.Revisions, err
}

func queryOf(options host.PushOptions) upload.Query {
	return upload.Query{Base: options.Base, Prune: options.Prune, AllowEmpty: options.AllowEmpty}
}

// reply is any answer of the API.
type reply struct {
	upload.History
	upload.Outcome
}

func (c *Client) history(ctx context.Context, before int64, limit int) (upload.History, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	r, err := c.send(ctx, http.MethodGet, upload.RevisionsPath, upload.Query{Before: before, Limit: int64(max(limit, 0))}, nil)
	return r.History, err
}

func (c *Client) post(ctx context.Context, path string, query upload.Query, body []byte) (host.Publication, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Minute)
	defer cancel()
	r, err := c.send(ctx, http.MethodPost, path, query, body)
	return host.Publication{Revision: r.Revision, PrunedThrough: r.PrunedThrough, Problems: upload.DecodeProblems(r.Problems)}, err
}

func (c *Client) send(ctx context.Context, method, path string, query upload.Query, body []byte) (reply, error) {
	address := c.server.JoinPath(path)
	address.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	if len(body) > 0 {
		request.Header.Set("Content-Type", "application/gzip")
		// A refusal then arrives before the upload, and is not lost in a broken connection.
		request.Header.Set("Expect", "100-continue")
	}
	response, err := c.http.Do(request)
	if err != nil {
		return reply{}, c.unanswered(method, errors.Unwrap(err))
	}
	defer response.Body.Close()
	const longestReply = 64 << 20
	text, err := io.ReadAll(io.LimitReader(response.Body, longestReply))
	if err != nil {
		return reply{}, c.unanswered(method, err)
	}
	return parseReply(response, text)
}

const unknownOutcome = "; the history shows whether the revision was published"

func (c *Client) unanswered(method string, cause error) error {
	if method == http.MethodGet {
		return fmt.Errorf("no answer from %s: %w", c.server, cause)
	}
	return fmt.Errorf("no answer from %s: %w"+unknownOutcome, c.server, cause)
}

// parseReply takes nothing for success but the API's own answer, which a proxy's page is not.
func parseReply(response *http.Response, body []byte) (r reply, err error) {
	if json.Unmarshal(body, &r) != nil {
		r = reply{}
	}
	r.Revision.User = text.Line(r.Revision.User)
	for i := range r.Revisions {
		r.Revisions[i].User = text.Line(r.Revisions[i].User)
	}
	status, posted := response.StatusCode, response.Request.Method == http.MethodPost
	message := fmt.Sprintf("the server answered %d %s", status, http.StatusText(status))
	switch {
	case posted && status == http.StatusCreated && r.Revision.Number > 0, !posted && status == http.StatusOK && r.Tenant != "":
		return r, nil
	case r.Error != "":
		message = r.Error
	case status == http.StatusUnauthorized:
		message = "the server does not accept the token; it may be mistyped, expired or revoked"
	case status/100 == 3:
		message += ", and the token is not sent along a redirect; if you trust " + response.Header.Get("Location") + ", give that server's URL"
	case status/100 == 2 || status == http.StatusNotFound:
		message += ", not as promptcell's publishing API does; check the URL"
	case posted && status/100 == 5:
		return r, upload.Failure(host.ErrInternal, "%s"+unknownOutcome, message)
	case strings.HasPrefix(cmp.Or(response.Header.Get("Content-Type"), http.DetectContentType(body)), "text/plain") && len(body) > 0:
		message += ": " + string(body)
	}
	return r, upload.Failure(upload.KindOf(status), "%s", text.Line(message))
}
