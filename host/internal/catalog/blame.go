package catalog

import (
	"errors"

	"github.com/promptcell/promptcell/sandbox"
)

// IsHostFailure tells an error of Build that is the host's from one that a smaller folder
// would avoid.
func IsHostFailure(err error) bool {
	_, noEngine := errors.AsType[*engineError](err)
	return noEngine || errors.Is(err, sandbox.ErrClosed)
}
