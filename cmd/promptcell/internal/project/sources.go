package project

import (
	"fmt"
	"os"
	"strings"
)

// Sources lists the files that a build depends on, as they are now.
type Sources func() []string

// Snapshot is the state of a project's sources at the start of a build.
type Snapshot struct {
	sources Sources
	state   string
}

func (list Sources) snapshot() Snapshot {
	var state strings.Builder
	for _, path := range list() {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(&state, path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return Snapshot{list, state.String()}
}

// Stale reports whether a source has been added, changed or removed since.
func (s Snapshot) Stale() bool { return s.sources.snapshot().state != s.state }
