//go:build !unix

package pgtest

import (
	"os/exec"
	"testing"
)

func unprivileged(testing.TB, string) func(*exec.Cmd) { return func(*exec.Cmd) {} }
