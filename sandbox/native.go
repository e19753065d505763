package sandbox

import (
	"context"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/promptcell/promptcell/sandbox/internal/compile"
)

// nativeModule is what a module of the native convention imports from.
const nativeModule = nativePrefix + "1"

func nativeFunctions() []hostFunction {
	return []hostFunction{
		{nativeModule, "read", "i:", (*run).nativeRead},
		{nativeModule, "write", "ii:", (*run).nativeWrite},
		{nativeModule, "lookup", "iiii:i", (*run).nativeLookup},
	}
}

// nativeRead is read(ptr). It copies the input, or the last lookup's answer.
func (r *run) nativeRead(stack []uint64) {
	copy(r.view(stack[0], uint64(len(r.pending))), r.pending)
	r.Work(len(r.pending))
}

// nativeWrite is write(ptr, len). It appends to the output.
func (r *run) nativeWrite(stack []uint64) {
	r.checkOutput(uint64(len(r.output)) + uint64(uint32(stack[1])))
	data := r.view(stack[0], stack[1])
	r.output = append(r.output, data...)
	r.Work(len(data))
}

// nativeLookup is lookup(name_ptr, name_len, input_ptr, input_len). It returns
// the length of the answer, or -(n+1) for an error message of n bytes.
func (r *run) nativeLookup(stack []uint64) {
	answer, err := r.lookup(r.view(stack[0], stack[1]), r.view(stack[2], stack[3]))
	size := int32(len(answer))
	if err != nil {
		answer = []byte(guestWords([]byte(err.Error())))
		size = -int32(len(answer)) - 1
	}
	r.pending, stack[0] = answer, api.EncodeI32(size)
}

// view returns the guest's memory at an i32 address and length, or traps.
func (r *run) view(address, length uint64) []byte {
	memory, start := r.Memory(), uint64(uint32(address))
	end := start + uint64(uint32(length))
	if end > uint64(len(memory)) {
		r.abortOn(failure(ErrTrap, "out of bounds memory access"))
	}
	return memory[start:end:end]
}

func (r *run) checkOutput(size uint64) {
	if size > uint64(max(r.limits.Output, 0)) {
		r.abortOn(failure(ErrOutputLimit, "%s", formatSize(r.limits.Output)))
	}
}

// nativeLinker has a wazero runtime to itself, so that closing it frees everything.
type nativeLinker struct {
	runtime wazero.Runtime
	module  wazero.CompiledModule
}

func linkNative(artifact *compile.Artifact) (_ linker, err error) {
	ctx := context.Background()
	l := &nativeLinker{runtime: wazero.NewRuntimeWithConfig(ctx, artifact.RuntimeConfig())}
	if err = l.provide(ctx, linkedFunctions(Native, artifact.Info.Imports)); err == nil {
		l.module, err = l.runtime.CompileModule(ctx, artifact.Binary)
	}
	if err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

func (l *nativeLinker) provide(ctx context.Context, functions []hostFunction) error {
	builders := map[string]wazero.HostModuleBuilder{}
	for _, f := range functions {
		if builders[f.module] == nil {
			builders[f.module] = l.runtime.NewHostModuleBuilder(f.module)
		}
		params, results := f.types()
		builders[f.module].NewFunctionBuilder().WithGoFunction(&f, params, results).Export(f.name)
	}
	for _, builder := range builders {
		if _, err := builder.Instantiate(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (l *nativeLinker) instantiate(ctx context.Context, in *instance) (guest, error) {
	module, err := l.runtime.InstantiateModule(ctx, l.module, wazero.NewModuleConfig().WithName("").WithStartFunctions())
	if err != nil {
		return nil, err
	}
	return &nativeGuest{module: module, instance: in}, nil
}

func (l *nativeLinker) close() { _ = l.runtime.Close(context.Background()) } // it has no files to fail on

// functions calls a module's exports. Finding one allocates its call stack, so they are kept.
type functions struct {
	module api.Module
	found  map[string]api.Function
	stack  [2]uint64
}

func (f *functions) run(ctx context.Context, name string, first, second uint64) (uint64, error) {
	function := f.found[name]
	if function == nil {
		if f.found == nil {
			f.found = map[string]api.Function{}
		}
		function = f.module.ExportedFunction(name)
		f.found[name] = function
	}
	f.stack = [2]uint64{first, second}
	err := function.CallWithStack(ctx, f.stack[:])
	return f.stack[0], err
}

type nativeGuest struct {
	functions
	instance *instance
}

func (g *nativeGuest) call(export string, input []byte) (uint32, error) {
	status, err := g.run(g.instance.ctx, export, uint64(len(input)), 0)
	return uint32(status), err
}

func (g *nativeGuest) complaint(status uint32) []byte {
	if status == 0 {
		return nil
	}
	return g.instance.run.output
}

func (g *nativeGuest) invoke(export string) (uint32, error) { return g.call(export, nil) }

func (g *nativeGuest) dropStacks() { clear(g.found) }

func (g *nativeGuest) close() { _ = g.module.Close(context.Background()) } // it has no files to fail on
