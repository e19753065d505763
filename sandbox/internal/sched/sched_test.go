package sched

import (
	"testing"
	"time"
)

func tasks(g *Group, count int) (all []*Task) {
	for range count {
		all = append(all, &Task{Group: g, Wake: make(chan struct{}, 1)})
	}
	return all
}

// spin lets whichever tasks have a slot use a quantum each, again and again.
func spin(s *Scheduler, turns int, all []*Task) {
	for turns > 0 {
		for _, t := range all {
			if s.Granted(t) {
				s.Yield(t, Quantum)
				turns--
			}
		}
	}
}

func start(s *Scheduler, all []*Task) []*Task {
	for _, t := range all {
		s.Acquire(t)
	}
	return all
}

func TestGroupsShareTimeWhateverTheirSize(t *testing.T) {
	s := New(1)
	many, one := start(s, tasks(&Group{}, 32)), tasks(&Group{}, 1)
	spin(s, 1000, many) // being idle meanwhile earns the other nothing
	spin(s, 1000, append(many, start(s, one)...))
	if used := one[0].used; used < 490*time.Millisecond || used > 510*time.Millisecond {
		t.Errorf("the lone task got %v of a second", used)
	}
}

func TestNewTaskIsNextAfterSpinners(t *testing.T) {
	for name, own := range map[string]bool{"in their group": true, "in another": false} {
		s, group := New(1), &Group{}
		spinners := start(s, tasks(group, 32))
		spin(s, 100, spinners)
		if !own {
			group = &Group{}
		}
		short := start(s, tasks(group, 1))[0]
		for _, spinner := range spinners {
			if s.Granted(spinner) {
				s.Yield(spinner, Quantum)
				break
			}
		}
		if !s.Granted(short) || len(short.Wake) != 1 {
			t.Errorf("a new task %s did not get the next turn", name)
		}
	}
}

func TestReleaseGivesUpASlotOrAPlace(t *testing.T) {
	s := New(1)
	all := start(s, tasks(&Group{}, 3))
	s.Release(all[1], 0)
	s.Release(all[0], Quantum)
	if running, queued := s.Load(); !s.Granted(all[2]) || s.Granted(all[1]) || running != 1 || queued != 0 {
		t.Errorf("%d run and %d wait", running, queued)
	}
	s.Release(all[2], 0)
	s.Release(all[2], 0)
	if running, _ := s.Load(); running != 0 {
		t.Errorf("%d run", running)
	}
}
