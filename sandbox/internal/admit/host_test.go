package admit_test

import (
	"context"
	"errors"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/promptcell/promptcell/internal/testenv"
	"github.com/promptcell/promptcell/sandbox/internal/admit"
)

var (
	errOutOfFuel = errors.New("out of fuel")
	errOverflow  = errors.New("call stack exhausted")
)

// A host is the least runtime that an admitted module needs.
type host struct {
	wazero.Runtime
	fuel      int32 // what each check grants
	maxChecks int

	checks, stack, taints int
	slots                 map[int32]uint64
}

func newRuntime(ctx context.Context, config wazero.RuntimeConfig) wazero.Runtime {
	return wazero.NewRuntimeWithConfig(ctx, config.WithCoreFeatures(api.CoreFeaturesV2))
}

func openHost(ctx context.Context, config wazero.RuntimeConfig) (*host, error) {
	h := &host{
		Runtime: newRuntime(ctx, config),
		fuel:    admit.Fuel, maxChecks: 1 << 30, stack: admit.StackStep, slots: map[int32]uint64{},
	}
	i32, i64 := api.ValueTypeI32, api.ValueTypeI64
	builder := h.NewHostModuleBuilder(admit.HostModule)
	define := func(name string, params, results []api.ValueType, run func(stack []uint64)) {
		function := api.GoFunc(func(_ context.Context, stack []uint64) { run(stack) })
		builder.NewFunctionBuilder().WithGoFunction(function, params, results).Export(name)
	}
	define(admit.ImportCheck, nil, []api.ValueType{i32}, func(stack []uint64) {
		if h.checks++; h.checks > h.maxChecks {
			panic(errOutOfFuel)
		}
		stack[0] = uint64(h.fuel)
	})
	define(admit.ImportOverflow, nil, []api.ValueType{i32}, func(stack []uint64) {
		if h.stack >= admit.MaxStack {
			panic(errOverflow)
		}
		h.stack += admit.StackStep
		stack[0] = admit.StackStep
	})
	define(admit.ImportTaint, nil, nil, func([]uint64) { h.taints++ })
	define(admit.ImportPut, []api.ValueType{i32, i64}, nil, func(stack []uint64) { h.slots[int32(stack[0])] = stack[1] })
	define(admit.ImportGet, []api.ValueType{i32}, []api.ValueType{i64}, func(stack []uint64) { stack[0] = h.slots[int32(stack[0])] })
	_, err := builder.Instantiate(ctx)
	return h, err
}

func newHost(t testing.TB) *host {
	t.Helper()
	h, err := openHost(t.Context(), wazero.NewRuntimeConfig())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { h.Close(context.Background()) })
	return h
}

func moduleConfig(name string) wazero.ModuleConfig {
	return wazero.NewModuleConfig().WithName(name).WithStartFunctions()
}

// instantiate admits a module and starts it.
func (h *host) instantiate(ctx context.Context, wasm []byte, name string) (api.Module, error) {
	admitted, err := admit.Admit(wasm, nil)
	if err != nil {
		return nil, err
	}
	compiled, err := h.CompileModule(ctx, admitted.Code)
	if err != nil {
		return nil, err
	}
	module, err := h.InstantiateModule(ctx, compiled, moduleConfig(name))
	if err != nil {
		return nil, err
	}
	for _, segment := range admitted.Data {
		if !module.ExportedMemory(admit.ExportMemory).Write(segment.Offset, segment.Bytes) {
			panic("a segment lies outside the memory")
		}
	}
	_, err = module.ExportedFunction(admit.ExportStart).Call(ctx)
	return module, err
}

func (h *host) start(t testing.TB, wasm []byte) api.Module {
	t.Helper()
	module, err := h.instantiate(t.Context(), wasm, "")
	if err != nil {
		t.Fatal(err)
	}
	return module
}

// rewind gives a module its whole stack again after a trap, and keeps its globals.
func (h *host) rewind(t testing.TB, module api.Module) {
	t.Helper()
	call(t, module, admit.ExportSave)
	call(t, module, admit.ExportRestore)
	h.stack = admit.StackStep
}

// call returns the function's first result, if it has one.
func call(t testing.TB, module api.Module, name string, params ...uint64) uint64 {
	t.Helper()
	results, err := module.ExportedFunction(name).Call(t.Context(), params...)
	if err != nil {
		t.Fatalf("%s%v: %v", name, params, err)
	}
	return append(results, 0)[0]
}

// startGoGuest starts a real Go module, as it was built and as it is admitted.
func startGoGuest(t testing.TB) (h *host, original, admitted api.Module) {
	t.Helper()
	wasm := testenv.GoPlugin(t, "sandbox/internal/admit/testdata/guest")
	h = newHost(t)
	wasi_snapshot_preview1.MustInstantiate(t.Context(), h)
	original, err := h.InstantiateWithConfig(t.Context(), wasm, moduleConfig(""))
	if err != nil {
		t.Fatal(err)
	}
	admitted = h.start(t, wasm)
	call(t, original, "_initialize")
	call(t, admitted, "_initialize")
	return h, original, admitted
}

// longTest starts a test that the short run leaves out. That run is for the race detector,
// which makes compiling very slow and has nothing to find here: admission uses one goroutine.
func longTest(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("skipped in the short run")
	}
	t.Parallel()
}
