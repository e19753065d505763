// Package sched shares a fixed number of CPU slots between groups of tasks.
//
// A free slot goes to the group that has used the least time, and within it
// to the task that has. Tasks give way of their own accord, in [Scheduler.Yield].
package sched

import (
	"cmp"
	"slices"
	"sync"
	"time"
)

// Quantum is how long a task should run between calls of Yield.
const Quantum = time.Millisecond

// Scheduler hands out slots. It is safe for concurrent use.
type Scheduler struct {
	mu      sync.Mutex
	slots   int
	free    int
	waiting []*Group // those with waiting tasks
	queued  int
	// floor follows the least time used by a busy group. No group stays more
	// than a quantum behind it, so being idle earns no lasting credit.
	floor time.Duration
}

// Group is the account of tasks that share one turn. The zero value is ready.
type Group struct {
	used    time.Duration
	waiting []*Task
}

// Task is one user of a slot.
type Task struct {
	Group *Group
	// Wake is signalled when the task is given a slot. It needs a buffer of
	// one, and may be signalled for other reasons too.
	Wake chan struct{}

	used    time.Duration
	running bool
}

// New returns a Scheduler with this many slots.
func New(slots int) *Scheduler { return &Scheduler{slots: slots, free: slots} }

// Acquire reports whether t got a slot. If not, t is queued: wait on t.Wake
// until [Scheduler.Granted], or give up with [Scheduler.Release].
func (s *Scheduler) Acquire(t *Task) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.free == 0 {
		s.enqueue(t)
		return false
	}
	s.free--
	t.running = true
	return true
}

// Granted reports whether t has a slot.
func (s *Scheduler) Granted(t *Task) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return t.running
}

// Yield charges t for the time it ran, and reports whether it keeps its slot.
// If not, it is queued as by Acquire.
func (s *Scheduler) Yield(t *Task, ran time.Duration) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.charge(t, ran)
	if s.queued == 0 {
		return true
	}
	s.enqueue(t)
	next := s.next()
	s.dequeue(next)
	if next == t {
		return true
	}
	t.running = false
	grant(next)
	return false
}

// Release charges t for the time it ran and takes away its slot or its place
// in the queue, if it has either.
func (s *Scheduler) Release(t *Task, ran time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !t.running {
		s.dequeue(t)
		return
	}
	s.charge(t, ran)
	t.running = false
	if s.queued == 0 {
		s.free++
		return
	}
	next := s.next()
	s.dequeue(next)
	grant(next)
}

// Load returns how many tasks have a slot and how many wait for one.
func (s *Scheduler) Load() (running, queued int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.slots - s.free, s.queued
}

func grant(t *Task) {
	t.running = true
	Signal(t.Wake)
}

// Signal wakes whoever waits on a task's Wake channel, now or next.
func Signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

func (s *Scheduler) charge(t *Task, ran time.Duration) {
	t.used += ran
	t.Group.used = max(t.Group.used, s.floor-Quantum) + ran
	least := t.Group.used
	for _, g := range s.waiting {
		least = min(least, g.used)
	}
	s.floor = max(s.floor, least)
}

func (s *Scheduler) enqueue(t *Task) {
	g := t.Group
	if len(g.waiting) == 0 {
		g.used = max(g.used, s.floor-Quantum)
		s.waiting = append(s.waiting, g)
	}
	g.waiting = append(g.waiting, t)
	s.queued++
}

func (s *Scheduler) dequeue(t *Task) {
	g := t.Group
	i := slices.Index(g.waiting, t)
	if i < 0 {
		return
	}
	g.waiting = slices.Delete(g.waiting, i, i+1)
	s.queued--
	if len(g.waiting) == 0 {
		i = slices.Index(s.waiting, g)
		s.waiting = slices.Delete(s.waiting, i, i+1)
	}
}

// next returns the most deserving task. Ties go to the one that came first.
func (s *Scheduler) next() *Task {
	g := slices.MinFunc(s.waiting, func(a, b *Group) int { return cmp.Compare(a.used, b.used) })
	return slices.MinFunc(g.waiting, func(a, b *Task) int { return cmp.Compare(a.used, b.used) })
}
