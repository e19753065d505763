package wasi

import (
	"encoding/binary"
	"math"
	"slices"
	"time"
)

const (
	realtimeClock = 0
	lastClock     = 3 // after monotonic come the two CPU-time clocks, which follow it

	// tick is what a reading adds to the monotonic clock, so that a guest that
	// waits for it to change does not wait for ever.
	tick = time.Microsecond

	subscriptionSize = 48
	eventSize        = 32
	clockEvent       = 0
	absoluteTime     = 1
	// longestSleep is beyond any limit, and far from overflow.
	longestSleep = math.MaxInt64 / 4
)

func (s *System) clock(id uint32) uint64 {
	if id != realtimeClock {
		return uint64(s.Uptime)
	}
	if s.Now.Unix() < 0 {
		return uint64(s.slept)
	}
	return uint64(s.Now.Add(s.slept).UnixNano())
}

func (s *System) clockResolution(args []uint64) errno {
	if uint32(args[0]) > lastClock {
		return invalid
	}
	return s.put64(args[1], uint64(tick))
}

func (s *System) clockTime(args []uint64) errno {
	if uint32(args[0]) > lastClock {
		return invalid
	}
	s.Uptime += tick
	return s.put64(args[2], s.clock(uint32(args[0])))
}

// poll never blocks: it moves the clocks on to the first event.
func (s *System) poll(args []uint64) errno {
	count := uint64(uint32(args[2]))
	if count == 0 || count > maxVectors {
		return invalid
	}
	subscriptions, inputOK := s.view(args[0], count*subscriptionSize)
	events, outputOK := s.view(args[1], count*eventSize)
	if !inputOK || !outputOK {
		return fault
	}
	s.Host.Work(len(subscriptions))
	first := time.Duration(longestSleep)
	for subscription := range slices.Chunk(subscriptions, subscriptionSize) {
		first = min(first, s.delay(subscription))
	}
	ready := 0
	for subscription := range slices.Chunk(subscriptions, subscriptionSize) {
		if s.delay(subscription) == first {
			writeEvent(events[ready*eventSize:], subscription)
			ready++
		}
	}
	s.Host.Slept(s.slept + first)
	s.slept += first
	s.Uptime += first
	return s.put32(args[3], uint32(ready))
}

// delay returns how long it is until a subscription fires. Streams are always ready.
func (s *System) delay(subscription []byte) time.Duration {
	if subscription[8] != clockEvent {
		return 0
	}
	timeout := binary.LittleEndian.Uint64(subscription[24:])
	if subscription[40]&absoluteTime != 0 {
		timeout -= min(timeout, s.clock(binary.LittleEndian.Uint32(subscription[16:])))
	}
	return time.Duration(min(timeout, longestSleep))
}

func writeEvent(to, subscription []byte) {
	event := [eventSize]byte{10: subscription[8]}
	copy(event[:8], subscription)
	if fd := binary.LittleEndian.Uint32(subscription[16:]); subscription[8] != clockEvent && !isStream(uint64(fd)) {
		event[8] = byte(badFile)
	}
	copy(to, event[:])
}
