// Command template is the engine that reads and renders text prompts inside the sandbox.
// The host embeds it: after a change here, run go generate ./host/internal/engine.
package main

import (
	"github.com/promptcell/promptcell/plugins/template/internal/module"
	"github.com/promptcell/promptcell/sdk/guest"
)

func init() { guest.Serve(&module.Engine{}) }

func main() {}
