package admit_test

import (
	"math/rand/v2"
	"slices"

	wt "github.com/promptcell/promptcell/sandbox/internal/wasmtest"
)

// A program is a valid module written from a string of choices. Its functions
// nest blocks, loops and Go's dispatch loops, and branch on a pseudo-random
// state, so that any difference in the path taken shows in the globals.
//
// Global 0, "state", is that state. Global 1, "work", counts instructions run.
type program struct {
	choices []byte
	code    []byte
	depth   int // of open labels, all of which take no values
	callees int
}

const programFunctions = 4

func randomChoices(seed uint64) []byte {
	random := rand.New(rand.NewPCG(seed, 0))
	choices := make([]byte, 400)
	for i := range choices {
		choices[i] = byte(random.Uint32())
	}
	return choices
}

func buildProgram(choices []byte) []byte {
	p := &program{choices: choices}
	var bodies [][]byte
	for i := range programFunctions {
		p.code, p.callees = wt.Repeated(1, 2, 0x7f), i
		p.statements()
		bodies = append(bodies, wt.Sized(p.code, []byte{0x0b}))
	}
	export := func(name string, kind, index byte) []byte { return append(wt.Sized([]byte(name)), kind, index) }
	return wt.Module(
		wt.Section(wt.Types, wt.Repeated(1, 0x60, 0, 0)),
		wt.Section(wt.Functions, wt.Repeated(programFunctions, 0)),
		wt.Section(wt.Tables, wt.Repeated(1, 0x70, 0, programFunctions)),
		wt.Section(wt.Memories, wt.Repeated(1, 0, 1)),
		wt.Section(wt.Globals, wt.Repeated(2, 0x7f, 1, 0x41, 0, 0x0b)),
		wt.Section(wt.Exports, wt.Vector(
			export("run", 0, programFunctions-1), export("memory", 2, 0), export("state", 3, 0), export("work", 3, 1))),
		wt.Section(wt.Elements, wt.Repeated(1, 0, 0x41, 0, 0x0b, programFunctions, 0, 1, 2, 3)),
		wt.Section(wt.Code, wt.Vector(bodies...)),
	)
}

func (p *program) choose(n int) int {
	if len(p.choices) == 0 {
		return 0
	}
	choice := int(p.choices[0]) % n
	p.choices = p.choices[1:]
	return choice
}

func (p *program) emit(code ...byte) { p.code = append(p.code, code...) }

// random advances the state by an amount that differs from place to place,
// and pushes a number below n.
func (p *program) random(n int) {
	p.emit(0x23, 0, 0x41, 0x8d, 0xcc, 0xe5, 0, 0x6c, 0x41, byte(len(p.code)%64|1), 0x6a, 0x24, 0)
	p.emit(0x23, 0, 0x41, 16, 0x76, 0x41, byte(n), 0x70)
}

func (p *program) label() byte { return byte(p.choose(p.depth + 1)) }

func (p *program) statements() {
	for range 1 + p.choose(5) {
		p.statement()
	}
}

func (p *program) within(op byte, inner func()) {
	p.emit(op, 0x40)
	p.depth++
	inner()
	p.depth--
	p.emit(0x0b)
}

func (p *program) statement() {
	kinds := []func(){p.work, p.work, p.branch, p.call, p.bulk}
	if p.depth < 12 {
		kinds = append(kinds, p.block, p.loop, p.condition, p.dispatch)
	}
	kinds[p.choose(len(kinds))]()
}

func (p *program) work() {
	p.emit(slices.Repeat([]byte{0x23, 1, 0x41, 4, 0x6a, 0x24, 1}, 1+p.choose(256))...)
}

func (p *program) branch() {
	p.random(3)
	switch p.choose(3) {
	case 0:
		p.emit(0x45, 0x0d, p.label())
	case 1:
		p.emit(0x0e, 2, p.label(), p.label(), p.label())
	default:
		p.emit(0x45, 0x04, 0x40, 0x0f, 0x0b)
	}
}

func (p *program) call() {
	switch {
	case p.callees == 0:
	case p.choose(2) == 0:
		p.emit(0x10, byte(p.choose(p.callees)))
	default:
		p.random(p.callees)
		p.emit(0x11, 0, 0)
	}
}

func (p *program) bulk() {
	p.random(60)
	p.random(60)
	if p.choose(2) == 0 {
		p.random(60)
	} else {
		p.emit(0x41, byte(p.choose(60)))
	}
	p.emit([][]byte{{0xfc, 10, 0, 0}, {0xfc, 11, 0}}[p.choose(2)]...)
}

func (p *program) block() { p.within(0x02, p.statements) }

func (p *program) loop() {
	p.within(0x03, func() {
		p.statements()
		p.random(3)
		p.emit(0x0d, 0)
	})
}

func (p *program) condition() {
	p.random(2)
	p.within(0x04, func() {
		p.statements()
		if p.choose(2) == 0 {
			p.emit(0x05)
			p.statements()
		}
	})
}

// dispatch writes a loop as Go does, with jumps in both directions, past the
// table's end, through the wrong local, and from inside later blocks.
func (p *program) dispatch() {
	blocks := 1 + p.choose(4)
	p.within(0x03, func() {
		loop := p.depth
		p.emit(slices.Repeat([]byte{0x02, 0x40}, blocks)...)
		p.emit(0x20, 0, 0x0e, 3, byte(p.choose(blocks)), byte(p.choose(blocks)), byte(p.choose(blocks)), byte(p.choose(blocks)))
		for p.depth += blocks; p.depth > loop; {
			p.emit(0x0b)
			p.depth--
			p.statement()
			p.random(2)
			p.within(0x04, func() {
				p.emit(0x41, byte(p.choose(6)), 0x21, byte(p.choose(4)/3), 0x0c, byte(p.depth-loop))
			})
		}
	})
}
