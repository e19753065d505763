package model

import (
	"errors"
	"strings"
)

// Outcome names how a call ended, for records and metrics: "ok", "cancelled", or the
// kind of failure, such as "time_limit".
func Outcome(err error) string {
	if err == nil {
		return "ok"
	}
	if failed, ok := errors.AsType[*Error](err); ok {
		return strings.ReplaceAll(failed.Kind.Error(), " ", "_")
	}
	return "cancelled"
}
