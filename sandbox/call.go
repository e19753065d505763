package sandbox

import (
	"context"
	"time"
)

// Call is one request to a module. With the module, it determines the result.
type Call struct {
	// Export names the function to run.
	Export string
	// Input is not kept after the call returns.
	Input  []byte
	Limits Limits
	// Now is what the module's clock shows when the call starts.
	Now time.Time
	// Seed determines the module's random numbers.
	Seed [32]byte
	// Config answers an Extism module's config_get.
	Config map[string]string
	// Local is tried first for every lookup. It runs on the call's goroutine
	// and must not block. Its input is valid only until it returns.
	Local func(name string, input []byte) (answer []byte, handled bool, err error)
	// Lookup answers the lookups that Local does not handle. It may block: the
	// call ends on time even if Lookup does not. The module sees an error's text.
	Lookup func(ctx context.Context, name string, input []byte) ([]byte, error)
}

// Result is what a call gave. All but Output are also set when it failed.
type Result struct {
	// Output is the caller's own.
	Output []byte
	// Log is what the module printed, as raw and untrusted bytes.
	Log []byte
	// LogCut reports that the module printed more than Limits.Log.
	LogCut bool
	// Elapsed is the time counted against Limits.Time.
	Elapsed time.Duration
	// Memory is the size that the module's linear memory reached. It is above
	// Limits.Memory only if the module is that large before it runs.
	Memory int64
}
