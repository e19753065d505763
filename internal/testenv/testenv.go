// Package testenv builds the real modules that tests run, and finds the programs they need.
package testenv

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Path returns the absolute path of a slash-separated path in the checkout.
func Path(name string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", filepath.FromSlash(name))
}

// Missing skips the test for want of something, or fails it in CI, where all is installed.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is needed in CI", what)
	}
	t.Skipf("skipped: %s is not available", what)
}

// Program returns the path of a program, or calls Missing.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name)
	}
	return path
}

// CacheDir returns a folder for compiled code that test runs share, since compiling
// a Go module takes seconds. Tests of the cache itself use their own.
func CacheDir(t testing.TB) string {
	t.Helper()
	base, err := os.UserCacheDir()
	if err != nil {
		base = os.TempDir()
	}
	return filepath.Join(base, "promptcell-test")
}

// GoPlugin builds the Go package in a folder of the checkout as a plugin.
func GoPlugin(t testing.TB, dir string, flags ...string) []byte {
	t.Helper()
	out := filepath.Join(t.TempDir(), "plugin.wasm")
	args := append([]string{"build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-o", out}, flags...)
	build := exec.CommandContext(t.Context(), "go", append(args, ".")...)
	build.Dir = Path(dir)
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	Run(t, build)
	return Read(t, out)
}

// Wat assembles WebAssembly text. Each result is kept in testdata/assembled under the
// hash of its text and is committed, so that only a new or changed text needs wat2wasm.
func Wat(t testing.TB, text string) []byte {
	t.Helper()
	sum := sha256.Sum256([]byte(text))
	kept := Path(fmt.Sprintf("testdata/assembled/%x.hex", sum[:8]))
	if digits, err := os.ReadFile(kept); err == nil {
		if wasm, err := hex.DecodeString(strings.TrimSpace(string(digits))); err == nil && len(wasm) > 0 {
			return wasm
		}
	}
	dir := t.TempDir()
	in, out := filepath.Join(dir, "module.wat"), filepath.Join(dir, "module.wasm")
	Write(t, in, []byte(text))
	Run(t, exec.CommandContext(t.Context(), Program(t, "wat2wasm"), "--enable-all", "--no-check", "-o", out, in))
	wasm := Read(t, out)
	Write(t, kept, []byte(hex.EncodeToString(wasm)+"\n"))
	return wasm
}

// Run runs a command and fails the test, with the command's output, if it fails.
func Run(t testing.TB, command *exec.Cmd) string {
	t.Helper()
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}

// Read returns a file's content.
func Read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// Write writes a file, and the folders above it.
func Write(t testing.TB, path string, data []byte) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
}
