package admit

// Work is paid for in few places. A loop's header pays for the longest path
// that leads to it, a function's entry for the longest that leads to its exit,
// and a path that grows past maxUnpaid gets a charge of its own. So no run
// costs less than the work it does, and a short turn of a loop in a huge
// function is not charged for all of that function.
const (
	costSimple = 1
	costBranch = 2
	costSlow   = 8 // may miss the cache, divide or meet a subnormal number
	costCall   = 8
	costBulk   = 32
	costHost   = 1100 // more than maxUnpaid, so it is paid in advance

	movesPerUnit = 16
	// lengthShift turns the length of a bulk operation into its cost.
	lengthShift = 2

	maxUnpaid = 1024
	// maxPrice bounds one charge: what was unpaid, and the dearest instruction,
	// a branch. It must fit the two bytes of setPrice.
	maxPrice = maxUnpaid + costBranch + (maxLocals+maxArity)/movesPerUnit
	// maxCarried is the most that the way into a loop may add to each turn's price.
	maxCarried = 128
)

// spend accounts for the instruction that is about to be written.
func (b *body) spend(cost int) {
	b.unpaid += cost
	if b.unpaid > maxUnpaid {
		b.settle()
	}
	b.mostUnpaid = max(b.mostUnpaid, b.unpaid)
}

func (b *body) spendOnCall(callee signature, mayBeHost bool) {
	cost := costCall
	if mayBeHost {
		cost = costHost
	}
	b.spend(cost + len(callee.params) + len(callee.results))
}

// costOfMerge is the cost of a way into a block where paths join: the native
// code may move every local and every value that the block takes.
func (b *body) costOfMerge() int { return (b.localCount + b.widestType) / movesPerUnit }

func (b *body) settle() {
	b.charge(&b.w, b.unpaid, false)
	b.unpaid = 0
}

// charge writes a charge that may stand anywhere.
func (m *module) charge(w *writer, price int, checkStack bool) {
	w.raw(opLoop, typeVoid)
	w.setPrice(m.chargeTurn(w, checkStack), price)
	w.raw(opEnd)
}

// chargeTurn writes a charge at the start of a loop that has no parameters,
// and returns where its price goes. After refuelling it starts the loop again
// rather than join the fast path, which therefore keeps its registers.
func (m *module) chargeTurn(w *writer, checkStack bool) (price int) {
	w.op(opGlobalGet, m.fuelGlobal()).raw(opI32Const, 0, 0)
	price = len(*w) - 2
	w.raw(opI32Sub).op(opGlobalSet, m.fuelGlobal()).op(opGlobalGet, m.fuelGlobal())
	if checkStack {
		w.op(opGlobalGet, m.stackGlobal()).raw(opI32Or)
	}
	w.i32(0).raw(opI32LtS, opIf, typeVoid).op(opCall, m.helper(helperRefuel)).raw(opBr, 1, opEnd)
	return price
}

// setPrice fills in a two-byte integer. Nothing is free.
func (w *writer) setPrice(at, price int) {
	price = max(price, costSimple)
	(*w)[at], (*w)[at+1] = byte(price)|0x80, byte(price>>7)
}

func (b *body) openLoop() {
	b.loops++
	limit{maxLoopNesting, "nested loops"}.check(uint64(b.loops))
	if b.unpaid > maxCarried {
		b.settle()
	}
	loop := label{op: opLoop, owed: b.unpaid, openedAt: b.r.pos}
	b.w.raw(opLoop)
	if hasParams := b.copyBlockType(); hasParams {
		b.w.raw(opLoop, typeVoid)
		loop.price = b.chargeTurn(&b.w, false)
		b.w.raw(opEnd)
	} else {
		loop.price = b.chargeTurn(&b.w, false)
		loop.dispatch = findDispatch(b.r)
	}
	b.labels = append(b.labels, loop)
	b.unpaid = 0
}

// enclose writes the rewritten code between the function's entry and exit.
func (b *body) enclose(function *writer) {
	frame := b.frame()
	b.frames = append(b.frames, frame)
	price := b.unpaid + costCall
	if b.calls == 0 && frame <= maxLeafFrame {
		b.charge(function, price, false)
		function.raw(b.w...)
		return
	}
	b.adjustStack(function, opI32Sub, frame)
	b.charge(function, price, true)
	// This block takes the place of the function's label, so depths do not change.
	function.raw(opBlock)
	switch results := b.sig.results; len(results) {
	case 0:
		function.raw(typeVoid)
	case 1:
		function.raw(results...)
	default:
		function.signed(int64(b.injectType(signature{results: results})))
	}
	function.raw(b.w...)
	b.adjustStack(function, opI32Add, frame)
	function.raw(opEnd)
}

func (m *module) adjustStack(w *writer, op byte, frame uint32) {
	w.op(opGlobalGet, m.stackGlobal()).i32(int32(frame)).raw(op).op(opGlobalSet, m.stackGlobal())
}

// maxLeafFrame is the largest frame that goes uncounted in a function that
// calls nothing. Only one such frame is ever on the stack.
const maxLeafFrame = 16 << 10

// frame returns the stack bytes to count for the function. They are never fewer
// than the work it can leave unpaid, so MaxStack also bounds the work that a
// deep stack does while it unwinds.
func (b *body) frame() uint32 {
	size := b.estimateFrame()
	if i := len(b.frames); i < len(b.measuredFrames) {
		size = int(b.measuredFrames[i])
	}
	return uint32(max(size, b.mostUnpaid))
}

// estimateFrame is fitted to Go, Rust and C code. wazero gives each value that
// it spills a slot of its own, so a bound that held for any code would be a
// hundred times too large for real code. So the caller of Admit has to check
// the guess against the native code.
func (b *body) estimateFrame() int {
	const fixed, perLocal, perCall, codePerByte = 192, 16, 32, 2
	size := fixed + (perLocal+b.blocks)*b.localCount + perCall*b.calls + len(b.r.data)/codePerByte
	return min(size, MaxEstimate)
}
