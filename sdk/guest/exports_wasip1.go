package guest

import (
	"errors"

	"github.com/promptcell/promptcell/sdk/wire"
)

// served is global because exports are.
var served Module

// Serve puts a module behind the exports. Call it while the program initialises.
func Serve(module Module) { served = module }

//go:wasmexport describe
func describe(size int32) int32 { return Export(wire.ExportDescribe, size) }

//go:wasmexport render
func render(size int32) int32 { return Export(wire.ExportRender, size) }

//go:wasmexport complete
func complete(size int32) int32 { return Export(wire.ExportComplete, size) }

// Export is the body of an export, for modules that have more than the usual three.
func Export(name string, size int32) int32 {
	var reply wire.Reply
	if served == nil {
		reply = *Fail(errors.New("the plugin has no prompts: call sdk.Register from an init function, since main never runs"), wire.Faulty)
	} else {
		reply = Answer(served, name, readPending(size), sandbox{})
	}
	Write(&out, &reply)
	out.flush()
	return 0
}

// The host calls these, which linters cannot see.
var _, _, _ = describe, render, complete
