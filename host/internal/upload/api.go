package upload

import (
	"errors"
	"net/http"

	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/host/store"
	"github.com/promptcell/promptcell/internal/text"
)

// The paths of the HTTP API.
const (
	RevisionsPath = "/v1/revisions"
	RollbackPath  = "/v1/rollback"
)

// LongestPage is the most revisions in one answer.
const LongestPage = 1000

// ErrRefused means that the same push would be refused again.
var ErrRefused = errors.New("refused")

// History answers a GET of RevisionsPath.
type History struct {
	Tenant    string           `json:"tenant"`
	Revisions []store.Revision `json:"revisions"`
	// Serving is the revision that the answering replica serves, or 0.
	Serving int64  `json:"serving"`
	Limits  Limits `json:"limits"`
}

// Outcome answers a push or a rollback, and any request that fails.
type Outcome struct {
	Error         string         `json:"error,omitempty"`
	Revision      store.Revision `json:"revision,omitzero"`
	PrunedThrough int64          `json:"pruned_through,omitempty"`
	Problems      []Problem      `json:"problems,omitempty"`
}

// Problem is a model.Problem as JSON.
type Problem struct {
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Excerpt string `json:"excerpt,omitempty"`
	Warning bool   `json:"warning,omitempty"`
	Message string `json:"message"`
	Detail  string `json:"detail,omitempty"`
}

// EncodeProblems prepares problems for an Outcome.
func EncodeProblems(problems []model.Problem) []Problem {
	encoded := make([]Problem, len(problems))
	for i, p := range problems {
		encoded[i] = Problem{p.Location.File, p.Location.Line, p.Location.Excerpt, p.Warning, p.Message, p.Detail}
	}
	return encoded
}

// DecodeProblems undoes EncodeProblems. It does not trust a server with the terminal.
func DecodeProblems(encoded []Problem) []model.Problem {
	problems := make([]model.Problem, len(encoded))
	for i, p := range encoded {
		problems[i] = model.Problem{
			Location: model.Location{File: p.File, Line: p.Line, Excerpt: text.Line(p.Excerpt)},
			Warning:  p.Warning, Message: text.Line(p.Message), Detail: text.Printable(p.Detail),
		}
	}
	return problems
}

func kinds() map[int]error {
	return map[int]error{
		http.StatusBadRequest:            model.ErrInvalidArgument,
		http.StatusConflict:              store.ErrConflict,
		http.StatusRequestEntityTooLarge: model.ErrInputLimit,
		http.StatusUnprocessableEntity:   ErrRefused,
		http.StatusInternalServerError:   model.ErrInternal,
		http.StatusServiceUnavailable:    model.ErrOverloaded,
	}
}

// StatusOf returns the HTTP status of a failure.
func StatusOf(err error) int {
	for status, kind := range kinds() {
		if errors.Is(err, kind) {
			return status
		}
	}
	return http.StatusServiceUnavailable
}

// KindOf undoes StatusOf.
func KindOf(status int) error {
	switch kind := kinds()[status]; {
	case kind != nil:
		return kind
	case status >= http.StatusInternalServerError:
		return model.ErrInternal
	}
	return ErrRefused
}
