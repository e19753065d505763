package admit

import (
	"bytes"
	"encoding/binary"

	"github.com/tetratelabs/wazero/api"
)

const (
	magic    = "\x00asm"
	preamble = magic + "\x01\x00\x00\x00"
)

const (
	sectionCustom = iota
	sectionType
	sectionImport
	sectionFunction
	sectionTable
	sectionMemory
	sectionGlobal
	sectionExport
	sectionStart
	sectionElement
	sectionCode
	sectionData
	sectionDataCount
	sectionTag
)

// sectionOrder lists the section ids in the order a module must have them.
const sectionOrder = "\x01\x02\x03\x04\x05\x06\x07\x08\x09\x0c\x0a\x0b"

type signature struct{ params, results []api.ValueType }

type global struct {
	kind    api.ValueType
	mutable bool
}

// A module is read and rewritten in one pass: each section leaves its part of
// the result in out, and what later sections need to know in the other fields.
// The index spaces are the original's.
type module struct {
	out   [sectionData + 1]vector
	info  Info
	image []Segment

	types     []signature
	functions []uint32 // the type of each
	globals   []global
	tables    []uint32 // the initial size of each; an imported one may have any
	elements  int
	hasMemory bool
	hasStart  bool
	start     uint32

	widestType        int // the most parameters or results in a type
	importedFunctions int
	importedGlobals   int

	tableEntries   int // at the start
	tableRoom      int // that table.grow can add
	growsTables    bool
	elementEntries int

	hasDataCount bool
	dataCount    int
	dataRead     int
	dataIsNamed  bool // by an instruction

	referable       map[uint32]bool   // the functions that ref.func may name
	importReferable bool              // call_indirect may reach the host
	referenceGlobal map[uint32]uint32 // from a function to the global that refers to it
	references      []uint32          // the keys of referenceGlobal, in order of first use
	injectedTypes   map[string]uint32

	locals                 uint64
	frames, measuredFrames []uint32
}

func (m *module) read(wasm []byte) {
	checkPreamble(wasm)
	m.referable = map[uint32]bool{}
	m.referenceGlobal = map[uint32]uint32{}
	m.injectedTypes = map[string]uint32{}
	file := &reader{data: wasm, pos: len(preamble)}
	allowed := []byte(sectionOrder)
	for file.left() > 0 {
		id, section := nextSection(file)
		if id == sectionCustom {
			section.name()
			continue
		}
		var inOrder bool
		if _, allowed, inOrder = bytes.Cut(allowed, []byte{id}); !inOrder {
			malformed("section %d is unknown, repeated or out of order", id)
		}
		m.readSection(id, section)
		section.finish()
	}
	if missing := len(m.functions) - m.importedFunctions - len(m.frames); missing > 0 {
		refuse("the file is truncated: %d functions have no code", missing)
	}
	if m.hasDataCount && m.dataCount != m.dataRead {
		malformed("it announces %d data segments and has %d", m.dataCount, m.dataRead)
	}
}

func checkPreamble(wasm []byte) {
	switch {
	case len(wasm) == 0:
		refuse("the file is empty")
	case len(wasm) < len(preamble) && bytes.HasPrefix([]byte(preamble), wasm):
		refuse("the file is truncated: it ends within its header")
	case len(wasm) < len(preamble) || !bytes.HasPrefix(wasm, []byte(magic)):
		refuse("the file is not a WebAssembly binary")
	case wasm[6] == 1 && wasm[7] == 0:
		refuse("the file is a WebAssembly component; build a core module instead, such as for wasip1 or wasm32-unknown-unknown")
	case !bytes.HasPrefix(wasm, []byte(preamble)):
		refuse("the file has WebAssembly binary version %d; only version 1 is supported", binary.LittleEndian.Uint32(wasm[len(magic):]))
	}
	limit{maxModuleBytes, "bytes"}.check(uint64(len(wasm)))
}

func nextSection(file *reader) (id byte, section *reader) {
	id = file.byte()
	if _, width := binary.Uvarint(file.data[file.pos:]); width == 0 {
		refuse("the file is truncated: it ends within the header of section %d", id)
	}
	size := file.u32()
	if uint64(size) > uint64(file.left()) {
		refuse("the file is truncated: section %d needs %d bytes and %d are left", id, size, file.left())
	}
	if id == sectionTag {
		unsupported(featureExceptions)
	}
	return id, &reader{data: file.bytes(size)}
}

func (m *module) readSection(id byte, r *reader) {
	switch id {
	case sectionType:
		m.readTypes(r)
	case sectionImport:
		m.readImports(r)
	case sectionFunction:
		m.readFunctions(r)
	case sectionTable:
		m.readTables(r)
	case sectionMemory:
		m.readMemories(r)
	case sectionGlobal:
		m.readGlobals(r)
	case sectionExport:
		m.readExports(r)
	case sectionStart:
		m.readStart(r)
	case sectionElement:
		m.readElements(r)
	case sectionDataCount:
		m.readDataCount(r)
	case sectionCode:
		m.readCode(r)
	case sectionData:
		m.readData(r)
	}
}

// encode adds the injected parts and writes the module with and without its code.
func (m *module) encode() (code, skeleton []byte) {
	m.inject()
	m.info.InstanceBytes = m.instanceBytes()
	var head, tail writer
	head.raw([]byte(preamble)...)
	for id := byte(sectionType); id <= sectionElement; id++ {
		head.section(id, m.out[id])
	}
	if m.dataIsNamed {
		head.raw(sectionDataCount).sized(*new(writer).u32(m.out[sectionData].count))
	}
	tail.section(sectionData, m.out[sectionData])
	assemble := func(bodies vector) []byte {
		w := make(writer, 0, len(head)+len(bodies.items)+len(tail)+16)
		w.raw(head...).section(sectionCode, bodies)
		return *w.raw(tail...)
	}
	return assemble(m.out[sectionCode]), assemble(m.stubs())
}

// instanceBytes follows the sizes of wazero's structures.
func (m *module) instanceBytes() int {
	const perEntry, perReference, perGlobal, perImport, perSegment = 8, 56, 128, 48, 24
	entries := m.tableEntries
	if m.growsTables {
		entries = (entries + m.tableRoom) * 5 / 4 // append leaves spare room
	}
	return entries*perEntry +
		(m.elementEntries+len(m.references))*perReference +
		int(m.out[sectionGlobal].count)*perGlobal +
		int(m.out[sectionImport].count)*perImport +
		(m.elements+int(m.out[sectionData].count))*perSegment
}

func (m *module) stubs() vector {
	var stubs vector
	for i := range m.out[sectionCode].count {
		if int(i) == len(m.frames)+int(helperProbe) {
			stubs.add().sized([]byte{0, opI32Const, 0, opEnd})
		} else {
			stubs.add().sized([]byte{0, opUnreachable, opEnd})
		}
	}
	return stubs
}
