package compile

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/promptcell/promptcell/internal/testenv"
	wt "github.com/promptcell/promptcell/sandbox/internal/wasmtest"
)

func capped(c *Cache, limits caps) *Cache {
	c.capsFor = func(int) caps { return limits }
	return c
}

func expectFailure(t *testing.T, c *Cache, source *counted, kind error, words string) {
	t.Helper()
	if _, err := c.Get(t.Context(), source.Source); !errors.Is(err, kind) || !strings.Contains(err.Error(), words) {
		t.Errorf("want %q with %q, got: %v", kind, words, err)
	}
	if left, _ := os.ReadDir(filepath.Dir(entryOf(t, c, source))); len(left) != 0 {
		t.Errorf("the failure left %v", left)
	}
}

func TestRefusalsComeBackFromTheChild(t *testing.T) {
	t.Parallel()
	c := open(t, Options{})
	for words, wasm := range map[string][]byte{
		"the file is empty":              nil,
		"4294967295 types; the limit is": wt.Module(wt.Section(wt.Types, wt.Uint(1<<32-1))),
		"3000000 locals in one function": wt.Function([]byte{1}, wt.Uint(3_000_000), []byte{0x7f}),
		"nested loops":                   wt.Function([]byte{0}, bytes.Repeat([]byte{0x03, 0x40}, 10_000), bytes.Repeat([]byte{0x0b}, 10_000)),
		"is not valid WebAssembly: ":     wt.Function([]byte{0, 0x42, 0, 0x24, 0}),
	} {
		expectFailure(t, c, sourceOf(wasm), ErrRefused, words)
	}
}

func TestTimeCapEndsACompile(t *testing.T) {
	t.Parallel()
	c := capped(open(t, Options{}), caps{Time: 100 * time.Millisecond, Memory: 2 << 30})
	table := slices.Concat([]byte{0x02, 0x40, 0x23, 0, 0x0e}, wt.Repeated(190_000, 0), []byte{0, 0x0b})
	for _, source := range []*counted{slowToCompile(), sourceOf(wt.Function([]byte{0}, bytes.Repeat(table, 10)))} {
		expectFailure(t, c, source, ErrTime, "longer than 100ms")
	}
}

func TestMemoryCapEndsACompile(t *testing.T) {
	t.Parallel()
	c := capped(open(t, Options{}), caps{Time: 2 * time.Minute, Memory: 48 << 20})
	loads := wt.Function([]byte{0, 0x41, 0}, bytes.Repeat([]byte{0x28, 0, 0}, 300_000), []byte{0x24, 0})
	for _, source := range []*counted{slowToCompile(), sourceOf(loads)} {
		expectFailure(t, c, source, ErrMemory, "more than 48 MiB")
	}
	expectAnswer(t, get(t, c, answering(1)), 1)
}

// started returns a channel that is closed when the source has a compile slot.
func started(source *counted) <-chan struct{} {
	signal, read := make(chan struct{}), source.Bytes
	source.Bytes = func() ([]byte, error) {
		close(signal)
		return read()
	}
	return signal
}

func TestCancellingAndClosingEndCompiles(t *testing.T) {
	t.Parallel()
	c := open(t, Options{})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c.slots = make(chan struct{}, 2)
	results := make(chan error)
	for i, ctx := range []context.Context{ctx, t.Context()} {
		source := slowToCompile()
		source.Digest[0] += byte(i)
		running := started(source)
		go func() {
			_, err := c.Get(ctx, source.Source)
			results <- err
		}()
		<-running
	}

	queued := answering(1)
	impatient, stop := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer stop()
	if _, err := c.Get(impatient, queued.Source); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("with every slot taken, Get gave %v", err)
	}
	expectCompiles(t, queued, 0)

	if cancel(); !errors.Is(<-results, context.Canceled) {
		t.Error("cancelling did not end the compile")
	}
	if c.Close(); !errors.Is(<-results, errClosed) {
		t.Error("closing did not end the compile")
	}
}

func TestChildEndsWithItsParent(t *testing.T) {
	t.Parallel()
	wasm, _ := slowToCompile().Bytes()
	dir, err := os.MkdirTemp(t.TempDir(), stagingPrefix)
	if err != nil {
		t.Fatal(err)
	}
	request, _ := json.Marshal(job{Build: ownIdentity().build, Dir: dir, Size: len(wasm), Caps: defaultCaps(len(wasm))})
	child := exec.CommandContext(t.Context(), ownExecutable())
	child.Env = append(os.Environ(), jobVariable+"="+string(request))
	child.Stdin = bytes.NewReader(wasm) // the pipe then closes, as it does when a parent dies
	_ = child.Run()
	if code := child.ProcessState.ExitCode(); code != exitOrphaned {
		t.Errorf("the child exited with %d, want %d", code, exitOrphaned)
	}
}

func TestWithNoCompilerOnlyTrustedModulesLoad(t *testing.T) {
	t.Parallel()
	for words, change := range map[string]func(*Cache){
		"call host.Init at the top of main": func(c *Cache) { c.program = "" },
		"no-such-program":                   func(c *Cache) { c.program = filepath.Join(t.TempDir(), "no-such-program") },
		"did not answer as a compiler":      func(c *Cache) { c.program = testenv.Program(t, "go") },
		"is another version":                func(c *Cache) { c.identity.build += " and more" },
	} {
		c, source := open(t, Options{}), answering(4)
		change(c)
		expectFailure(t, c, source, ErrNoCompiler, words)
		source.Trusted = true
		expectAnswer(t, get(t, c, source), 4)
	}
}

func TestAnotherProgramCanCompile(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "compiler.exe")
	testenv.Run(t, exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", program, "./testdata/compiler"))
	expectAnswer(t, get(t, open(t, Options{Program: program}), answering(6)), 6)
}
