package admit

// savedGlobals yields the globals that save and restore cover. A reference
// cannot be saved; setting one taints the instance instead.
func (m *module) savedGlobals(yield func(uint32, global) bool) {
	for i, g := range m.globals {
		if g.mutable && !isReference(g.kind) && !yield(uint32(i), g) {
			return
		}
	}
}

func (m *module) writeSave(w *writer) {
	put := func(index uint32, toI64 ...byte) {
		w.i32(int32(m.info.Slots)).op(opGlobalGet, index).raw(toI64...).op(opCall, m.host(hostPut))
		m.info.Slots++
	}
	for index, g := range m.savedGlobals {
		switch g.kind {
		case typeI32:
			put(index, opI64ExtendU)
		case typeI64:
			put(index)
		case typeF32:
			put(index, opI32FromF32, opI64ExtendU)
		case typeF64:
			put(index, opI64FromF64)
		case typeV128:
			put(index, opVector, vecI64Extract, 0)
			put(index, opVector, vecI64Extract, 1)
		}
	}
}

func (m *module) writeRestore(w *writer) {
	var slot int32
	get := func(fromI64 ...byte) {
		w.i32(slot).op(opCall, m.host(hostGet)).raw(fromI64...)
		slot++
	}
	for index, g := range m.savedGlobals {
		switch g.kind {
		case typeI32:
			get(opI32Wrap)
		case typeI64:
			get()
		case typeF32:
			get(opI32Wrap, opF32FromI32)
		case typeF64:
			get(opF64FromI64)
		case typeV128:
			get(opVector, vecI64Splat)
			get(opVector, vecI64Replace, 1)
		}
		w.op(opGlobalSet, index)
	}
	w.i32(Fuel).op(opGlobalSet, m.fuelGlobal())
	w.i32(StackStep).op(opGlobalSet, m.stackGlobal())
	if m.hasMemory {
		w.i32(GrowSlot).op(opCall, m.host(hostGet)).raw(opI64Const, 0, opI64Ne, opIf, typeVoid)
		w.i32(1).raw(opMemoryGrow, 0, opDrop, opEnd)
	}
}
