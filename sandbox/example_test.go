package sandbox_test

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/promptcell/promptcell/sandbox"
)

// A module that never returns fails its own call and nothing else. The program's
// main function must start with sandbox.ServeCompiler().
func Example() {
	// (module (func (export "spin") (loop (br 0))))
	wasm, _ := hex.DecodeString("0061736d0100000001040160000003020100070801047370696e00000a0901070003400c000b0b")
	runtime, err := sandbox.New(sandbox.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer runtime.Close()

	ctx, owner := context.Background(), runtime.NewOwner(sandbox.Share{})
	source := sandbox.Source{Digest: sha256.Sum256(wasm), Bytes: func() ([]byte, error) { return wasm, nil }}
	module, err := owner.Load(ctx, source, sandbox.Limits{})
	if err == nil {
		_, err = module.Call(ctx, sandbox.Call{Export: "spin", Limits: sandbox.Limits{Time: 50 * time.Millisecond}})
	}
	fmt.Println(errors.Is(err, sandbox.ErrTimeLimit), err)
	// Output: true time limit exceeded: 50ms
}
