package admit_test

import (
	"bytes"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/promptcell/promptcell/sandbox/internal/admit"
	wt "github.com/promptcell/promptcell/sandbox/internal/wasmtest"
)

func expectRefusals(t *testing.T, cases map[string][]byte) {
	t.Helper()
	for want, wasm := range cases {
		want, _, _ = strings.Cut(want, " #")
		if _, err := admit.Admit(wasm, nil); !errors.Is(err, admit.ErrRefused) || !strings.Contains(err.Error(), want) {
			t.Errorf("want a refusal with %q, got: %v", want, err)
		}
	}
}

// code is a module whose one function has no locals.
func code(instructions ...byte) []byte { return wt.Function([]byte{0}, instructions) }

func only(id byte, content ...[]byte) []byte { return wt.Module(wt.Section(id, content...)) }

func name(text string) []byte { return wt.Sized([]byte(text)) }

func voidType() []byte { return wt.Section(wt.Types, wt.Repeated(1, 0x60, 0, 0)) }

func TestWrongFilesAreNamed(t *testing.T) {
	expectRefusals(t, map[string][]byte{
		"empty":                             nil,
		"not a WebAssembly binary":          []byte("(module)"),
		"not a WebAssembly binary #LFS":     []byte("version https://git-lfs.github.com/spec/v1\n"),
		"a WebAssembly component; build a ": []byte("\x00asm\x0d\x00\x01\x00"),
		"binary version 2":                  []byte("\x00asm\x02\x00\x00\x00"),
	})
}

func TestEveryTruncationIsNamed(t *testing.T) {
	wasm := buildProgram(randomChoices(1))
	whole := []int{len(wt.Module()), len(wt.Module(voidType()))} // these prefixes are modules
	for size := 1; size < len(wasm); size++ {
		if !slices.Contains(whole, size) {
			expectRefusals(t, map[string][]byte{"the file is truncated": wasm[:size]})
		}
	}
}

func TestLimitsAreNamed(t *testing.T) {
	wide := slices.Concat([]byte{0x60}, wt.Repeated(256, 0x7f), []byte{0})
	manyLocals := wt.Sized([]byte{1}, wt.Uint(50_000), []byte{0x7f, 0x0b})
	nested := func(op byte, depth int) []byte {
		return code(slices.Concat(bytes.Repeat([]byte{op, 0x40}, depth), bytes.Repeat([]byte{0x0b}, depth))...)
	}
	expectRefusals(t, map[string][]byte{
		"10001 types; the limit is 10000":                  only(wt.Types, wt.Repeated(10_001, 0x60, 0, 0)),
		"257 parameters or results in one type":            only(wt.Types, []byte{1, 0x60}, wt.Repeated(257, 0x7f), []byte{0}),
		"results in all its types; the limit is 100000":    only(wt.Types, wt.Repeated(400, wide...)),
		"1001 imports; the limit is 1000":                  only(wt.Imports, wt.Repeated(1001, 1, 'a', 0, 3, 0x7f, 0)),
		"20001 exports; the limit is 20000":                only(wt.Exports, wt.Repeated(20_001, 0, 0, 0)),
		"4097 bytes in one name; the limit is 4096":        only(wt.Custom, wt.Repeated(4097, 'a')),
		"100001 functions; the limit is 100000":            only(wt.Functions, wt.Repeated(100_001, 0)),
		"20001 globals; the limit is 20000":                only(wt.Globals, wt.Repeated(20_001, 0x7f, 0, 0x41, 0, 0x0b)),
		"1001 mutable globals; the limit is 1000":          only(wt.Globals, wt.Repeated(1001, 0x7f, 1, 0x41, 0, 0x0b)),
		"101 tables; the limit is 100":                     only(wt.Tables, wt.Repeated(101, 0x70, 0, 0)),
		"400000 table entries; the limit is 262144":        only(wt.Tables, wt.Repeated(2, append([]byte{0x70, 0}, wt.Uint(200_000)...)...)),
		"10001 element segments; the limit is 10000":       only(wt.Elements, wt.Repeated(10_001, 1, 0, 0)),
		"in its element segments; the limit is 262144":     only(wt.Elements, wt.Repeated(2, append([]byte{5, 0x70}, wt.Repeated(200_000, 0xd0, 0x70, 0x0b)...)...)),
		"200001 data segments; the limit is 200000":        only(wt.Data, wt.Repeated(200_001, 1, 0)),
		"bytes in one function; the limit is 8388608":      code(make([]byte, 8<<20)...),
		"3000000 locals in one function; the limit is 500": wt.Function([]byte{1}, wt.Uint(3_000_000), []byte{0x7f}),
		"nested blocks; the limit is 100000":               nested(0x02, 100_001),
		"501 nested loops; the limit is 500":               nested(0x03, 10_000),
		"targets in one br_table; the limit is 200000":     code(slices.Concat([]byte{0x41, 0, 0x0e}, wt.Repeated(200_001, 0), []byte{0})...),
		"201 exports; with 100000 functions the limit is 200": wt.Module(
			voidType(), wt.Section(wt.Functions, wt.Repeated(100_000, 0)), wt.Section(wt.Exports, wt.Repeated(201, 0, 0, 0))),
		"locals in all its functions; the limit is 4000000": wt.Module(
			voidType(), wt.Section(wt.Functions, wt.Repeated(81, 0)), wt.Section(wt.Code, wt.Repeated(81, manyLocals...))),
	})
}

func TestClaimedCountsAllocateNothing(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for id := byte(wt.Types); id <= wt.DataCount; id++ {
		for _, count := range []int{1<<32 - 1, 1 << 24, 150_000, 9_000} {
			if _, err := admit.Admit(only(id, wt.Uint(count)), nil); err == nil {
				t.Errorf("section %d passed with a count of %d and no items", id, count)
			}
		}
	}
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 256<<10 {
		t.Errorf("refusing allocated %d bytes", allocated)
	}
}

func TestInjectedPartsCannotBeNamed(t *testing.T) {
	expectRefusals(t, map[string][]byte{
		"unknown global 1 #fuel":          code(0x41, 1, 0x24, 1),
		"unknown global 2 #stack":         code(0x23, 2, 0x1a),
		"unknown global 0 #export":        only(wt.Exports, wt.Vector(append(name("fuel"), 3, 0))),
		"unknown imported global 0":       only(wt.Globals, wt.Repeated(1, 0x7f, 0, 0x23, 0, 0x0b)),
		"unknown function 1 #call":        code(0x10, 1),
		"unknown function 1 #ref.func":    code(0xd2, 1, 0x1a),
		"unknown function 0 #export":      only(wt.Exports, wt.Vector(append(name("f"), 0, 0))),
		"unknown function 0 #start":       only(wt.Start, []byte{0}),
		"unknown function 0 #element":     only(wt.Elements, wt.Repeated(1, 1, 0, 1, 0)),
		"unknown function 0 #global":      only(wt.Globals, wt.Repeated(1, 0x70, 0, 0xd2, 0, 0x0b)),
		"unknown type 1 #block":           code(0x02, 1, 0x0b),
		"unknown type 1 #call_indirect":   code(0x41, 0, 0x11, 1, 0),
		"unknown type 0 #function":        only(wt.Functions, wt.Repeated(1, 0)),
		"unknown type 0 #import":          only(wt.Imports, wt.Repeated(1, 1, 'a', 0, 0, 0)),
		"unknown label 1 #br":             code(0x10, 0, 0x0c, 1),
		"unknown label 1 #br_table":       code(0x10, 0, 0x41, 0, 0x0e, 1, 0, 1),
		"unknown local 0":                 code(0x20, 0, 0x1a),
		"1 bytes left over #early end":    code(0x10, 0, 0x0b),
		`"promptcell:sandbox", which is`:  wt.Module(voidType(), wt.Section(wt.Imports, []byte{1}, name(admit.HostModule), name("taint"), []byte{0, 0})),
		`"promptcell:extism", which is `:  wt.Module(voidType(), wt.Section(wt.Imports, []byte{1}, name(admit.ExtismModule), name("reset"), []byte{0, 0})),
		`"promptcell:restore", which is `: only(wt.Exports, []byte{1}, name(admit.ExportRestore), []byte{0, 0}),
		`"promptcell:memory", which is r`: only(wt.Exports, []byte{1}, name(admit.ExportMemory), []byte{2, 0}),
	})
}

func TestUnknownFeaturesAreNamed(t *testing.T) {
	expectRefusals(t, map[string][]byte{
		"threads #atomic":         code(0xfe, 3, 0),
		"threads #shared":         only(wt.Memories, wt.Repeated(1, 3, 1, 1)),
		"tail calls":              code(0x12, 0),
		"exception handling #try": code(0x06, 0x40, 0x0b),
		"exception handling #tag": only(13, wt.Repeated(0)),
		"(GC) #struct":            only(wt.Types, wt.Repeated(1, 0x5f, 0)),
		"(GC) #opcode":            code(0xfb, 0, 0),
		"memory64":                only(wt.Memories, wt.Repeated(1, 4, 1)),
		"multi-memory":            only(wt.Memories, wt.Repeated(2, 0, 1)),
		"multi-memory #access":    code(0x41, 0, 0x28, 0x42, 1, 0, 0x1a),
		"relaxed SIMD":            code(0xfd, 0x80, 2),
		"unknown opcode 0xff":     code(0xff),
		"unknown opcode 0xfc 18":  code(0xfc, 18),
		"unknown opcode 0xfd 154": code(0xfd, 0x9a, 1),
	})
}
