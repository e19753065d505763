package guest

import (
	"runtime"
	"time"
)

const (
	// spareHeap is room for an ordinary call, so that it need not grow the memory. It is
	// never written, and it is well below the 4 MiB at which the collector first starts.
	spareHeap = 1 << 20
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
	findGenerator()
	return 0
}

//go:noinline
func growStack(i int) byte {
	var frame [spareStack]byte
	frame[i] = 1
	return frame[spareStack-1-i]
}

// The host calls it, which linters cannot see.
var _ = warm
