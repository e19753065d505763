package admit

// Version changes whenever the same input is rewritten differently, which
// retires cached code.
const Version = 5

// The functions that every admitted module imports.
const (
	HostModule = reservedPrefix + "sandbox"
	// ImportCheck, () -> i32, is called when fuel runs out. It returns new
	// fuel, from 0 to 1<<30, or panics to end the call.
	ImportCheck = "check"
	// ImportOverflow, () -> i32, is called when the call stack has used its
	// allowance. It returns more bytes, or panics once the total is MaxStack.
	ImportOverflow = "overflow"
	// ImportTaint, (), is called before a change that ExportRestore cannot undo.
	ImportTaint = "taint"
	// ImportPut, (slot i32, value i64), receives state from ExportSave.
	ImportPut = "put"
	// ImportGet, (slot i32) -> i64, gives state to ExportRestore.
	ImportGet = "get"
)

// What every admitted module exports. The functions take no parameters.
const (
	// ExportMemory is present when the module defines its own memory.
	ExportMemory = reservedPrefix + "memory"
	// ExportStart runs the original start function, if there was one.
	ExportStart = reservedPrefix + "start"
	// ExportSave puts every mutable numeric global; a v128 takes two slots.
	ExportSave = reservedPrefix + "save"
	// ExportRestore gets those globals and resets the fuel and the stack
	// allowance. Then, if there is a memory and GrowSlot is not zero, it grows
	// the memory by a page, which hands control to the memory's allocator.
	ExportRestore = reservedPrefix + "restore"
	// ExportProbe returns the i32 1 in Code and 0 in Skeleton.
	ExportProbe = reservedPrefix + "probe"
)

const (
	// GrowSlot is the last slot that ExportRestore gets.
	GrowSlot = -1
	// Fuel is the work allowed between two calls of ImportCheck. One unit is
	// one simple instruction. The slowest use of it is to fault in a new page
	// with every store.
	Fuel = 1 << 18
	// StackStep is the call stack's allowance in a new or restored instance.
	StackStep = 64 << 10
	// MaxStack is the most allowance that the host grants. The native stack can
	// pass its allowance by one frame, and the engine doubles a stack that is
	// full, so it may allocate twice as much.
	MaxStack = 4 << 20
	// MaxFrame is the largest native stack frame that a function may have.
	MaxFrame = 1 << 20
	// MaxEstimate is the largest frame that Admit guesses.
	MaxEstimate = 32 << 10

	// ExtismModule is the name under which Code imports what the original
	// imports from Extism, so that the host can stand between the two.
	ExtismModule = reservedPrefix + "extism"
	extismOrigin = "extism:host/env"

	reservedPrefix = "promptcell:"
)
