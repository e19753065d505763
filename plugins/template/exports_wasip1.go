package main

import (
	"github.com/promptcell/promptcell/sdk/guest"
	"github.com/promptcell/promptcell/sdk/wire"
)

//go:wasmexport load
func load(size int32) int32 { return guest.Export(wire.ExportLoad, size) }

//go:wasmexport check
func check(size int32) int32 { return guest.Export(wire.ExportCheck, size) }

// The host calls these, which linters cannot see.
var _, _ = load, check
