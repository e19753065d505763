package compile

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// runChild has program do the job, and waits until that process has ended.
func runChild(ctx context.Context, program string, task job, wasm []byte) error {
	if _, isChild := os.LookupEnv(jobVariable); isChild {
		// Starting a child here would start another, without end.
		return fmt.Errorf("%w: this program was started as a compiler but does not call host.Init first", ErrNoCompiler)
	}
	request, err := json.Marshal(task)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, task.Caps.Time, task.Caps.timeError())
	defer cancel()

	var stderr head
	child := exec.CommandContext(ctx, program)
	child.Env = append(os.Environ(), jobVariable+"="+string(request), "GOTRACEBACK=none", fmt.Sprint("GOMAXPROCS=", workers()))
	child.Stderr = &stderr
	child.WaitDelay = time.Second
	child.SysProcAttr = childAttributes()
	stdin, err := child.StdinPipe()
	if err == nil {
		err = child.Start()
	}
	if err == nil {
		go stdin.Write(wasm) //nolint:errcheck // a child that stops reading says why when it exits
		_ = child.Wait()
	}
	switch {
	case err == nil && child.ProcessState.ExitCode() == exitDone:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return fmt.Errorf("%w: %w", ErrNoCompiler, err)
	}
	return task.explain(program, child.ProcessState, string(stderr))
}

// explain says why a child did not finish.
func (j job) explain(program string, state *os.ProcessState, stderr string) error {
	code := state.ExitCode()
	message, err := os.ReadFile(filepath.Join(j.Dir, messageName))
	switch kind := exitKinds()[code]; {
	case kind != nil:
		return failure{kind, cmp.Or(string(message), kind.Error())}
	case code == exitTime:
		return j.Caps.timeError()
	case code == exitMemory || wasRefusedMemory(stderr):
		return fmt.Errorf("%w: compiling the module takes more than %d MiB", ErrMemory, j.Caps.Memory>>20)
	case !state.Exited():
		return fmt.Errorf("the compiler was ended from outside (%s)", state)
	case err == nil:
		reason, _, _ := strings.Cut(stderr, "\n")
		return refused("the module made the compiler fail: %.200q", reason)
	}
	return fmt.Errorf("%w: %s did not answer as a compiler (%s); name a promptcell binary of the same version", ErrNoCompiler, program, state)
}

// wasRefusedMemory looks for the Go runtime's words for a failed allocation.
func wasRefusedMemory(stderr string) bool {
	return strings.Contains(stderr, "out of memory") || strings.Contains(stderr, "cannot allocate memory")
}

func (c caps) timeError() error {
	return fmt.Errorf("%w: compiling the module takes longer than %s", ErrTime, c.Time)
}

// head keeps the start of what is written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	const keep = 8 << 10
	*h = append(*h, p[:min(len(p), keep-len(*h))]...)
	return len(p), nil
}

func ownExecutable() string {
	// This link is still right after the file has been replaced by an upgrade. On other
	// systems the path is an ordinary one, which someone else could make.
	const link = "/proc/self/exe"
	if _, err := os.Stat(link); err == nil && runtime.GOOS == "linux" {
		return link
	}
	path, _ := os.Executable()
	return path
}
