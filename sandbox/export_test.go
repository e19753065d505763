package sandbox

import "github.com/promptcell/promptcell/sandbox/internal/memory"

// CopyWholeMemories makes a new runtime restore as it does outside Linux.
func (r *Runtime) CopyWholeMemories() {
	r.memory.Close()
	r.memory = &memory.System{}
}

// TracksPages reports whether the runtime restores only what was written.
func (r *Runtime) TracksPages() bool { return r.memory.Tracks() }
