package admit

// A body rewrites one function after another, reusing its buffers.
type body struct {
	*module
	r   reader
	w   writer
	sig signature

	localCount int
	labels     []label
	loops      int

	// unpaid is the work on the longest path from a charge to here.
	unpaid int
	// mostUnpaid is the greatest value that unpaid has had.
	mostUnpaid int
	calls      int
	blocks     int

	// constant is the last i32.const, and constantEnd where it ends in w.
	constant    uint32
	constantEnd int
	assigned    assignment
}

// A label is an open block, loop or if. The function itself is the first.
type label struct {
	op byte
	// owed is the most unpaid work that any branch to the label carries.
	owed int
	// skipped is the unpaid work on the path around an if's first arm.
	skipped int
	// price is where in w a loop's charge is to be filled in.
	price int
	// openedAt is where the label starts in the original.
	openedAt int
	dispatch *dispatch
}

func (m *module) readCode(r *reader) {
	defined := m.functions[m.importedFunctions:]
	if count := r.count(limit{maxFunctions, "functions"}); count != len(defined) {
		malformed("it declares %d functions and has code for %d", len(defined), count)
	}
	m.out[sectionCode].items = make(writer, 0, r.left()+r.left()/4)
	b := &body{}
	var function writer
	for _, typeIndex := range defined {
		size := r.count(limit{maxBodyBytes, "bytes in one function"})
		*b = body{
			module: m, r: reader{data: r.bytes(uint32(size))}, sig: m.types[typeIndex],
			w: b.w[:0], labels: b.labels[:0], constantEnd: -1, assigned: assignment{end: -1},
		}
		function = function[:0]
		b.rewrite(&function)
		m.out[sectionCode].add().sized(function)
		limit{maxModuleBytes, "bytes of code once metered"}.check(uint64(len(m.out[sectionCode].items)))
	}
}

func (b *body) rewrite(function *writer) {
	b.copyLocals(function)
	b.labels = append(b.labels, label{op: opBlock})
	for len(b.labels) > 0 {
		b.instruction(b.r.byte())
	}
	b.r.finish()
	b.enclose(function)
}

func (b *body) copyLocals(function *writer) {
	perFunction := limit{maxLocals, "locals in one function"}
	count := uint64(len(b.sig.params))
	groups := b.r.count(perFunction)
	function.u32(uint32(groups))
	for range groups {
		n := b.r.u32()
		count += uint64(n)
		perFunction.check(count)
		function.u32(n).raw(b.r.valueType())
	}
	b.localCount = int(count)
	b.locals += count
	limit{maxTotalLocals, "locals in all its functions"}.check(b.locals)
}

// control rewrites an instruction from opLoop to opReturn.
func (b *body) control(op byte) {
	switch op {
	case opLoop, opIf:
		b.open(op)
	case opElse:
		b.otherwise()
	case opEnd:
		b.close()
	case opBr:
		b.jump(b.shortcut(b.readLabel()))
	case opBrIf:
		b.w.op(op, b.branch(b.readLabel()))
	case opBrTable:
		count := b.r.count(branchTargetLimit())
		b.w.op(op, uint32(count))
		for range count + 1 {
			b.w.u32(b.branch(b.readLabel()))
		}
		b.unpaid = 0
	case opReturn:
		// Every way out then passes the end of the body, where the stack is given back.
		b.jump(uint32(len(b.labels) - 1))
	default:
		refuseOpcode(op)
	}
}

func branchTargetLimit() limit { return limit{maxBranchTargets, "targets in one br_table"} }

func (b *body) readLabel() uint32 { return b.r.index(len(b.labels), "label") }

// branch notes a branch to the label at depth, and returns depth.
func (b *body) branch(depth uint32) uint32 {
	target := &b.labels[len(b.labels)-1-int(depth)]
	target.owed = max(target.owed, b.unpaid)
	return depth
}

func (b *body) jump(depth uint32) {
	b.w.op(opBr, b.branch(depth))
	b.unpaid = 0
}

func (b *body) open(op byte) {
	limit{maxNesting, "nested blocks"}.check(uint64(len(b.labels)))
	if op == opLoop {
		b.openLoop()
		return
	}
	b.w.raw(op)
	b.copyBlockType()
	b.labels = append(b.labels, label{op: op, skipped: b.unpaid, openedAt: b.r.pos})
}

func (b *body) copyBlockType() (hasParams bool) {
	switch first := b.r.peek(); {
	case first == typeVoid:
		b.w.raw(b.r.byte())
	case first > typeVoid && first < 0x80:
		b.w.raw(b.r.valueType())
	default:
		index := b.r.signed(33)
		if index < 0 || index >= int64(len(b.types)) {
			malformed("unknown type %d", index)
		}
		b.w.signed(index)
		return len(b.types[index].params) > 0
	}
	return false
}

func (b *body) otherwise() {
	top := &b.labels[len(b.labels)-1]
	if top.op != opIf {
		malformed("an else has no if")
	}
	b.branch(0)
	top.op, b.unpaid = opElse, top.skipped
	b.w.raw(opElse)
}

func (b *body) close() {
	top := b.labels[len(b.labels)-1]
	b.labels = b.labels[:len(b.labels)-1]
	b.blocks++
	switch top.op {
	case opLoop:
		b.loops--
		b.w.setPrice(top.price, top.owed)
	case opIf:
		b.unpaid = max(b.unpaid, top.owed, top.skipped)
	default:
		b.unpaid = max(b.unpaid, top.owed)
	}
	b.w.raw(opEnd)
}
