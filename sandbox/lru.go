package sandbox

// entry is something that counts against the budget and can be made again: an
// idle instance, a delta, or code that no call is using.
type entry struct {
	older, newer *entry
	listed       bool
	size         int64
	// item's evict frees it and takes it off the list. The caller holds mu.
	item interface{ evict() }
}

// lru orders entries by their last use. Entries hold their own links, so
// that a call allocates nothing to move them.
type lru struct {
	oldest, newest *entry
	size           int64
}

func (l *lru) touch(e *entry) {
	l.remove(e)
	e.older, e.listed = l.newest, true
	if l.newest != nil {
		l.newest.newer = e
	} else {
		l.oldest = e
	}
	l.newest = e
	l.size += e.size
}

func (l *lru) remove(e *entry) {
	if !e.listed {
		return
	}
	if e.older != nil {
		e.older.newer = e.newer
	} else {
		l.oldest = e.newer
	}
	if e.newer != nil {
		e.newer.older = e.older
	} else {
		l.newest = e.older
	}
	e.older, e.newer, e.listed = nil, nil, false
	l.size -= e.size
}
