package compile

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/promptcell/promptcell/sandbox/internal/admit"
)

// An Artifact is a module whose native code is in memory.
type Artifact struct {
	Info admit.Info
	// Data is to be written to a new memory before the module starts.
	Data []admit.Segment
	// Binary is what to hand to a runtime made from RuntimeConfig. It has no
	// code of its own, so different modules can have the same Binary.
	Binary []byte
	// Size is the memory that the artifact holds, in bytes.
	Size int64

	config    wazero.RuntimeConfig
	nativeDir string
	close     func() error
}

// RuntimeConfig returns the configuration under which Binary has its code.
// Function listeners and WithCloseOnContextDone would lose that code.
func (a *Artifact) RuntimeConfig() wazero.RuntimeConfig {
	// wazero writes what else it compiles, such as Extism's kernel, to this
	// folder, and fails if the cache has been deleted meanwhile.
	_ = os.MkdirAll(a.nativeDir, 0o700)
	return a.config
}

// Close lets go of the code. Close the runtimes that use it first.
func (a *Artifact) Close() error { return a.close() }

func runtimeConfig(cache wazero.CompilationCache) wazero.RuntimeConfig {
	return wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2).
		WithDebugInfoEnabled(false).
		WithCompilationCache(cache)
}

// load verifies the entry in dir and brings its code into memory, after which
// the artifact needs none of the entry's files.
func load(ctx context.Context, dir string) (*Artifact, error) {
	inUse := flock.New(filepath.Join(dir, lockName))
	_, _ = inUse.TryRLock() // only advice to prune
	entry, native, err := verify(dir)
	if err != nil {
		return nil, errors.Join(err, inUse.Close())
	}
	removeUnlisted(entry.nativePath(dir))
	cache, err := wazero.NewCompilationCacheWithDir(dir)
	if err != nil {
		return nil, errors.Join(err, inUse.Close())
	}
	a := &Artifact{
		Info: entry.Info, Data: entry.Data, Binary: entry.Skeleton, Size: entry.memory(),
		config:    runtimeConfig(cache),
		nativeDir: filepath.Dir(entry.nativePath(dir)),
		close: sync.OnceValue(func() error {
			return errors.Join(cache.Close(context.Background()), inUse.Close())
		}),
	}
	if err := a.preload(ctx, entry.nativePath(dir), native); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	_ = os.Chtimes(dir, time.Time{}, time.Now())
	return a, nil
}

// preload leaves the code in the compilation cache's memory, which outlives the
// runtime. On a miss wazero would compile the skeleton's stubs and write them
// in the verified file's place.
func (a *Artifact) preload(ctx context.Context, path string, verified os.FileInfo) error {
	ctx = context.WithoutCancel(ctx)
	runtime := wazero.NewRuntimeWithConfig(ctx, a.config)
	defer runtime.Close(ctx)
	if _, err := runtime.CompileModule(ctx, a.Binary); err != nil {
		return err
	}
	now, err := os.Stat(path)
	if err == nil && (now.Size() != verified.Size() || !now.ModTime().Equal(verified.ModTime())) {
		return errDamaged
	}
	return err
}

// removeUnlisted deletes what wazero has added beside the native code, since no
// checksum covers it. Files that are still being written have an extension.
func removeUnlisted(native string) {
	dir, name := filepath.Split(native)
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if file.Name() != name && filepath.Ext(file.Name()) == "" {
			_ = os.RemoveAll(filepath.Join(dir, file.Name()))
		}
	}
}
