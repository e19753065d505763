package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/promptcell/promptcell/internal/text"
)

// Stream is standard output or standard error. It is safe for concurrent use.
// Write whole characters to it.
type Stream struct {
	out      io.Writer
	terminal bool
	escapes  bool

	mu      sync.Mutex
	failure error
	// shown is the width of the progress line that the cursor is on.
	shown int
}

func newStream(file *os.File, alwaysEscapes bool) *Stream {
	terminal := term.IsTerminal(int(file.Fd()))
	return &Stream{out: file, terminal: terminal, escapes: alwaysEscapes || terminal}
}

// IsTerminal reports whether a person is reading.
func (s *Stream) IsTerminal() bool { return s.terminal }

// Direct returns the file itself where nothing needs escaping, for a protocol that makes many writes.
func (s *Stream) Direct() io.Writer {
	if s.escapes {
		return s
	}
	return s.out
}

func (s *Stream) Write(data []byte) (int, error) {
	written := data
	if s.escapes {
		written = []byte(text.Printable(string(data)))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.show("")
	if _, err := s.out.Write(written); err != nil {
		s.failure = err
		return 0, err
	}
	return len(data), nil
}

// show replaces the progress line. It uses no escape sequences, which not every console knows.
func (s *Stream) show(line string) {
	if s.shown > 0 {
		fmt.Fprint(s.out, "\r", strings.Repeat(" ", s.shown), "\r")
	}
	if s.shown = len(line); line != "" {
		fmt.Fprint(s.out, line)
	}
}

// Progress shows a label and the time that has passed, until done is called. It shows nothing
// for quick work, or when standard error is not a terminal.
func (a *App) Progress(label string) (done func()) {
	const patience, frame, longestLabel = 400 * time.Millisecond, 100 * time.Millisecond, 68
	s := a.Err
	if !s.terminal {
		return func() {}
	}
	show := func(line string) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.show(line)
	}
	stop, began := make(chan struct{}), time.Now()
	var running sync.WaitGroup
	running.Go(func() {
		defer show("")
		for wait := patience; ; wait = frame {
			select {
			case <-stop:
				return
			case <-time.After(wait):
				show(fmt.Sprintf("%.*s... %.1fs", longestLabel, text.Line(label), time.Since(began).Seconds()))
			}
		}
	})
	return sync.OnceFunc(func() {
		close(stop)
		running.Wait()
	})
}
