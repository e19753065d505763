package sandbox

import (
	"context"
	"maps"

	extism "github.com/extism/go-sdk"
	"github.com/tetratelabs/wazero/api"

	"github.com/promptcell/promptcell/sandbox/internal/admit"
	"github.com/promptcell/promptcell/sandbox/internal/compile"
)

// Extism's SDK links and calls these guests, and supplies the kernel: the
// module that holds input, output and the blocks that a guest allocates.
// The SDK's own imports are unmetered, unbounded and slow, so admission points
// the guest at those below instead. The SDK's WASI stays off, and with it the
// switch that sends a guest's output to the process's stdout.
const (
	extismModule     = "extism:host/env"
	extismUserModule = "extism:host/user"

	maxVariableBytes = 1 * mib
)

func extismFunctions() []hostFunction {
	return append(kernelFunctions(), []hostFunction{
		{extismModule, "error_set", "I:", (*run).extismSetError},
		{extismModule, "error_get", ":I", func(r *run, stack []uint64) { stack[0] = r.errorBlock }},
		{extismModule, "config_get", "I:I", (*run).extismConfig},
		{extismModule, "var_get", "I:I", (*run).extismGetVariable},
		{extismModule, "var_set", "II:", (*run).extismSetVariable},
		{extismModule, "get_log_level", ":i", returnZero}, // trace: everything is kept
		{extismModule, "log_trace", "I:", (*run).extismLog},
		{extismModule, "log_debug", "I:", (*run).extismLog},
		{extismModule, "log_info", "I:", (*run).extismLog},
		{extismModule, "log_warn", "I:", (*run).extismLog},
		{extismModule, "log_error", "I:", (*run).extismLog},
		{extismModule, "http_request", "II:I", (*run).extismHTTP},
		{extismModule, "http_status_code", ":i", returnZero},
		{extismModule, "http_headers", ":I", returnZero},
		{extismUserModule, "lookup", "II:I", (*run).extismLookup},
	}...)
}

func returnZero(_ *run, stack []uint64) { stack[0] = 0 }

func (r *run) extismSetError(stack []uint64) {
	r.errorBlock, r.errorText = stack[0], nil
	if text := r.block(stack[0]); len(text) > 0 {
		r.errorText = []byte(guestWords(text))
	}
}

func (r *run) extismConfig(stack []uint64) {
	stack[0] = r.newBlock([]byte(r.request.Config[string(r.block(stack[0]))]))
}

func (r *run) extismGetVariable(stack []uint64) {
	stack[0] = r.newBlock([]byte(r.vars.values[r.takeVariable(stack[0])]))
}

func (r *run) extismSetVariable(stack []uint64) {
	r.vars.set(r.takeVariable(stack[0]), r.takeVariable(stack[1]))
	r.checkVariables(r.vars.size)
}

// takeVariable returns a name or a value and frees its block, as Extism's imports do.
func (r *run) takeVariable(offset uint64) string {
	data := r.block(offset)
	r.checkVariables(len(data)) // first, since the budget does not see the copy
	text := string(data)
	r.callKernel("free", offset, 0)
	return text
}

func (r *run) checkVariables(size int) {
	if size > maxVariableBytes {
		r.abortOn(failure(ErrMemoryLimit, "%s of variables", formatSize(maxVariableBytes)))
	}
}

func (r *run) extismLog(stack []uint64) {
	r.Print(r.block(stack[0]))
	r.Print([]byte{'\n'})
	r.callKernel("free", stack[0], 0)
}

func (r *run) extismHTTP([]uint64) {
	r.abortOn(failure(ErrTrap, "it made an HTTP request, and modules have no network"))
}

// extismLookup is lookup(name, input). It returns the answer's block, or 0 if
// the lookup failed, with the reason in the log. Extism has no empty block, so
// an empty answer is 0 too.
func (r *run) extismLookup(stack []uint64) {
	answer, err := r.lookup(r.block(stack[0]), r.block(stack[1]))
	if err != nil {
		answer = nil
		r.Print([]byte("lookup: " + err.Error() + "\n"))
	}
	stack[0] = r.newBlock(answer)
}

// variables are Extism's. Those set before a snapshot belong to it, and are
// copied when a step first changes them.
type variables struct {
	values map[string]string
	size   int
	own    bool
}

func (v *variables) set(name, value string) {
	const perEntry = 64
	if !v.own {
		shared := v.values
		v.values, v.own = make(map[string]string, len(shared)), true
		maps.Copy(v.values, shared)
	}
	if old, exists := v.values[name]; exists {
		delete(v.values, name)
		v.size -= perEntry + len(name) + len(old)
	}
	if value != "" {
		v.values[name] = value
		v.size += perEntry + len(name) + len(value)
	}
}

func (v *variables) frozen() variables { return variables{values: v.values, size: v.size} }

type extismLinker struct{ plugin *extism.CompiledPlugin }

func linkExtism(artifact *compile.Artifact) (linker, error) {
	var imports []extism.HostFunction
	for _, f := range linkedFunctions(Extism, artifact.Info.Imports) {
		params, results := f.types()
		call := func(ctx context.Context, _ *extism.CurrentPlugin, stack []uint64) {
			in := ctx.Value(instanceKey{}).(*instance)
			if g := in.guest.(*extismGuest); g.kernel.module == nil {
				g.kernel.module = ctx.Value(extism.PluginCtxKey("extism")).(api.Module)
			}
			f.run(in.run, stack)
		}
		function := extism.NewHostFunctionWithStack(f.name, call, params, results)
		if function.Namespace = f.module; f.module == extismModule {
			function.Namespace = admit.ExtismModule
		}
		imports = append(imports, function)
	}
	manifest := extism.Manifest{Wasm: []extism.Wasm{extism.WasmData{Data: artifact.Binary}}}
	config := extism.PluginConfig{RuntimeConfig: artifact.RuntimeConfig()}
	plugin, err := extism.NewCompiledPlugin(context.Background(), manifest, config, imports)
	if err != nil {
		return nil, err
	}
	return extismLinker{plugin}, nil
}

func (l extismLinker) instantiate(ctx context.Context, in *instance) (guest, error) {
	plugin, err := l.plugin.Instance(ctx, extism.PluginInstanceConfig{})
	if err != nil {
		return nil, err
	}
	plugin.SetLogger(func(extism.LogLevel, string) {}) // the SDK's own chatter
	return &extismGuest{plugin: plugin, instance: in}, nil
}

func (l extismLinker) close() { _ = l.plugin.Close(context.Background()) } // it has no files to fail on

type extismGuest struct {
	plugin   *extism.Plugin
	instance *instance
	kernel   functions // known from the first host call on
}

func (g *extismGuest) call(export string, input []byte) (status uint32, err error) {
	status, g.instance.run.output, err = g.plugin.CallWithContext(g.instance.ctx, export, input)
	return status, err
}

func (g *extismGuest) complaint(uint32) []byte { return g.instance.run.errorText }

// invoke also blanks the kernel, so restoring a guest restores both memories.
func (g *extismGuest) invoke(export string) (uint32, error) {
	if err := g.resetKernel(); err != nil {
		g.instance.run.failed = noMemory(err)
		return 0, err
	}
	return g.call(export, nil)
}

// dropStacks has nothing to do: the SDK makes a new stack for every call.
func (*extismGuest) dropStacks() {}

func (g *extismGuest) close() { _ = g.plugin.Close(context.Background()) } // it has no files to fail on
