package sandbox

import (
	"context"
	"slices"
	"strings"

	"github.com/tetratelabs/wazero/api"

	"github.com/promptcell/promptcell/sandbox/internal/admit"
	"github.com/promptcell/promptcell/sandbox/internal/wasi"
)

const (
	// stackCost is the cost of a byte of call stack: wazero doubles a full
	// stack, and leaves the old ones to the garbage collector.
	stackCost = 3
	// keptStack is the deepest stack that an idle instance holds on to.
	keptStack = 256 * kib
)

// hostFunction is something that a module can import.
type hostFunction struct {
	module, name string
	// signature has a letter for each parameter, a colon, and a letter for
	// each result: i for i32 and I for i64.
	signature string
	run       func(r *run, stack []uint64)
}

func (f *hostFunction) types() (params, results []api.ValueType) {
	decode := func(letters string) (types []api.ValueType) {
		for _, letter := range letters {
			if letter == 'i' {
				types = append(types, api.ValueTypeI32)
			} else {
				types = append(types, api.ValueTypeI64)
			}
		}
		return types
	}
	before, after, _ := strings.Cut(f.signature, ":")
	return decode(before), decode(after)
}

// Call implements [api.GoFunction].
func (f *hostFunction) Call(ctx context.Context, stack []uint64) {
	f.run(ctx.Value(instanceKey{}).(*instance).run, stack)
}

// guestFunctions lists what a module's author may import.
func guestFunctions(convention Convention) []hostFunction {
	functions := nativeFunctions()
	if convention == Extism {
		functions = extismFunctions()
	}
	for _, f := range wasi.Functions() {
		call := func(r *run, stack []uint64) { f.Call(&r.system, stack) }
		functions = append(functions, hostFunction{wasi.Module, f.Name, f.Signature, call})
	}
	return functions
}

// linkedFunctions lists what an admitted module does import. Each one costs
// time and memory to link, so the rest are left out.
func linkedFunctions(convention Convention, imports []admit.Extern) []hostFunction {
	functions := []hostFunction{
		{admit.HostModule, admit.ImportCheck, ":i", (*run).refuel},
		{admit.HostModule, admit.ImportOverflow, ":i", (*run).deepen},
		{admit.HostModule, admit.ImportTaint, ":", (*run).taint},
		{admit.HostModule, admit.ImportPut, "iI:", (*run).putGlobal},
		{admit.HostModule, admit.ImportGet, "i:I", (*run).getGlobal},
	}
	for _, f := range guestFunctions(convention) {
		if slices.ContainsFunc(imports, func(e admit.Extern) bool { return e.Module == f.module && e.Name == f.name }) {
			functions = append(functions, f)
		}
	}
	return functions
}

func (r *run) refuel(stack []uint64) {
	r.abortOn(r.checkpoint())
	stack[0] = admit.Fuel
}

// deepen lets the call stack grow by another step, which the budget pays for.
func (r *run) deepen(stack []uint64) {
	if r.stack += admit.StackStep; r.stack >= admit.MaxStack {
		r.abortOn(failure(ErrStackLimit, "%s", formatSize(admit.MaxStack)))
	}
	if added := r.stack - r.instance.stack; added > 0 {
		r.instance.stack = r.stack
		r.grown += stackCost * added
		r.abortOn(r.hold(r.held + stackCost*added))
	}
	stack[0] = admit.StackStep
}

func (r *run) taint([]uint64) { r.instance.tainted = true }

func (r *run) putGlobal(stack []uint64) { r.instance.globals[uint32(stack[0])] = stack[1] }

func (r *run) getGlobal(stack []uint64) {
	switch slot := int32(stack[0]); {
	case slot != admit.GrowSlot:
		stack[0] = r.instance.globals[slot]
	case r.instance.main.outOfStep():
		stack[0] = 1
	default:
		stack[0] = 0
	}
}
