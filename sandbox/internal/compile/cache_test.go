package compile

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"testing"
	"time"

	extism "github.com/extism/go-sdk"
	"github.com/tetratelabs/wazero"

	"github.com/promptcell/promptcell/internal/testenv"
	"github.com/promptcell/promptcell/sandbox/internal/admit"
	wt "github.com/promptcell/promptcell/sandbox/internal/wasmtest"
)

func TestEntriesOutliveTheCacheThatMadeThem(t *testing.T) {
	t.Parallel()
	options, source := Options{Dir: t.TempDir()}, answering(7)
	first := open(t, options)
	if first.Has(source.Source) || first.FolderError() != nil {
		t.Fatalf("a new cache has the module, or this problem: %v", first.FolderError())
	}
	expectAnswer(t, get(t, first, source), 7)
	first.Close()

	second := open(t, options)
	second.program = "" // a hit needs no compiler
	if !second.Has(source.Source) {
		t.Error("the entry has gone")
	}
	expectAnswer(t, get(t, second, source), 7)
	expectCompiles(t, source, 1)
	if second.Discard(source.Source); second.Has(source.Source) {
		t.Error("the entry was not discarded")
	}
}

func TestModulesWithOneSkeletonKeepTheirOwnCode(t *testing.T) {
	t.Parallel()
	c := open(t, Options{})
	one, two := get(t, c, answering(1)), get(t, c, answering(2))
	if !reflect.DeepEqual(one.Binary, two.Binary) {
		t.Fatal("Binary depends on a function's body")
	}
	expectAnswer(t, one, 1)
	expectAnswer(t, two, 2)
}

func TestArtifactCarriesWhatAdmissionFound(t *testing.T) {
	t.Parallel()
	c := open(t, Options{})
	for _, wasm := range [][]byte{
		wt.Module(),
		wt.Module(wt.Section(wt.Memories, wt.Repeated(1, 1, 0, 0))),
		testenv.Wat(t, `(module (import "a" "b" (func (param i64))) (memory 1) (data (i32.const 0) "hi") (export "f" (func 0)))`),
	} {
		want, _ := admit.Admit(wasm, nil)
		if got := get(t, c, sourceOf(wasm)); !reflect.DeepEqual(got.Info, want.Info) || !reflect.DeepEqual(got.Data, want.Data) {
			t.Errorf("got %+v and %v, want %+v and %v", got.Info, got.Data, want.Info, want.Data)
		}
	}
}

func TestDamageIsRepaired(t *testing.T) {
	t.Parallel()
	rewrite := func(change func([]byte) []byte) func(string) error {
		return func(path string) error { return os.WriteFile(path, change(testenv.Read(t, path)), 0o600) }
	}
	flip := func(at int) func(string) error {
		return rewrite(func(b []byte) []byte { b[(at+len(b))%len(b)] ^= 0x10; return b })
	}
	c, source := open(t, Options{}), answering(9)
	get(t, c, source).Close()
	dir := entryOf(t, c, source)
	entry, _, err := verify(dir)
	if err != nil {
		t.Fatal(err)
	}
	firstOffset := len(nativeMagic) + 1 + len(labelOf(filepath.Dir(entry.Native))) + 4
	for name, damage := range map[string]func(string) error{
		"missing":       os.Remove,
		"empty":         rewrite(func([]byte) []byte { return nil }),
		"truncated":     rewrite(func(b []byte) []byte { return b[:len(b)-1] }),
		"extended":      rewrite(func(b []byte) []byte { return append(b, 0) }),
		"flipped count": flip(firstOffset - 1),
		"flipped start": flip(firstOffset),
		"flipped code":  flip(300),
		"flipped end":   flip(-1),
	} {
		for _, file := range []string{manifestName, entry.Native} {
			t.Run(name, func(t *testing.T) {
				if err := damage(filepath.Join(dir, file)); err != nil {
					t.Fatal(err)
				}
				source.compiles.Store(0)
				expectAnswer(t, get(t, c, source), 9)
				expectAnswer(t, get(t, c, source), 9)
				expectCompiles(t, source, 1)
			})
		}
	}
}

func TestEntryUnderAnotherNameIsNotUsed(t *testing.T) {
	t.Parallel()
	c, one, two := open(t, Options{}), answering(1), answering(2)
	get(t, c, one).Close()
	if err := os.Rename(entryOf(t, c, one), entryOf(t, c, two)); err != nil {
		t.Fatal(err)
	}
	expectAnswer(t, get(t, c, two), 2)
}

func TestCodeThatVanishesWhileLoadingIsNoticed(t *testing.T) {
	t.Parallel()
	c, source := open(t, Options{}), answering(3)
	get(t, c, source).Close()
	dir := entryOf(t, c, source)
	entry, verified, err := verify(dir)
	cache, cacheErr := wazero.NewCompilationCacheWithDir(dir)
	if err := errors.Join(err, cacheErr, os.Remove(entry.nativePath(dir))); err != nil {
		t.Fatal(err)
	}
	stubs := &Artifact{Binary: entry.Skeleton, config: runtimeConfig(cache)}
	if err := stubs.preload(t.Context(), entry.nativePath(dir), verified); !errors.Is(err, errDamaged) {
		t.Errorf("loading stubs gave %v", err)
	}
	expectAnswer(t, get(t, c, source), 3)
}

// Extism compiles its kernel through the artifact's cache, into the entry.
func TestExtismGetsTheCode(t *testing.T) {
	t.Parallel()
	c := open(t, Options{})
	source := sourceOf(testenv.Wat(t, `(module (func (export "run") (result i32) (i32.const 0)))`))
	run := func(artifact *Artifact) {
		t.Helper()
		manifest := extism.Manifest{Wasm: []extism.Wasm{extism.WasmData{Data: artifact.Binary}}}
		plugin, err := extism.NewPlugin(t.Context(), manifest, extism.PluginConfig{RuntimeConfig: artifact.RuntimeConfig()}, unusedImports())
		if err != nil {
			t.Fatal(err)
		}
		defer plugin.Close(t.Context())
		if _, _, err := plugin.Call("run", nil); err != nil {
			t.Error(err)
		}
	}
	run(get(t, c, source))

	dir := entryOf(t, c, source)
	entry, _, _ := verify(dir)
	files, _ := filepath.Glob(filepath.Join(dir, "*", "*"))
	if len(files) != 2 {
		t.Fatalf("want the module and the kernel, got %v", files)
	}
	for _, file := range files {
		if file != entry.nativePath(dir) {
			testenv.Write(t, file, []byte("damaged"))
		}
	}
	run(get(t, c, source))

	held := get(t, c, source)
	c.Discard(source.Source)
	run(held)
	expectCompiles(t, source, 1)
}

func unusedImports() (functions []extism.HostFunction) {
	i32, i64 := extism.ValueTypeI32, extism.ValueTypeI64
	for name, types := range map[string][2][]extism.ValueType{
		admit.ImportCheck: {nil, {i32}}, admit.ImportOverflow: {nil, {i32}}, admit.ImportTaint: {},
		admit.ImportPut: {{i32, i64}, nil}, admit.ImportGet: {{i32}, {i64}},
	} {
		function := extism.NewHostFunctionWithStack(name, func(context.Context, *extism.CurrentPlugin, []uint64) {}, types[0], types[1])
		function.SetNamespace(admit.HostModule)
		functions = append(functions, function)
	}
	return functions
}

func TestCachesShareAFolder(t *testing.T) {
	t.Parallel()
	options, source := Options{Dir: t.TempDir()}, answering(5)
	const caches, callers = 3, 8
	artifacts := make([]*Artifact, caches*callers)
	var running sync.WaitGroup
	for i := range caches {
		c := open(t, options)
		for j := range callers {
			running.Go(func() {
				var err error
				if artifacts[i*callers+j], err = c.Get(t.Context(), source.Source); err != nil || c.FolderError() != nil {
					t.Error(err, c.FolderError())
				}
			})
		}
	}
	running.Wait()
	for _, artifact := range artifacts {
		expectAnswer(t, artifact, 5)
		artifact.Close()
	}
	if compiles := source.compiles.Load(); compiles > caches {
		t.Errorf("%d caches compiled %d times", caches, compiles)
	}
	if left, _ := os.ReadDir(filepath.Join(options.Dir, "compiled")); len(left) != 1 {
		t.Errorf("the folder holds %v", left)
	}
}

func TestPruningBoundsTheFolder(t *testing.T) {
	t.Parallel()
	c := open(t, Options{})
	held, popular := answering(200), answering(201)
	get(t, c, held)
	get(t, c, popular).Close()
	root := filepath.Dir(entryOf(t, c, held))
	c.maxBytes = diskUse(entryOf(t, c, held)) * 9 / 2
	c.room.Store(0)

	abandoned, active := filepath.Join(root, stagingPrefix+"old"), filepath.Join(root, stagingPrefix+"new")
	long := time.Now().Add(-2 * abandonedAfter)
	if err := errors.Join(os.Mkdir(abandoned, 0o700), os.Mkdir(active, 0o700), os.Chtimes(abandoned, long, long)); err != nil {
		t.Fatal(err)
	}
	for n := range byte(20) {
		get(t, c, answering(n)).Close()
		get(t, c, popular).Close()
	}
	if left := survey(root); len(left) != 4 || !c.Has(held.Source) || !c.Has(answering(19).Source) {
		t.Errorf("want four entries with the open one and the newest, got %v", left)
	}
	expectCompiles(t, popular, 1)
	if left, _ := filepath.Glob(filepath.Join(root, stagingPrefix+"*")); len(left) != 1 || left[0] != active {
		t.Errorf("want only the recent staging folder, got %v", left)
	}
}

func TestSmallEntriesShareOnePruning(t *testing.T) {
	t.Parallel()
	c := open(t, Options{})
	get(t, c, answering(0)).Close()
	entry := entryOf(t, c, answering(0))
	abandoned, long := filepath.Join(filepath.Dir(entry), stagingPrefix+"old"), time.Now().Add(-2*abandonedAfter)
	if err := errors.Join(os.Mkdir(abandoned, 0o700), os.Chtimes(abandoned, long, long)); err != nil {
		t.Fatal(err)
	}
	c.room.Store(diskUse(entry) * 5 / 2)
	for i, wantPruned := range []bool{false, false, true} {
		get(t, c, answering(byte(1+i))).Close()
		if _, err := os.Stat(abandoned); (err != nil) != wantPruned {
			t.Errorf("after %d more entries: %v", 1+i, err)
		}
	}
}

func BenchmarkWarmGet(b *testing.B) {
	c := open(b, Options{})
	source := sourceOf(testenv.GoPlugin(b, "sandbox/internal/admit/testdata/guest"))
	get(b, c, source)
	for b.Loop() {
		get(b, c, source).Close()
	}
}
