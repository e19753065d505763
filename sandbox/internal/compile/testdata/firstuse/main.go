// Command firstuse makes wazero's first runtimes side by side, for the race detector to watch.
package main

import (
	"context"
	"sync"

	"github.com/tetratelabs/wazero"

	_ "github.com/promptcell/promptcell/sandbox/internal/compile"
)

func main() {
	var users sync.WaitGroup
	for range 8 {
		users.Go(func() { wazero.NewRuntime(context.Background()) })
	}
	users.Wait()
}
