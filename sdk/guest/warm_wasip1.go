package guest

import (
	"runtime"
	"time"
)

const (
	// spareHeap is room for an ordinary call, so that it need not grow the memory. It is
	// never written, and it is well below the 4 MiB at which the collector first starts.
	spareHeap = 3 << 19
	// spareStack saves each call from copying its stack as it deepens.
	spareStack = 48 << 10
)

//go:wasmexport warm
func warm(int32) int32 {
	if served == nil {
		return 0
	}
	served.Warm()
	_ = time.Now().Format(time.RFC3339)
	runtime.KeepAlive(make([]byte, spareHeap))
	runtime.GC()
	// A collection shrinks the stack and empties the allocator's caches: refill both.
	growStack(0)
	served.Warm()
	openSizeClasses()
	findGenerator()
	return 0
}

// openSizeClasses gives the allocator a span for each size of short text or list. Opening one
// during a call would be a fifth of its time.
func openSizeClasses() {
	for size := 8; size <= 2048; size += max(8, size/16) {
		runtime.KeepAlive(allocate[byte](size))
		if size <= 512 {
			runtime.KeepAlive(allocate[*byte](size / 8))
		}
	}
	// All long texts share one class, whose bookkeeping is allocated on first use.
	runtime.KeepAlive(allocate[byte](33 << 10))
}

//go:noinline
func allocate[T any](count int) []T { return make([]T, count) }

//go:noinline
func growStack(i int) byte {
	var frame [spareStack]byte
	frame[i] = 1
	return frame[spareStack-1-i]
}

// The host calls it, which linters cannot see.
var _ = warm
