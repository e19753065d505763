//go:build !wasip1

package guest

// Serve puts a module behind the exports. Outside WebAssembly there are none, so it does
// nothing, and a plugin's package still builds for go test.
func Serve(Module) {}

// Reseed makes the global generators of math/rand follow the call's seed. Outside
// WebAssembly they vary anyway, so it does nothing.
func Reseed() {}
