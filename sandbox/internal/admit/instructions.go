package admit

import (
	"strings"

	"github.com/tetratelabs/wazero/api"
)

// instruction rewrites the instruction that starts with op. Every opcode and
// index is written in its shortest form: wazero reads some padded ones as other
// instructions than the specification does, and so as code that has no meter.
func (b *body) instruction(op byte) {
	switch {
	case op >= opFirstNumeric && op <= opLastNumeric:
		if isSlowNumeric(op) {
			b.spend(costSlow)
		} else {
			b.spend(costSimple)
		}
		b.w.raw(op)
	case op >= opFirstAccess && op <= opLastAccess:
		b.spend(costSlow)
		b.w.raw(op)
		b.copyAddress()
	case op >= opI32Const && op <= opF64Const, op == opRefNull:
		b.literal(op)
	case op >= opLocalGet && op <= opLocalTee:
		b.local(op)
	case op == opBlock:
		b.open(op)
	case op == opEnd || op == opElse:
		b.spend(b.costOfMerge())
		b.control(op)
	case op > opBlock && op <= opReturn:
		b.spend(costBranch + b.costOfMerge())
		b.control(op)
	default:
		b.other(op)
	}
}

func (b *body) literal(op byte) {
	b.spend(costSimple)
	if op != opI32Const {
		copyLiteral(op, &b.r, &b.w)
		return
	}
	value := int32(b.r.signed(32))
	b.w.i32(value)
	b.constant, b.constantEnd = uint32(value), len(b.w)
}

func (b *body) local(op byte) {
	b.spend(costSimple)
	index := b.r.index(b.localCount, "local")
	setsConstant := op == opLocalSet && b.constantEnd == len(b.w)
	b.w.op(op, index)
	if setsConstant {
		b.assigned = assignment{local: index, value: b.constant, end: len(b.w)}
	}
}

func (b *body) other(op byte) {
	switch op {
	case opUnreachable:
		b.w.raw(op)
		b.unpaid = 0
	case opNop, opDrop, opSelect, opRefIsNull:
		b.spend(costSimple)
		b.w.raw(op)
	case opTypedSelect:
		b.typedSelect()
	case opCall, opCallIndirect:
		b.call(op)
	case opGlobalGet, opGlobalSet:
		index := b.r.index(len(b.globals), "global")
		if op == opGlobalSet && isReference(b.globals[index].kind) {
			b.taint()
		}
		b.spend(costSimple)
		b.w.op(op, index)
	case opTableGet, opTableSet:
		if op == opTableSet {
			b.taint()
		}
		b.spend(costSlow)
		b.w.op(op, b.readTableIndex())
	case opMemorySize:
		b.spend(costSimple)
		b.w.raw(op, b.readMemoryIndex())
	case opMemoryGrow:
		b.spend(costHost)
		b.w.raw(op, b.readMemoryIndex())
	case opRefFunc:
		b.spend(costSimple)
		b.w.op(opGlobalGet, b.globalReferringTo(b.r.index(len(b.functions), "function")))
	case opMisc:
		b.misc(b.r.u32())
	case opVector:
		b.vector(b.r.u32())
	default:
		refuseOpcode(op)
	}
}

// typedSelect writes a select inside a block of the same type, because wazero
// does not compare the operands with the type that a select states.
func (b *body) typedSelect() {
	if b.r.u32() != 1 {
		malformed("a select does not have one result")
	}
	t := b.r.valueType()
	sig := signature{params: []api.ValueType{t, t, typeI32}, results: []api.ValueType{t}}
	b.spend(costSimple)
	b.w.raw(opBlock).signed(int64(b.injectType(sig))).raw(opTypedSelect, 1, t, opEnd)
}

func (b *body) readTableIndex() uint32 { return b.r.index(len(b.tables), "table") }

func (b *body) readMemoryIndex() byte {
	b.checkMemory(uint32(b.r.byte()))
	return 0
}

func (b *body) copyAddress() {
	const widest, namesMemory = 4, 1 << 6
	alignment := b.r.u32()
	if alignment&namesMemory != 0 {
		unsupported(featureMultiMemory)
	}
	if alignment > widest {
		malformed("an alignment is larger than any access")
	}
	b.w.u32(alignment).u32(b.r.u32())
}

func (b *body) call(op byte) {
	b.calls++
	if op == opCallIndirect {
		typeIndex := b.r.index(len(b.types), "type")
		b.spendOnCall(b.types[typeIndex], b.importReferable)
		b.w.op(op, typeIndex).u32(b.readTableIndex())
		return
	}
	index := b.r.index(len(b.functions), "function")
	b.spendOnCall(b.types[b.functions[index]], int(index) < b.importedFunctions)
	b.w.op(op, b.moved(index))
}

func (b *body) taint() {
	b.spend(costHost)
	b.w.op(opCall, b.host(hostTaint))
}

// globalReferringTo returns an injected constant global to stand for ref.func.
// wazero allocates for each ref.func it runs, and keeps all it allocated.
func (m *module) globalReferringTo(function uint32) uint32 {
	if !m.referable[function] {
		malformed("undeclared reference to function %d", function)
	}
	index, known := m.referenceGlobal[function]
	if !known {
		index = m.stackGlobal() + 1 + uint32(len(m.references))
		m.referenceGlobal[function] = index
		m.references = append(m.references, function)
		limit{maxFuncRefs, "functions named by ref.func"}.check(uint64(len(m.references)))
	}
	return index
}

func (b *body) misc(op uint32) {
	switch op {
	case miscMemoryCopy, miscMemoryFill:
		b.bulkMemory(op)
	case miscMemoryInit:
		b.chargeLength()
		b.w.op(opMisc, op).u32(b.readDataIndex()).raw(b.readMemoryIndex())
	case miscDataDrop:
		b.taint()
		b.w.op(opMisc, op).u32(b.readDataIndex())
	case miscElemDrop:
		b.taint()
		b.w.op(opMisc, op).u32(b.r.index(b.elements, "element segment"))
	case miscTableInit, miscTableCopy, miscTableGrow, miscTableFill:
		b.bulkTable(op)
	case miscTableSize:
		b.spend(costSimple)
		b.w.op(opMisc, op).u32(b.readTableIndex())
	default:
		if op > miscLastTruncate {
			malformed("unknown opcode 0xfc %d", op)
		}
		b.spend(costSlow)
		b.w.op(opMisc, op)
	}
}

func (b *body) readDataIndex() uint32 {
	b.dataIsNamed = true
	return b.r.index(b.dataCount, "data segment")
}

// bulkMemory leaves a copy or fill of a short, constant length in place, and
// hands any other to a helper that pays as it goes.
func (b *body) bulkMemory(op uint32) {
	b.readMemoryIndex()
	helper := helperFill
	if op == miscMemoryCopy {
		b.readMemoryIndex()
		helper = helperCopy
	}
	if b.constantEnd == len(b.w) && b.constant>>lengthShift < maxUnpaid/2 {
		b.spend(costBulk + int(b.constant>>lengthShift))
		b.w.bulk(op)
		return
	}
	b.spend(costBulk)
	b.w.op(opCall, b.helper(helper))
}

func (w *writer) bulk(op uint32) *writer {
	if op == miscMemoryCopy {
		return w.op(opMisc, op).raw(0, 0)
	}
	return w.op(opMisc, op).raw(0)
}

func (b *body) bulkTable(op uint32) {
	b.taint()
	b.chargeLength()
	b.w.op(opMisc, op)
	switch op {
	case miscTableInit:
		b.w.u32(b.r.index(b.elements, "element segment"))
	case miscTableCopy:
		b.w.u32(b.readTableIndex())
	case miscTableGrow:
		b.growsTables = true
	}
	b.w.u32(b.readTableIndex())
}

func (b *body) chargeLength() {
	b.spend(costBulk)
	b.w.op(opCall, b.helper(helperLength))
}

func (b *body) vector(op uint32) {
	if op > vecLast && op <= vecLastRelaxed {
		unsupported(featureRelaxedSIMD)
	}
	if op > vecLast || strings.IndexByte(vecUnassigned, byte(op)) >= 0 {
		malformed("unknown opcode 0xfd %d", op)
	}
	b.spend(costSlow)
	b.w.op(opVector, op)
	switch {
	case op <= vecLastAccess, op == vecLoad32Zero, op == vecLoad64Zero:
		b.copyAddress()
	case op == vecConst, op == vecShuffle:
		b.w.raw(b.r.bytes(16)...)
	case op >= vecFirstLane && op <= vecLastLane:
		b.w.raw(b.r.byte())
	case op >= vecFirstLaneAccess && op <= vecLastLaneAccess:
		b.copyAddress()
		b.w.raw(b.r.byte())
	}
}
