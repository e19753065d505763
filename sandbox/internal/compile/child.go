package compile

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"sync/atomic"
	"time"
)

// A child gets its job in jobVariable and the module on standard input, which
// the parent then holds open. It answers with an exit code and a message file
// in the job's folder, which it makes at once to show that it is a compiler.
// Its output streams may carry anything that the program's initialisers print.
const (
	jobVariable = "PROMPTCELL_COMPILE_JOB"
	messageName = "message"
)

// The exit codes are ones that other programs are unlikely to use.
const (
	exitDone = 80 + iota
	exitRefused
	exitTime
	exitMemory
	exitNoCompiler
	exitStorage
	exitOrphaned
)

func exitKinds() map[int]error {
	return map[int]error{exitRefused: ErrRefused, exitNoCompiler: ErrNoCompiler, exitStorage: errStorage}
}

// canBeChild records that this executable calls Serve.
var canBeChild atomic.Bool

// Serve lets this executable be its own compiler. Call it at the top of main.
// It returns at once, except in a child process, where it compiles and exits.
func Serve() {
	request, isChild := os.LookupEnv(jobVariable)
	if !isChild {
		canBeChild.Store(true)
		return
	}
	var task job
	if json.Unmarshal([]byte(request), &task) != nil {
		os.Exit(exitNoCompiler)
	}
	message := filepath.Join(task.Dir, messageName)
	if os.WriteFile(message, nil, 0o600) != nil {
		os.Exit(exitStorage)
	}
	err := task.serve()
	if err == nil {
		os.Exit(exitDone)
	}
	_ = os.WriteFile(message, []byte(err.Error()), 0o600)
	for code, kind := range exitKinds() {
		if errors.Is(err, kind) {
			os.Exit(code)
		}
	}
	os.Exit(exitNoCompiler)
}

func (j job) serve() error {
	if own := ownIdentity().build; own != j.Build {
		return fmt.Errorf("%w: the compiler is another version (%s) than this program (%s); use a promptcell binary of the same version",
			ErrNoCompiler, own, j.Build)
	}
	// The system's limit is for an allocation too sudden for the watchdog. It
	// also counts the stacks of threads, which are mostly never touched.
	const threadStacks = 256 << 20
	if err := limitMemory(j.Caps.Memory + j.Caps.Memory/2 + threadStacks); err != nil {
		return fmt.Errorf("%w: cannot cap the compiler's memory: %w", ErrNoCompiler, err)
	}
	debug.SetMemoryLimit(int64(j.Caps.Memory / 4 * 3))
	debug.SetGCPercent(200)
	go j.Caps.watch()

	wasm := make([]byte, j.Size)
	if _, err := io.ReadFull(os.Stdin, wasm); err != nil {
		j.abandon()
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		j.abandon()
	}()
	return j.run(context.Background(), wasm)
}

// abandon ends a child whose parent has gone.
func (j job) abandon() {
	if strings.HasPrefix(filepath.Base(j.Dir), stagingPrefix) {
		_ = os.RemoveAll(j.Dir)
	}
	os.Exit(exitOrphaned)
}

// watch ends the process when it passes a cap. The parent keeps the time too.
func (c caps) watch() {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	start := time.Now()
	for range time.Tick(10 * time.Millisecond) {
		metrics.Read(samples)
		if samples[0].Value.Uint64()-samples[1].Value.Uint64() > c.Memory {
			os.Exit(exitMemory)
		}
		if time.Since(start) > c.Time {
			os.Exit(exitTime)
		}
	}
}
