package sandbox

import "context"

// Convention is the way in which a module takes input and gives output.
type Convention int

const (
	// Native is the convention of a module that imports from "promptcell:v1".
	//
	// An export has the type (size i32) -> i32. It is given the input's length,
	// and returns 0 unless it failed; its output then explains why. If there is
	// one named warm, it runs once, before the snapshot. The imports are:
	//
	//	read(ptr i32)        copies the input, or the last lookup's answer, to ptr
	//	write(ptr, len i32)  appends to the output
	//	lookup(name_ptr, name_len, input_ptr, input_len i32) -> i32
	//
	// The last returns the answer's length, or -(n+1) if read would give an
	// error message of n bytes.
	Native Convention = iota + 1
	// Extism is the convention of any other module.
	Extism
)

// Module is a loaded module in one state, from which all its calls start.
type Module struct {
	*origin
	parent *Module // nil unless derived
	setup  *Call

	closed bool
	delta  *delta // nil until used, and after eviction
}

// origin is what a loaded module shares with those derived from it.
type origin struct {
	surface
	pool   *pool
	source Source
	limits Limits // for initialisation, which is repeated after eviction
}

// Convention returns the module's calling convention.
func (m *Module) Convention() Convention { return m.convention }

// HasExport reports whether the module has a function of this name with the
// signature that its convention requires.
func (m *Module) HasExport(name string) bool { return m.exports[name] }

// Derive returns m as it is after setup has run. It costs little until it is
// called. Setup then runs, outside that call's time limit, and what it changed
// is kept for as long as the budget allows. If setup fails, so does the call.
//
// Setup may run many times, so its input and its lookups' answers must never
// change. Closing m also closes the result.
func (m *Module) Derive(setup Call) *Module {
	setup.Limits = setup.Limits.orDefaults()
	return &Module{origin: m.origin, parent: m, setup: &setup}
}

// Call runs one export. A failure is an [*Error], or ctx's error.
func (m *Module) Call(ctx context.Context, call Call) (Result, error) {
	call.Limits = call.Limits.orDefaults()
	if err := m.accepts(&call); err != nil {
		return Result{}, err
	}
	r := m.pool.owner.rt.newRun(ctx, m.pool, call.Limits.Time)
	defer r.finish()
	err := r.call(m, &call)
	return r.result(err), err
}

func (m *Module) accepts(call *Call) error {
	if !m.HasExport(call.Export) {
		return failure(ErrRefused, "it has no export %s of type %s", quote(call.Export), m.convention.exportType())
	}
	if int64(len(call.Input)) > min(call.Limits.Input, maxTransfer) {
		return failure(ErrInputLimit, "%s", formatSize(call.Limits.Input))
	}
	return nil
}

// load brings the module's code into memory.
func (m *Module) load(ctx context.Context) (*code, error) {
	r := m.pool.owner.rt.newRun(ctx, m.pool, forever)
	defer r.finish()
	if err := r.enter(m, false); err != nil {
		return nil, err
	}
	err := r.awaitCode(m.origin)
	return r.code, err
}

// Close releases the module. Calls in flight finish, and later ones give
// [ErrClosed]. Closing it again does nothing.
func (m *Module) Close() {
	rt := m.pool.owner.rt
	rt.mu.Lock()
	defer rt.unlock()
	if m.closed {
		return
	}
	m.closed = true
	if m.delta != nil {
		m.delta.evict()
	}
	if m.parent == nil && !m.pool.owner.closed {
		m.pool.modules--
		m.pool.closeIfUnused()
	}
}

// isClosed reports whether m can no longer be called. The caller holds mu.
func (m *Module) isClosed() bool {
	if m.parent != nil {
		return m.closed || m.parent.isClosed()
	}
	return m.closed || m.pool.owner.closed || m.pool.owner.rt.closed
}
