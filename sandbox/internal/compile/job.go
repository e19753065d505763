package compile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/promptcell/promptcell/sandbox/internal/admit"
)

const (
	maxNativeBytes = 256 << 20
	maxWorkers     = 8
)

// A job is one module to compile into the folder of a new entry.
type job struct {
	Build string
	Key   string
	Dir   string
	// NativeDir is the folder in Dir where the parent's wazero looks for code.
	NativeDir string
	Size      int
	Caps      caps
}

// caps bound a child process.
type caps struct {
	Time   time.Duration
	Memory uint64
}

// defaultCaps grow with the module, so that a small one cannot cost what a
// large honest one does.
func defaultCaps(moduleBytes int) caps {
	const mib = 1 << 20
	return caps{
		Time:   min(15*time.Second+time.Duration(moduleBytes/mib)*10*time.Second, 5*time.Minute) * raceSlowdown,
		Memory: min(512*mib+uint64(moduleBytes/mib)*64*mib, 4096*mib),
	}
}

// A failure is an error that has its own words and one of this package's kinds.
type failure struct {
	kind    error
	message string
}

func (f failure) Error() string { return f.message }
func (f failure) Unwrap() error { return f.kind }

func refused(format string, args ...any) error {
	return failure{ErrRefused, fmt.Sprintf(format, args...)}
}

func (j job) run(ctx context.Context, wasm []byte) error {
	ctx = experimental.WithCompilationWorkers(ctx, workers())
	err := j.store(ctx, wasm)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case isFileError(err):
		return fmt.Errorf("%w: %w", errStorage, err)
	}
	return err
}

func workers() int { return min(runtime.GOMAXPROCS(0), maxWorkers) }

func isFileError(err error) bool {
	return errors.As(err, new(*fs.PathError)) || errors.As(err, new(*os.LinkError))
}

func (j job) store(ctx context.Context, wasm []byte) error {
	module, native, err := j.compileMeasured(ctx, wasm)
	if err != nil {
		return err
	}
	// Compiling the skeleton shows which file wazero will look for.
	name, _, err := j.compile(ctx, module.Skeleton)
	if err != nil {
		return err
	}
	path := filepath.Join(j.NativeDir, name)
	if err := os.WriteFile(filepath.Join(j.Dir, path), native, 0o600); err != nil {
		return err
	}
	entry := manifest{
		Key: j.Key, Info: module.Info, Data: module.Data, Skeleton: module.Skeleton,
		Native: path, NativeSize: int64(len(native)), NativeChecksum: checksum(native),
	}
	return entry.write(j.Dir)
}

// compileMeasured returns native code in which no stack frame is larger than
// the module counts it to be. Where admission guessed wrong, the module is
// admitted and compiled once more with the real sizes.
func (j job) compileMeasured(ctx context.Context, wasm []byte) (*admit.Module, []byte, error) {
	var known []uint32
	for {
		module, err := admit.Admit(wasm, known)
		if err != nil {
			return nil, nil, err
		}
		_, native, err := j.compile(ctx, module.Code)
		if err != nil {
			return nil, nil, err
		}
		frames, err := frameSizes(native, len(module.Frames), runtime.GOARCH)
		if err != nil {
			return nil, nil, err
		}
		if largest := slices.Max(append(frames, 0)); largest > admit.MaxFrame {
			return nil, nil, refused("a function of the module needs %d bytes of stack; the limit is %d", largest, admit.MaxFrame)
		}
		short, wasteful := judge(module, frames)
		switch {
		case !short && (!wasteful || known != nil):
			return module, native, nil
		case known != nil:
			return nil, nil, refused("the module's stack frames cannot be bounded")
		}
		for _, size := range frames {
			known = append(known, size+64) // counting a frame can itself add to it
		}
	}
}

// judge compares the frames that a module counts with the real ones. Counting
// too much is safe, but a parser's or interpreter's large function could then
// recurse very little. The quicker the compile, the smaller a frame is worth another.
func judge(module *admit.Module, frames []uint32) (short, wasteful bool) {
	const smallFrame, codePerFrameByte = 2 << 10, 64
	worthMeasuring := uint32(max(smallFrame, len(module.Code)/codePerFrameByte))
	for i, size := range frames {
		counted := module.Frames[i]
		short = short || size > counted
		wasteful = wasteful || counted >= worthMeasuring && size < counted/2
	}
	return short, wasteful
}

// compile returns the name and content of the file in which wazero keeps the
// module's code, labelled for the parent.
func (j job) compile(ctx context.Context, binary []byte) (name string, native []byte, err error) {
	// A new folder each time, since Windows may refuse to delete one that a scanner has open.
	dir, err := os.MkdirTemp(j.Dir, "scratch")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(dir)
	cache, err := wazero.NewCompilationCacheWithDir(dir)
	if err != nil {
		return "", nil, fmt.Errorf("%w: %w", errStorage, err)
	}
	defer cache.Close(ctx)
	engine := wazero.NewRuntimeWithConfig(ctx, runtimeConfig(cache))
	defer engine.Close(ctx)
	if _, err := engine.CompileModule(ctx, binary); isFileError(err) {
		return "", nil, err
	} else if err != nil {
		return "", nil, refused("the module is not valid WebAssembly: %.400s", err)
	}
	files, _ := fs.Glob(os.DirFS(dir), "*/*")
	if len(files) != 1 {
		return "", nil, fmt.Errorf("%w: wazero makes no native code on this system", ErrNoCompiler)
	}
	if native, err = os.ReadFile(filepath.Join(dir, files[0])); err != nil {
		return "", nil, err
	}
	if len(native) > maxNativeBytes {
		return "", nil, refused("the module compiles to %d bytes; the limit is %d", len(native), maxNativeBytes)
	}
	native, err = relabel(native, labelOf(j.NativeDir))
	return filepath.Base(files[0]), native, err
}
