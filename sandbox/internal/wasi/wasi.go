// Package wasi is WASI preview 1 for a guest that has no files, network,
// environment or real clock. Its only state is a [System], which the host
// replaces for every call.
package wasi

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"time"
)

// Module is the name that guests import from.
const Module = "wasi_snapshot_preview1"

// Host is what the functions need from the sandbox. Any of its methods may
// panic to end the call.
type Host interface {
	// Memory returns the guest's linear memory.
	Memory() []byte
	// Work accounts for handling this many bytes.
	Work(bytes int)
	// Print takes what the guest wrote to stdout or stderr.
	Print(text []byte)
	// Slept is told how long the guest has slept in all.
	Slept(total time.Duration)
	// Exit ends the call.
	Exit(code uint32)
}

// System is one call's view of the world.
type System struct {
	Host Host
	// Now is the real-time clock, before any sleep.
	Now time.Time
	// Seed determines the random stream.
	Seed [32]byte
	// Uptime is the monotonic clock. Only reading it and sleeping advance it.
	Uptime time.Duration

	slept  time.Duration
	random *rand.ChaCha8
}

type errno uint32

const (
	success    errno = 0
	badFile    errno = 8
	fault      errno = 21
	invalid    errno = 28
	notDir     errno = 54
	notSocket  errno = 57
	notSupport errno = 58
	notSeek    errno = 70
)

// Function is one import.
type Function struct {
	Name string
	// Signature has a letter for each parameter, a colon, and a letter for
	// each result: i for i32 and I for i64.
	Signature string
	run       func(*System, []uint64) errno
}

// Call runs f on a WebAssembly value stack.
func (f *Function) Call(s *System, stack []uint64) { stack[0] = uint64(f.run(s, stack)) }

// Functions lists all of preview 1.
func Functions() []Function {
	return []Function{
		{"args_get", "ii:i", answer(success)},
		{"args_sizes_get", "ii:i", (*System).emptyList},
		{"environ_get", "ii:i", answer(success)},
		{"environ_sizes_get", "ii:i", (*System).emptyList},
		{"clock_res_get", "ii:i", (*System).clockResolution},
		{"clock_time_get", "iIi:i", (*System).clockTime},
		{"poll_oneoff", "iiii:i", (*System).poll},
		{"random_get", "ii:i", (*System).fillRandom},
		{"sched_yield", ":i", answer(success)},
		{"proc_exit", "i:", (*System).exit},
		{"proc_raise", "i:i", answer(notSupport)},
		{"fd_read", "iiii:i", (*System).read},
		{"fd_write", "iiii:i", (*System).write},
		{"fd_fdstat_get", "ii:i", (*System).descriptorStatus},
		{"fd_filestat_get", "ii:i", (*System).fileStatus},
		{"fd_close", "i:i", onStream(success)},
		{"fd_fdstat_set_flags", "ii:i", onStream(success)},
		{"fd_sync", "i:i", onStream(success)},
		{"fd_datasync", "i:i", onStream(success)},
		{"fd_prestat_get", "ii:i", answer(badFile)},
		{"fd_prestat_dir_name", "iii:i", answer(badFile)},
		{"fd_advise", "iIIi:i", onStream(notSeek)},
		{"fd_allocate", "iII:i", onStream(notSeek)},
		{"fd_pread", "iiiIi:i", onStream(notSeek)},
		{"fd_pwrite", "iiiIi:i", onStream(notSeek)},
		{"fd_seek", "iIii:i", onStream(notSeek)},
		{"fd_tell", "ii:i", onStream(notSeek)},
		{"fd_fdstat_set_rights", "iII:i", onStream(notSupport)},
		{"fd_filestat_set_size", "iI:i", onStream(notSupport)},
		{"fd_filestat_set_times", "iIIi:i", onStream(notSupport)},
		{"fd_renumber", "ii:i", onStream(notSupport)},
		{"fd_readdir", "iiiIi:i", onStream(notDir)},
		{"path_create_directory", "iii:i", onStream(notDir)},
		{"path_filestat_get", "iiiii:i", onStream(notDir)},
		{"path_filestat_set_times", "iiiiIIi:i", onStream(notDir)},
		{"path_link", "iiiiiii:i", onStream(notDir)},
		{"path_open", "iiiiiIIii:i", onStream(notDir)},
		{"path_readlink", "iiiiii:i", onStream(notDir)},
		{"path_remove_directory", "iii:i", onStream(notDir)},
		{"path_rename", "iiiiii:i", onStream(notDir)},
		{"path_symlink", "iiiii:i", answer(badFile)},
		{"path_unlink_file", "iii:i", onStream(notDir)},
		{"sock_accept", "iii:i", onStream(notSocket)},
		{"sock_recv", "iiiiii:i", onStream(notSocket)},
		{"sock_send", "iiiii:i", onStream(notSocket)},
		{"sock_shutdown", "ii:i", onStream(notSocket)},
	}
}

func answer(e errno) func(*System, []uint64) errno {
	return func(*System, []uint64) errno { return e }
}

func (s *System) emptyList(args []uint64) errno {
	return max(s.put32(args[0], 0), s.put32(args[1], 0))
}

func (s *System) exit(args []uint64) errno {
	s.Host.Exit(uint32(args[0]))
	return success
}

func (s *System) fillRandom(args []uint64) errno {
	buffer, ok := s.view(args[0], uint64(uint32(args[1])))
	if !ok {
		return fault
	}
	if s.random == nil {
		s.random = rand.NewChaCha8(s.Seed)
	}
	for chunk := range slices.Chunk(buffer, 64<<10) {
		s.Host.Work(len(chunk))
		_, _ = s.random.Read(chunk) // never fails
	}
	return success
}

// view returns size bytes of guest memory at a 32-bit address.
func (s *System) view(address, size uint64) ([]byte, bool) {
	memory, start := s.Host.Memory(), uint64(uint32(address))
	if start+size > uint64(len(memory)) {
		return nil, false
	}
	return memory[start : start+size], true
}

func (s *System) put(address uint64, value []byte) errno {
	to, ok := s.view(address, uint64(len(value)))
	if !ok {
		return fault
	}
	copy(to, value)
	return success
}

func (s *System) put32(address uint64, value uint32) errno {
	return s.put(address, binary.LittleEndian.AppendUint32(make([]byte, 0, 4), value))
}

func (s *System) put64(address, value uint64) errno {
	return s.put(address, binary.LittleEndian.AppendUint64(make([]byte, 0, 8), value))
}
