//go:build !linux && !windows

package compile

import "syscall"

// limitMemory leaves the cap to the watchdog: macOS does not enforce resource
// limits on mapped memory.
func limitMemory(uint64) error { return nil }

// childAttributes keep a terminal's interrupt, which is for the parent, from the child.
func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
