package model

import (
	"cmp"
	"fmt"
	"time"
)

// Limits bound one call and one file. Sizes are in bytes. A zero field takes its value
// from the level above: prompt, then tenant, then host, then the default.
type Limits struct {
	Time     time.Duration // one call; 2 s
	Memory   int64         // one instance; 64 MiB
	Input    int64         // all values of one call; 4 MiB
	Output   int64         // 8 MiB
	Log      int64         // one call; 16 KiB
	Module   int64         // a .wasm file; 32 MiB
	Template int64         // a text prompt; 2 MiB
}

// Or returns l with its zero fields taken from base.
func (l Limits) Or(base Limits) Limits {
	return Limits{
		Time:     cmp.Or(l.Time, base.Time),
		Memory:   cmp.Or(l.Memory, base.Memory),
		Input:    cmp.Or(l.Input, base.Input),
		Output:   cmp.Or(l.Output, base.Output),
		Log:      cmp.Or(l.Log, base.Log),
		Module:   cmp.Or(l.Module, base.Module),
		Template: cmp.Or(l.Template, base.Template),
	}
}

// PromptOptions is what the operator sets for one prompt.
type PromptOptions struct {
	// Config is handed to the prompt on every call. It is part of the digest and is not secret.
	Config map[string]string
	Limits Limits
	// Scope hides the prompt from callers who do not hold it.
	Scope string
	// Lookups names the host's lookups that the prompt may call.
	Lookups []string
}

// Size writes a number of bytes as people read it.
func Size(bytes int64) string {
	for i, unit := range []string{"GiB", "MiB", "KiB"} {
		if scale := int64(1) << (30 - 10*i); bytes >= scale && bytes%scale == 0 {
			return fmt.Sprintf("%d %s", bytes/scale, unit)
		}
	}
	return fmt.Sprintf("%d bytes", bytes)
}
