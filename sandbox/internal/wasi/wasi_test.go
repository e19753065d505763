package wasi

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
)

type host struct {
	memory, printed []byte
	slept           time.Duration
}

func (h *host) Memory() []byte            { return h.memory }
func (h *host) Work(int)                  {}
func (h *host) Print(text []byte)         { h.printed = append(h.printed, text...) }
func (h *host) Slept(total time.Duration) { h.slept = total }
func (h *host) Exit(uint32)               {}

func newSystem() (*System, *host) {
	h := &host{memory: make([]byte, 1024)}
	return &System{Host: h, Now: time.Unix(100, 0), Uptime: time.Second}, h
}

func call(s *System, name string, args ...uint64) errno {
	all := Functions()
	all[slices.IndexFunc(all, func(f Function) bool { return f.Name == name })].Call(s, args)
	return errno(args[0])
}

func TestFunctionsAreThoseOfPreview1(t *testing.T) {
	runtime := wazero.NewRuntime(t.Context())
	defer runtime.Close(t.Context())
	reference, err := wasi_snapshot_preview1.NewBuilder(runtime).Compile(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	letters := strings.NewReplacer(string([]byte{api.ValueTypeI32}), "i", string([]byte{api.ValueTypeI64}), "I")
	want := reference.ExportedFunctions()
	for _, f := range Functions() {
		if d := want[f.Name]; d == nil || f.Signature != letters.Replace(string(d.ParamTypes())+":"+string(d.ResultTypes())) {
			t.Errorf("%s has the wrong name or type", f.Name)
		}
		delete(want, f.Name)
	}
	if len(want) > 0 {
		t.Errorf("missing: %v", want)
	}
}

func TestNoArgumentsCauseAPanic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	values := []uint64{0, 1, 2, 3, 8, 21, 1000, 1020, 1024, 1 << 31, 1<<32 - 1, 1<<64 - 1}
	for _, f := range Functions() {
		for range 500 {
			s, h := newSystem()
			for i := 0; i < len(h.memory); i += 4 {
				binary.LittleEndian.PutUint32(h.memory[i:], uint32(values[random.IntN(len(values))]))
			}
			args := make([]uint64, len(f.Signature))
			for i := range args {
				args[i] = values[random.IntN(len(values))]
			}
			if f.Call(s, args); args[0] > uint64(notSeek) || h.slept < 0 {
				t.Fatalf("%s gave %d after sleeping %v", f.Name, args[0], h.slept)
			}
		}
	}
}

func TestSleepMovesBothClocksToTheFirstEvent(t *testing.T) {
	s, h := newSystem()
	subscribe := func(at int, tag byte, timeout time.Duration, flags byte) {
		h.memory[at], h.memory[at+40] = tag, flags
		binary.LittleEndian.PutUint64(h.memory[at+24:], uint64(timeout))
	}
	subscribe(0, 'a', 5*time.Second, 0)
	subscribe(subscriptionSize, 'b', 103*time.Second, absoluteTime)
	if e := call(s, "poll_oneoff", 0, 200, 2, 300); e != success || h.memory[300] != 1 || h.memory[200] != 'b' || h.slept != 3*time.Second {
		t.Fatalf("error %d, %d events, the first %q, after %v", e, h.memory[300], h.memory[200], h.slept)
	}
	for id, want := range []time.Duration{103 * time.Second, 4*time.Second + 2*tick} {
		call(s, "clock_time_get", uint64(id), 0, 400)
		if got := time.Duration(binary.LittleEndian.Uint64(h.memory[400:])); got != want {
			t.Errorf("clock %d shows %v, not %v", id, got, want)
		}
	}
}

func TestRandomBytesAreOneStream(t *testing.T) {
	s, h := newSystem()
	s.Seed[0] = 1
	call(s, "random_get", 0, 3)
	call(s, "random_get", 3, 97)
	want := make([]byte, 100)
	if _, err := rand.NewChaCha8(s.Seed).Read(want); err != nil || !bytes.Equal(h.memory[:100], want) {
		t.Errorf("got %x, %v", h.memory[:100], err)
	}
}

func TestOnlyStdoutAndStderrTakeWrites(t *testing.T) {
	s, h := newSystem()
	copy(h.memory, "\x10\x00\x00\x00\x02\x00\x00\x00\x13\x00\x00\x00\x01\x00\x00\x00ab-c")
	for fd, want := range []errno{badFile, success, success, badFile} {
		if got := call(s, "fd_write", uint64(fd), 0, 2, 100); got != want {
			t.Errorf("descriptor %d gave %d", fd, got)
		}
	}
	if string(h.printed) != "abcabc" || h.memory[100] != 3 {
		t.Errorf("printed %q, and counted %d", h.printed, h.memory[100])
	}
}
