package compile

import (
	"os"
	"syscall"
)

// limitMemory caps the process's writable mappings, which leaves out the
// address space that Go only reserves.
func limitMemory(bytes uint64) error {
	// If the machine runs out first, the kernel should end this process and not the server.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	if raceSlowdown > 1 {
		return nil // the race detector maps many times what is used
	}
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_DATA, &limit); err != nil {
		return err
	}
	limit.Cur = min(limit.Cur, bytes)
	return syscall.Setrlimit(syscall.RLIMIT_DATA, &limit)
}

// childAttributes keep a terminal's interrupt, which is for the parent, from the child.
func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
