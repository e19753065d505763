package admit

import "github.com/tetratelabs/wazero/api"

// The injected imports follow the original's, in this order.
type hostFunction uint32

const (
	hostCheck hostFunction = iota
	hostOverflow
	hostTaint
	hostPut
	hostGet
	hostFunctions
)

// The injected functions follow the original's, in this order.
type helperFunction uint32

const (
	helperRefuel helperFunction = iota
	helperLength
	helperFill
	helperCopy
	helperStart
	helperSave
	helperRestore
	helperProbe
)

func (m *module) host(f hostFunction) uint32 { return uint32(m.importedFunctions) + uint32(f) }

func (m *module) helper(f helperFunction) uint32 {
	return uint32(len(m.functions)) + uint32(hostFunctions) + uint32(f)
}

// moved returns the new index of one of the original's functions.
func (m *module) moved(function uint32) uint32 {
	if int(function) < m.importedFunctions {
		return function
	}
	return function + uint32(hostFunctions)
}

// The injected globals follow the original's: fuel, stack, then references.
func (m *module) fuelGlobal() uint32  { return uint32(len(m.globals)) }
func (m *module) stackGlobal() uint32 { return m.fuelGlobal() + 1 }

func (m *module) injectType(sig signature) uint32 {
	var encoded writer
	sig.write(&encoded)
	index, known := m.injectedTypes[string(encoded)]
	if !known {
		index = m.out[sectionType].count
		m.injectedTypes[string(encoded)] = index
		m.out[sectionType].add().raw(encoded...)
	}
	return index
}

func (m *module) inject() {
	i32, i64 := []api.ValueType{typeI32}, []api.ValueType{typeI64}
	bulk := signature{params: []api.ValueType{typeI32, typeI32, typeI32}}

	m.injectImport(ImportCheck, signature{results: i32})
	m.injectImport(ImportOverflow, signature{results: i32})
	m.injectImport(ImportTaint, signature{})
	m.injectImport(ImportPut, signature{params: []api.ValueType{typeI32, typeI64}})
	m.injectImport(ImportGet, signature{params: i32, results: i64})

	m.injectFunction(signature{}, m.writeRefuel)
	m.injectFunction(signature{params: i32, results: i32}, m.writeLength)
	m.injectFunction(bulk, func(w *writer) { m.writeBulk(w, miscMemoryFill) })
	m.injectFunction(bulk, func(w *writer) { m.writeBulk(w, miscMemoryCopy) })
	m.injectFunction(signature{}, m.writeStart)
	m.injectFunction(signature{}, m.writeSave)
	m.injectFunction(signature{}, m.writeRestore)
	m.injectFunction(signature{results: i32}, func(w *writer) { w.i32(1) })

	globals := &m.out[sectionGlobal]
	globals.add().raw(typeI32, 1).i32(Fuel).raw(opEnd)
	globals.add().raw(typeI32, 1).i32(StackStep).raw(opEnd)
	for _, function := range m.references {
		globals.add().raw(typeFuncref, 0).op(opRefFunc, m.moved(function)).raw(opEnd)
	}

	m.injectExport(ExportStart, api.ExternTypeFunc, m.helper(helperStart))
	m.injectExport(ExportSave, api.ExternTypeFunc, m.helper(helperSave))
	m.injectExport(ExportRestore, api.ExternTypeFunc, m.helper(helperRestore))
	m.injectExport(ExportProbe, api.ExternTypeFunc, m.helper(helperProbe))
	if m.info.Memory != nil {
		m.injectExport(ExportMemory, api.ExternTypeMemory, 0)
	}
}

func (m *module) injectImport(name string, sig signature) {
	m.out[sectionImport].add().sized([]byte(HostModule)).sized([]byte(name)).op(api.ExternTypeFunc, m.injectType(sig))
}

func (m *module) injectExport(name string, kind api.ExternType, index uint32) {
	m.out[sectionExport].add().sized([]byte(name)).op(kind, index)
}

func (m *module) injectFunction(sig signature, write func(*writer)) {
	code := writer{0} // no locals
	write(&code)
	m.out[sectionFunction].add().u32(m.injectType(sig))
	m.out[sectionCode].add().sized(*code.raw(opEnd))
}

func (m *module) writeStart(w *writer) {
	if m.hasStart {
		w.op(opCall, m.moved(m.start))
	}
}

// writeRefuel adds maxPrice to the host's fuel, because the charge that ran
// out is made again and must then succeed.
func (m *module) writeRefuel(w *writer) {
	w.op(opGlobalGet, m.stackGlobal()).i32(0).raw(opI32LtS, opIf, typeVoid)
	w.op(opCall, m.host(hostOverflow)).op(opGlobalGet, m.stackGlobal()).raw(opI32Add)
	w.op(opGlobalSet, m.stackGlobal()).raw(opReturn, opEnd)
	w.op(opCall, m.host(hostCheck)).i32(maxPrice).raw(opI32Add).op(opGlobalSet, m.fuelGlobal())
}
