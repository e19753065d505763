package admit

// chunkBytes is the most that one copy or fill moves, so that the time between
// two checks does not grow with the size of the memory.
const chunkBytes = 1 << 20

// The parameters of the fill and copy helpers. A fill's source is its value.
const (
	paramTarget = iota
	paramSource
	paramLength
)

// writeLength pays for its parameter, a length, and returns it.
func (m *module) writeLength(w *writer) {
	m.payLength(w, 0)
	w.op(opLocalGet, 0)
}

func (m *module) payLength(w *writer, param uint32) {
	w.op(opGlobalGet, m.fuelGlobal()).op(opLocalGet, param).i32(lengthShift).raw(opI32ShrU, opI32Sub)
	w.op(opGlobalSet, m.fuelGlobal())
	m.charge(w, costSimple, false)
}

// writeBulk writes memory.fill or memory.copy as a function that works a chunk
// at a time. What is out of bounds goes straight to the last step, and traps
// there with nothing written.
func (m *module) writeBulk(w *writer, op uint32) {
	if !m.hasMemory {
		return
	}
	w.isLong().raw(opIf, typeVoid)
	w.leaveIfOutside(paramTarget)
	if op == miscMemoryCopy {
		w.leaveIfOutside(paramSource)
		// Overlapping ranges are copied from the end when the target is higher.
		w.op(opLocalGet, paramTarget).op(opLocalGet, paramSource).raw(opI32GtU, opIf, typeVoid)
		m.eachChunk(w, op, func() {
			w.op(opLocalGet, paramTarget).op(opLocalGet, paramLength).raw(opI32Add)
			w.op(opLocalGet, paramSource).op(opLocalGet, paramLength).raw(opI32Add)
		})
		w.raw(opBr, 1, opEnd)
	}
	m.eachChunk(w, op, func() {
		w.op(opLocalGet, paramTarget).op(opLocalGet, paramSource).step(paramTarget, opI32Add)
		if op == miscMemoryCopy {
			w.step(paramSource, opI32Add)
		}
	})
	w.raw(opEnd)
	m.payLength(w, paramLength)
	w.op(opLocalGet, paramTarget).op(opLocalGet, paramSource).op(opLocalGet, paramLength).bulk(op)
}

// eachChunk writes a loop that runs op on whole chunks until at most one is left.
func (m *module) eachChunk(w *writer, op uint32, pushOperands func()) {
	w.raw(opLoop, typeVoid).step(paramLength, opI32Sub)
	pushOperands()
	w.i32(chunkBytes).op(opCall, m.helper(helperLength)).bulk(op)
	w.isLong().raw(opBrIf, 0, opEnd)
}

func (w *writer) isLong() *writer {
	return w.op(opLocalGet, paramLength).i32(chunkBytes).raw(opI32GtU)
}

func (w *writer) step(param uint32, op byte) *writer {
	return w.op(opLocalGet, param).i32(chunkBytes).raw(op).op(opLocalSet, param)
}

func (w *writer) leaveIfOutside(param uint32) {
	const pageShift = 16
	w.op(opLocalGet, param).raw(opI64ExtendU).op(opLocalGet, paramLength).raw(opI64ExtendU, opI64Add)
	w.raw(opMemorySize, 0, opI64ExtendU, opI64Const, pageShift, opI64Shl, opI64GtU, opBrIf, 0)
}
