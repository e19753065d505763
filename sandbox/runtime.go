// Package sandbox runs WebAssembly modules under limits: bytes in, bytes out.
package sandbox

import "context"

// ServeCompiler lets this program act as its own compiler process.
func ServeCompiler() {}

// Options configure a Runtime.
type Options struct {
	CacheDir, Compiler string
	MemoryBudget       int64
}

// Runtime holds compiled modules and their instances.
type Runtime struct{}

// New returns a Runtime.
func New(Options) (*Runtime, error) { return &Runtime{}, nil }

// Close frees everything.
func (r *Runtime) Close() error { return nil }

// Stats describe a Runtime.
type Stats struct {
	Memory                     int64
	Instances, Running, Queued int
	Evictions, Compiles        int64
}

// Stats returns the current figures.
func (r *Runtime) Stats() Stats { return Stats{} }

// Share bounds an owner.
type Share struct{ Calls, Queue, Compiles int }

// Owner is one tenant.
type Owner struct{}

// NewOwner returns an owner.
func (r *Runtime) NewOwner(Share) *Owner { return &Owner{} }

// Close frees the owner's things.
func (o *Owner) Close() {}

// Source is a module's code.
type Source struct {
	Digest  [32]byte
	Bytes   func() ([]byte, error)
	Trusted bool
}

// Load compiles and initialises a module.
func (o *Owner) Load(context.Context, Source, Limits) (*Module, error) { return nil, ErrClosed }

// Convention is a calling convention.
type Convention int

// The conventions.
const (
	Native Convention = iota + 1
	Extism
)

// Module is a loaded module.
type Module struct{}

// Convention returns the module's convention.
func (m *Module) Convention() Convention { return Native }

// HasExport reports whether name can be called.
func (m *Module) HasExport(string) bool { return false }

// Derive returns m after setup.
func (m *Module) Derive(Call) *Module { return m }

// Call runs one call.
func (m *Module) Call(context.Context, Call) (Result, error) { return Result{}, ErrClosed }

// Close releases the module.
func (m *Module) Close() {}
