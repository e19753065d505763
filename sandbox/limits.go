package sandbox

import (
	"cmp"
	"strconv"
	"time"
)

const (
	kib = 1 << 10
	mib = 1 << 20
)

// Limits bound one call. A zero field means the value in [DefaultLimits].
type Limits struct {
	// Time runs from when the call is made. It includes waiting for a turn, for
	// memory and for lookups, but not reloading evicted code or running a setup.
	// If a new instance has to be initialised, that and the call together get the
	// longer of this limit and the load's.
	Time time.Duration
	// Memory is the size that the module's linear memory may reach, in bytes.
	Memory int64
	// Input is the size of the call's input, and of each lookup's answer.
	Input int64
	// Output is the size of the call's output, and of each lookup's request.
	Output int64
	// Log is how much of what the module prints is kept. The rest is dropped.
	Log int64
}

// DefaultLimits returns 2s, 64 MiB of memory, 4 MiB of input, 8 MiB of output
// and 16 KiB of log.
func DefaultLimits() Limits {
	return Limits{Time: 2 * time.Second, Memory: 64 * mib, Input: 4 * mib, Output: 8 * mib, Log: 16 * kib}
}

func (l Limits) orDefaults() Limits {
	d := DefaultLimits()
	return Limits{
		Time:   cmp.Or(l.Time, d.Time),
		Memory: cmp.Or(l.Memory, d.Memory),
		Input:  cmp.Or(l.Input, d.Input),
		Output: cmp.Or(l.Output, d.Output),
		Log:    cmp.Or(l.Log, d.Log),
	}
}

// formatSize writes a size as a configuration file would.
func formatSize(n int64) string {
	switch {
	case n >= mib && n%mib == 0:
		return strconv.FormatInt(n/mib, 10) + " MiB"
	case n >= kib && n%kib == 0:
		return strconv.FormatInt(n/kib, 10) + " KiB"
	default:
		return strconv.FormatInt(n, 10) + " bytes"
	}
}
