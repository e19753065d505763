package wasi

import (
	"encoding/binary"
	"math"
	"slices"
)

// The only descriptors are these three. They cannot be changed, even by closing them.
const (
	stdin = iota
	stdout
	stderr
)

const (
	characterDevice = 2
	rightToRead     = 1 << 1
	rightToWrite    = 1 << 6
	vectorSize      = 8
	// maxVectors is POSIX's usual IOV_MAX.
	maxVectors = 1024
)

func isStream(fd uint64) bool { return uint32(fd) <= stderr }

// onStream makes a function that gives e for the three streams.
func onStream(e errno) func(*System, []uint64) errno {
	return func(_ *System, args []uint64) errno {
		if !isStream(args[0]) {
			return badFile
		}
		return e
	}
}

func (s *System) read(args []uint64) errno {
	if uint32(args[0]) != stdin {
		return badFile
	}
	return s.put32(args[3], 0)
}

func (s *System) write(args []uint64) errno {
	fd, count := uint32(args[0]), uint64(uint32(args[2]))
	if fd != stdout && fd != stderr {
		return badFile
	}
	if count > maxVectors {
		return invalid
	}
	vectors, ok := s.view(args[1], count*vectorSize)
	if !ok {
		return fault
	}
	s.Host.Work(len(vectors))
	var total uint64
	for vector := range slices.Chunk(vectors, vectorSize) {
		size := uint64(binary.LittleEndian.Uint32(vector[4:]))
		text, ok := s.view(uint64(binary.LittleEndian.Uint32(vector)), size)
		if !ok {
			return fault
		}
		if total+size > math.MaxInt32 {
			break
		}
		s.Host.Print(text)
		total += size
	}
	return s.put32(args[3], uint32(total))
}

func (s *System) descriptorStatus(args []uint64) errno {
	if !isStream(args[0]) {
		return badFile
	}
	status := [24]byte{0: characterDevice, 8: rightToWrite}
	if uint32(args[0]) == stdin {
		status[8] = rightToRead
	}
	return s.put(args[1], status[:])
}

func (s *System) fileStatus(args []uint64) errno {
	if !isStream(args[0]) {
		return badFile
	}
	status := [64]byte{16: characterDevice}
	return s.put(args[1], status[:])
}
