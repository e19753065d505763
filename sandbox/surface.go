package sandbox

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/tetratelabs/wazero/api"

	"github.com/promptcell/promptcell/sandbox/internal/admit"
	"github.com/promptcell/promptcell/sandbox/internal/compile"
)

const (
	nativePrefix = "promptcell:v"
	buildAdvice  = "build it as a reactor for WASI preview 1 (in Go: GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared)"
)

// surface is what a module's imports and exports say about it.
type surface struct {
	convention Convention
	exports    map[string]bool // those that can be called
	// initialisers are the functions to run, in order, before the snapshot.
	initialisers []string
	// startsItself is set for a Haskell module, which Extism's SDK initialises
	// on the first call of every instance.
	startsItself bool
}

func (c Convention) exportType() string {
	if c == Native {
		return "(i32) -> i32"
	}
	return "() -> i32"
}

func (c Convention) callable(signature string) bool {
	if c == Native {
		return signature == "i:i"
	}
	return signature == ":i" || signature == ":"
}

// inspect refuses a module that cannot be served, and says what to do about it.
func inspect(artifact *compile.Artifact) (surface, error) {
	s := surface{convention: Extism, exports: map[string]bool{}, initialisers: []string{admit.ExportStart}}
	if slices.ContainsFunc(artifact.Info.Imports, func(e admit.Extern) bool { return e.Module == nativeModule }) {
		s.convention = Native
	}
	if err := checkImports(artifact.Info.Imports, s.convention); err != nil {
		return s, err
	}
	signatures := map[string]string{}
	for _, e := range artifact.Info.Exports {
		if e.Kind == api.ExternTypeFunc {
			signatures[e.Name] = signatureOf(e)
			s.exports[e.Name] = s.convention.callable(signatures[e.Name])
		}
	}
	maps.DeleteFunc(s.exports, func(name string, callable bool) bool {
		return !callable || name == "_start" || name == "_initialize" || name == "__wasm_call_ctors"
	})
	switch {
	case s.convention == Extism && signatures["hs_init"] != "":
		s.startsItself = true
	case Extism.callable(signatures["_initialize"]):
		s.initialisers = append(s.initialisers, "_initialize")
	case signatures["_start"] != "" && s.needsMain(artifact.Data):
		return s, failure(ErrRefused, "it is a command, which runs once and exits; %s", buildAdvice)
	case signatures["__wasm_call_ctors"] == ":":
		s.initialisers = append(s.initialisers, "__wasm_call_ctors")
	}
	return s, nil
}

// needsMain reports whether a module that exports _start is useless without it.
// Some Extism PDKs export it and never need it. Go's exports fail unless main
// is running, and the message that they fail with gives such a module away.
func (s *surface) needsMain(data []admit.Segment) bool {
	return s.convention == Native || len(s.exports) == 0 || slices.ContainsFunc(data, func(d admit.Segment) bool {
		return bytes.Contains(d.Bytes, []byte("wasmexport function called before runtime initialization"))
	})
}

func checkImports(imports []admit.Extern, convention Convention) error {
	offered := map[[2]string]string{}
	for _, f := range guestFunctions(convention) {
		offered[[2]string{f.module, f.name}] = f.signature
	}
	for _, e := range imports {
		name := quote(e.Module + "." + e.Name)
		switch want, known := offered[[2]string{e.Module, e.Name}]; {
		case strings.HasPrefix(e.Module, nativePrefix) && e.Module != nativeModule:
			return failure(ErrRefused, "it was built for the interface %s, and this host has %q; rebuild it with this version's SDK",
				quote(e.Module), nativeModule)
		case e.Kind != api.ExternTypeFunc:
			return failure(ErrRefused, "it imports the %s %s; a module must define its own, so link it without --import-memory, --import-table or -shared",
				api.ExternTypeName(e.Kind), name)
		case !known && e.Module == "env" && e.Name == "abort":
			return failure(ErrRefused, "it imports %s, which the host does not have; build AssemblyScript with --use abort=<a function of the module's own>", name)
		case !known:
			return failure(ErrRefused, "it imports %s, which the host does not have; use only the promptcell SDK or an Extism PDK, and %s", name, buildAdvice)
		case want != signatureOf(e):
			return failure(ErrRefused, "it imports %s with the wrong type; rebuild it with a current SDK or PDK", name)
		}
	}
	return nil
}

// signatureOf writes a function's type in the notation of hostFunction.
func signatureOf(e admit.Extern) string {
	letters := func(types []api.ValueType) []byte {
		out := bytes.Repeat([]byte{'?'}, len(types))
		for i, t := range types {
			switch t {
			case api.ValueTypeI32:
				out[i] = 'i'
			case api.ValueTypeI64:
				out[i] = 'I'
			}
		}
		return out
	}
	return string(letters(e.Params)) + ":" + string(letters(e.Results))
}
