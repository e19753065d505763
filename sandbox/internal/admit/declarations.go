package admit

import (
	"math"

	"github.com/tetratelabs/wazero/api"
)

const externTag = 4

func (m *module) readTypes(r *reader) {
	values := 0
	for range r.count(limit{maxTypes, "types"}) {
		switch form := r.byte(); form {
		case typeFunc:
		case 0x4e, 0x4f, 0x50, 0x5e, 0x5f:
			unsupported(featureGC)
		default:
			malformed("unknown kind of type 0x%02x", form)
		}
		sig := signature{params: readValueTypes(r), results: readValueTypes(r)}
		values += len(sig.params) + len(sig.results)
		limit{maxTypeValues, "parameters and results in all its types"}.check(uint64(values))
		m.widestType = max(m.widestType, len(sig.params), len(sig.results))
		m.types = append(m.types, sig)
		sig.write(m.out[sectionType].add())
	}
}

func (s signature) write(w *writer) { w.raw(typeFunc).sized(s.params).sized(s.results) }

func readValueTypes(r *reader) []api.ValueType {
	var types []api.ValueType
	for range r.count(limit{maxArity, "parameters or results in one type"}) {
		types = append(types, r.valueType())
	}
	return types
}

func (m *module) readImports(r *reader) {
	for range r.count(limit{maxImports, "imports"}) {
		extern := Extern{Module: r.name()}
		if extern.Module == HostModule || extern.Module == ExtismModule {
			refuse("the module imports from %q, which is reserved", extern.Module)
		}
		from := r.pos
		extern.Name, extern.Kind = r.name(), readKind(r)
		switch extern.Kind {
		case api.ExternTypeFunc:
			sig := m.types[m.readFunction(r)]
			extern.Params, extern.Results = sig.params, sig.results
		case api.ExternTypeTable:
			readTable(r)
			m.tables = append(m.tables, math.MaxUint32)
		case api.ExternTypeMemory:
			m.readMemory(r)
		case api.ExternTypeGlobal:
			m.readGlobalType(r)
		}
		m.info.Imports = append(m.info.Imports, extern)
		source := extern.Module
		if source == extismOrigin {
			source = ExtismModule
		}
		m.out[sectionImport].add().sized([]byte(source)).raw(r.data[from:r.pos]...)
	}
	m.importedFunctions, m.importedGlobals = len(m.functions), len(m.globals)
}

func readKind(r *reader) api.ExternType {
	kind := r.byte()
	if kind == externTag {
		unsupported(featureExceptions)
	}
	if kind > externTag {
		malformed("unknown kind of import or export 0x%02x", kind)
	}
	return kind
}

func (m *module) readFunctions(r *reader) {
	for range r.count(limit{maxFunctions, "functions"}) {
		m.out[sectionFunction].add().u32(m.readFunction(r))
	}
}

func (m *module) readFunction(r *reader) (typeIndex uint32) {
	typeIndex = r.index(len(m.types), "type")
	m.functions = append(m.functions, typeIndex)
	return typeIndex
}

type table struct {
	kind      api.ValueType
	low, high uint32
}

// readTables gives each table a maximum: an equal share of the entries that
// their initial sizes leave.
func (m *module) readTables(r *reader) {
	tables := make([]table, r.count(limit{maxTables, "tables"}))
	var initial uint64
	for i := range tables {
		tables[i] = readTable(r)
		initial += uint64(tables[i].low)
	}
	limit{maxTableEntries, "table entries"}.check(initial)
	for _, t := range tables {
		high := min(t.high, t.low+uint32(maxTableEntries-initial)/uint32(len(tables)))
		m.tables = append(m.tables, t.low)
		m.tableEntries += int(t.low)
		m.tableRoom += int(high - t.low)
		m.out[sectionTable].add().raw(t.kind, 1).u32(t.low).u32(high)
	}
}

func readTable(r *reader) table {
	if r.peek() == typeVoid { // a table with an initial value
		unsupported(featureTypedReferences)
	}
	t := table{kind: r.referenceType()}
	t.low, t.high = r.bounds(math.MaxUint32)
	return t
}

func (m *module) readMemories(r *reader) {
	for range r.u32() {
		from := r.pos
		m.info.Memory = m.readMemory(r)
		m.out[sectionMemory].add().raw(r.data[from:r.pos]...)
	}
}

func (m *module) readMemory(r *reader) *Memory {
	low, high := r.bounds(maxPages)
	if m.hasMemory {
		unsupported(featureMultiMemory)
	}
	m.hasMemory = true
	return &Memory{Min: low, Max: high}
}

func (m *module) readGlobals(r *reader) {
	for range r.count(limit{maxGlobals, "globals"}) {
		from := r.pos
		m.readGlobalType(r)
		m.copyConstant(r, m.out[sectionGlobal].add().raw(r.data[from:r.pos]...))
	}
	var mutable uint64
	for _, g := range m.globals {
		if g.mutable {
			mutable++
		}
	}
	limit{maxMutable, "mutable globals"}.check(mutable)
}

func (m *module) readGlobalType(r *reader) {
	kind, mutability := r.valueType(), r.byte()
	if mutability > 1 {
		malformed("unknown mutability 0x%02x", mutability)
	}
	m.globals = append(m.globals, global{kind: kind, mutable: mutability == 1})
}

// copyConstant copies a constant expression, which is one instruction.
func (m *module) copyConstant(r *reader, w *writer) {
	switch op := r.byte(); op {
	case opI32Const, opI64Const, opF32Const, opF64Const, opRefNull:
		copyLiteral(op, r, w)
	case opVector:
		if r.u32() != vecConst {
			malformed("an initial value is not a constant")
		}
		w.op(opVector, vecConst).raw(r.bytes(16)...)
	case opGlobalGet:
		index := r.index(m.importedGlobals, "imported global")
		if m.globals[index].mutable {
			malformed("an initial value is not a constant")
		}
		w.op(op, index)
	case opRefFunc:
		w.op(op, m.readReference(r))
	case 0xfb:
		unsupported(featureGC)
	default:
		malformed("an initial value is not a constant")
	}
	if r.byte() != opEnd {
		unsupported(featureExtendedConst)
	}
	w.raw(opEnd)
}

func copyLiteral(op byte, r *reader, w *writer) {
	w.raw(op)
	switch op {
	case opI32Const:
		w.signed(r.signed(32))
	case opI64Const:
		w.signed(r.signed(64))
	case opF32Const:
		w.raw(r.bytes(4)...)
	case opF64Const:
		w.raw(r.bytes(8)...)
	case opRefNull:
		if r.peek() < typeVoid { // a type index
			unsupported(featureTypedReferences)
		}
		w.raw(r.referenceType())
	}
}

// readReference reads a function index outside the code, which lets the code
// refer to that function too, and returns its new index.
func (m *module) readReference(r *reader) uint32 {
	index := r.index(len(m.functions), "function")
	m.referable[index] = true
	m.importReferable = m.importReferable || int(index) < m.importedFunctions
	return m.moved(index)
}

func (m *module) readExports(r *reader) {
	count := r.count(limit{maxExports, "exports"})
	if most := maxFunctionsByExports / max(len(m.functions), 1); count > most {
		refuse("the module has %d exports; with %d functions the limit is %d, so link it without --export-all", count, len(m.functions), most)
	}
	for range count {
		extern := Extern{Name: r.name(), Kind: readKind(r)}
		switch extern.Name {
		case ExportMemory, ExportStart, ExportSave, ExportRestore, ExportProbe:
			refuse("the module exports %q, which is reserved", extern.Name)
		}
		w := m.out[sectionExport].add().sized([]byte(extern.Name)).raw(extern.Kind)
		switch extern.Kind {
		case api.ExternTypeFunc:
			ahead := *r
			w.u32(m.readReference(r))
			sig := m.types[m.functions[ahead.u32()]]
			extern.Params, extern.Results = sig.params, sig.results
		case api.ExternTypeTable:
			w.u32(r.index(len(m.tables), "table"))
		case api.ExternTypeMemory:
			m.checkMemory(r.u32())
			w.u32(0)
		case api.ExternTypeGlobal:
			w.u32(r.index(len(m.globals), "global"))
		}
		m.info.Exports = append(m.info.Exports, extern)
	}
}

func (m *module) checkMemory(index uint32) {
	if index != 0 || !m.hasMemory {
		malformed("unknown memory %d", index)
	}
}

func (m *module) readStart(r *reader) {
	m.hasStart = true
	m.start = r.index(len(m.functions), "function")
	if sig := m.types[m.functions[m.start]]; len(sig.params)+len(sig.results) > 0 {
		malformed("the start function has parameters or results")
	}
}
