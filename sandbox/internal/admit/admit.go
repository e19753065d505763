// Package admit checks a WebAssembly module and rewrites it so that the host
// can bound its time, call stack and tables, and can save and restore its state.
//
// It reads every byte of a module in linear time and writes it out again, so
// the compiler never sees a count, an index or an encoding that was not checked
// here. Operand types are left to the compiler's validator: the injected code
// leaves the operand stack as it found it, so an ill-typed module stays ill-typed.
package admit

import (
	"errors"
	"fmt"

	"github.com/tetratelabs/wazero/api"
)

// ErrRefused matches every error that Admit returns.
var ErrRefused = errors.New("module refused")

// Module is an admitted module.
type Module struct {
	// Code is the rewritten module.
	Code []byte
	// Skeleton is Code with every function body replaced by a trap, except
	// that ExportProbe returns 0.
	Skeleton []byte
	Info     Info
	// Data is what the runtime writes to a new memory before it calls
	// ExportStart, in ascending order and without overlap.
	Data []Segment
	// Frames holds the call-stack bytes allowed for each function that the
	// original defines. Injected functions follow these in Code.
	Frames []uint32
}

// Segment is a part of a memory's initial contents.
type Segment struct {
	Offset uint32
	Bytes  []byte
}

// Info describes the module as its author wrote it.
type Info struct {
	Imports, Exports []Extern
	// Memory is nil unless the module defines its own.
	Memory *Memory
	// Slots is the number of values that ExportSave puts, numbered from 0.
	Slots int
	// InstanceBytes estimates the most that an instance holds on the Go heap,
	// apart from its memory and call stack.
	InstanceBytes int
	// PassiveBytes is the size of the passive data, which stays in Skeleton.
	PassiveBytes int
}

// Extern is an import or an export. Only imports have a Module, and only
// functions have Params and Results.
type Extern struct {
	Module, Name    string
	Kind            api.ExternType
	Params, Results []api.ValueType
}

// Memory is the size of a memory in pages. Max is 65536 when none is declared.
type Memory struct{ Min, Max uint32 }

// Admit checks and rewrites a module. The result does not share memory with wasm.
// A caller that has measured the native stack frames of an earlier result passes
// them: function i is then counted as frames[i] bytes, in place of an estimate.
func Admit(wasm []byte, frames []uint32) (admitted *Module, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case refusal:
			admitted, err = nil, cause
		default:
			panic(cause)
		}
	}()
	m := &module{measuredFrames: frames}
	m.read(wasm)
	code, skeleton := m.encode()
	return &Module{Code: code, Skeleton: skeleton, Info: m.info, Data: m.image, Frames: m.frames}, nil
}

// A refusal travels by panic from wherever it is found to Admit, which
// keeps an error check off every byte read.
type refusal string

func (r refusal) Error() string      { return string(r) }
func (refusal) Is(target error) bool { return target == ErrRefused }

func refuse(format string, args ...any) {
	panic(refusal(fmt.Sprintf(format, args...)))
}

func malformed(format string, args ...any) {
	refuse("the module is not valid WebAssembly: "+format, args...)
}

func unsupported(feature string) {
	refuse("the module uses %s; only the features of WebAssembly 2.0 are supported", feature)
}
