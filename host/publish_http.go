package host

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/promptcell/promptcell/host/internal/endpoint"
	"github.com/promptcell/promptcell/host/internal/upload"
)

// routePublishing adds the HTTP API, which docs/publishing.md describes.
func (h *Host) routePublishing(handler *endpoint.Handler) {
	handler.Route(upload.RevisionsPath, func(w http.ResponseWriter, r *http.Request, caller Caller) {
		if x := h.admitPublisher(w, r, caller, http.MethodGet, http.MethodPost); x != nil && r.Method == http.MethodGet {
			x.history()
		} else if x != nil {
			x.push()
		}
	})
	handler.Route(upload.RollbackPath, func(w http.ResponseWriter, r *http.Request, caller Caller) {
		if x := h.admitPublisher(w, r, caller, http.MethodPost); x != nil {
			x.conclude(x.tenant.Rollback(r.Context(), x.query.To, x.options()))
		}
	})
}

// A publishRequest is one request of the API.
type publishRequest struct {
	w      http.ResponseWriter
	r      *http.Request
	tenant *Tenant
	user   string
	query  upload.Query
}

// admitPublisher returns nil after it has refused the request.
func (h *Host) admitPublisher(w http.ResponseWriter, r *http.Request, caller Caller, methods ...string) *publishRequest {
	x := &publishRequest{w: w, r: r, tenant: h.Tenant(caller.Tenant), user: caller.User}
	var err error
	switch x.query, err = upload.ParseQuery(r.URL.RawQuery); {
	case !slices.Contains(caller.Scopes, PublishScope):
		w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="`+PublishScope+`"`)
		x.answer(http.StatusForbidden, upload.Outcome{Error: `publishing needs a token with the scope "` + PublishScope + `"`})
	case x.tenant == nil:
		x.answer(http.StatusForbidden, upload.Outcome{Error: "the token's tenant is not served here"})
	case !slices.Contains(methods, r.Method):
		w.Header()["Allow"] = methods
		x.answer(http.StatusMethodNotAllowed, upload.Outcome{Error: "the method is not allowed"})
	default:
		if err == nil {
			err = x.tenant.settings.Load().lists.await(r.Context())
		}
		if err == nil {
			return x
		}
		x.conclude(Publication{}, err)
	}
	return nil
}

func (x *publishRequest) options() PushOptions {
	return PushOptions{User: x.user, Base: x.query.Base, Prune: x.query.Prune, AllowEmpty: x.query.AllowEmpty}
}

func (x *publishRequest) history() {
	t := x.tenant
	revisions, err := t.History(x.r.Context(), x.query.Before, int(min(x.query.Limit, upload.LongestPage)))
	if err != nil {
		x.conclude(Publication{}, err)
		return
	}
	history := upload.History{Tenant: t.name, Revisions: append([]Revision{}, revisions...), Limits: t.uploadLimits()}
	if served := t.follower.served.Load(); served != nil {
		history.Serving = served.Number
	}
	x.answer(http.StatusOK, history)
}

func (x *publishRequest) push() {
	reserve, release := x.tenant.host.feed.uploads.Open()
	defer release()
	body := pacedBody{x.r.Body, http.NewResponseController(x.w), time.Now().Add(uploadTimeout)}
	// The server's own deadlines could pass while the push waits for its turn, or is checked.
	_ = body.connection.SetReadDeadline(body.deadline)
	_ = body.connection.SetWriteDeadline(time.Time{})
	x.conclude(x.tenant.push(x.r.Context(), x.options(), func() (upload.Folder, error) {
		files, err := upload.Read(body, x.tenant.uploadLimits(), reserve)
		return upload.Folder{Files: files, Skill: x.query.Skill}, err
	}))
}

func (x *publishRequest) conclude(p Publication, err error) {
	outcome := upload.Outcome{Revision: p.Revision, PrunedThrough: p.PrunedThrough, Problems: upload.EncodeProblems(p.Problems)}
	if err == nil {
		x.answer(http.StatusCreated, outcome)
		return
	}
	status := upload.StatusOf(err)
	if status == http.StatusServiceUnavailable {
		x.w.Header().Set("Retry-After", "1")
	}
	if failure, ok := errors.AsType[*Error](err); ok && failure.Cause != nil {
		x.tenant.host.telemetry.log.WarnContext(x.r.Context(), "publishing failed",
			"tenant", x.tenant.name, "user", x.user, "error", err, "cause", failure.Cause)
	}
	outcome.Error = err.Error()
	x.answer(status, outcome)
}

func (x *publishRequest) answer(status int, body any) {
	_ = http.NewResponseController(x.w).SetWriteDeadline(time.Now().Add(time.Minute))
	x.w.Header().Set("Content-Type", "application/json")
	x.w.Header().Set("Cache-Control", "no-store")
	x.w.WriteHeader(status)
	_ = json.NewEncoder(x.w).Encode(body)
}

// An upload holds its tenant's turn, so it may neither stall nor trickle for ever.
const (
	uploadTimeout = 10 * time.Minute
	stallTimeout  = 30 * time.Second
)

type pacedBody struct {
	body       io.Reader
	connection *http.ResponseController
	deadline   time.Time
}

func (b pacedBody) Read(p []byte) (int, error) {
	_ = b.connection.SetReadDeadline(time.Now().Add(min(stallTimeout, time.Until(b.deadline))))
	n, err := b.body.Read(p)
	if errors.Is(err, io.EOF) {
		// A deadline that stayed would cancel the request in the middle of a long check.
		_ = b.connection.SetReadDeadline(time.Time{})
	}
	return n, err
}
