//go:build linux

package memory

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

// The tracker trusts that pages change hands only by faults.
func TestTheKernelMayNotRearrangePages(t *testing.T) {
	if _, err := os.Stat("/sys/kernel/mm/transparent_hugepage"); err != nil {
		t.Skip("this kernel has no huge pages")
	}
	m := newMemory(t, trackingSystem(t), bytes.Repeat([]byte{1}, wasmPage), 2*wasmPage)
	mappings, err := os.ReadFile("/proc/self/smaps")
	must(t, err)
	for _, start := range []*byte{&m.space[0], &m.space[wasmPage]} {
		address := strings.TrimPrefix(fmt.Sprintf("%p", start), "0x")
		found := regexp.MustCompile(`(?ms)^` + address + `-.*?^VmFlags:([^\n]*)`).FindSubmatch(mappings)
		if found == nil || !bytes.Contains(found[1], []byte(" nh")) || bytes.Contains(found[1], []byte(" mg")) {
			t.Errorf("the mapping at %s is %q", address, found)
		}
	}
}
