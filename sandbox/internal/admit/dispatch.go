package admit

// A dispatch is a loop that starts by choosing one of its blocks:
//
//	loop  block block …  local.get $next  br_table …  end  …  end  …  end
//
// Go compiles every jump as `i32.const n  local.set $next  br $loop`, which
// would pay for a turn of the loop. A jump forward can go straight to its
// block instead, which saves the charge and the table.
type dispatch struct {
	local   uint32
	targets []uint32 // depths as seen from the br_table; the last is the default
	blocks  int
	// tableAt is where the br_table is in the original.
	tableAt int
}

// An assignment is a local.set of a constant.
type assignment struct {
	local, value uint32
	// end is where it ends in the rewritten code.
	end int
}

// findDispatch looks ahead from the start of a loop that has no parameters.
func findDispatch(r reader) *dispatch {
	var d dispatch
	op := r.byte()
	for ; op == opBlock && r.byte() == typeVoid; op = r.byte() {
		d.blocks++
	}
	if op != opLocalGet {
		return nil
	}
	d.local, d.tableAt = r.u32(), r.pos
	if r.byte() != opBrTable {
		return nil
	}
	d.targets = make([]uint32, r.count(branchTargetLimit())+1)
	for i := range d.targets {
		d.targets[i] = r.u32()
	}
	return &d
}

// shortcut returns the depth of the block that a br to depth is sure to end up
// at, if that block is still open, and otherwise depth.
func (b *body) shortcut(depth uint32) uint32 {
	loop := len(b.labels) - 1 - int(depth)
	d := b.labels[loop].dispatch
	if d == nil || b.assigned.end != len(b.w) || b.assigned.local != d.local {
		return depth
	}
	target := d.targets[min(b.assigned.value, uint32(len(d.targets)-1))]
	if target >= uint32(d.blocks) {
		return depth
	}
	block := loop + d.blocks - int(target)
	if block >= len(b.labels) || b.labels[block].openedAt > d.tableAt {
		return depth
	}
	return uint32(len(b.labels) - 1 - block)
}
