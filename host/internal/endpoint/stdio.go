package endpoint

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/promptcell/promptcell/host/internal/endpoint/message"
	"github.com/promptcell/promptcell/host/internal/model"
)

const (
	// Reading stops while the unanswered requests fill this room. Each takes its size, and at least a slot.
	stdioRoom = 64 << 20
	stdioSlot = stdioRoom / 1024
	// stdioSeats is how many prompt requests run at once, which bounds the replies that wait
	// to be read. The others wait behind the reader, so that pings and cancellations pass them.
	stdioSeats = 64
	maxListens = 32
)

// ServeStdio serves one client, a message a line, until its input ends, ctx ends or the
// catalog is done. It answers what is in flight first. It closes neither in nor out,
// so a read of in may still be waiting when it returns.
func ServeStdio(ctx context.Context, catalog Catalog, caller model.Caller, in io.Reader, out io.Writer, options Options) error {
	s := &stdio{
		server: newServer(options), out: out, waiting: make(chan func(), stdioRoom/stdioSlot),
		room: semaphore.NewWeighted(stdioRoom), seats: semaphore.NewWeighted(stdioSeats), listens: semaphore.NewWeighted(maxListens),
	}
	s.peer = peer{catalog: s.adapt(catalog), caller: caller, session: "stdio"}
	s.handshaken, s.sessionless = s.connect(nil, s.writeLine), s.connect(nil, s.writeLine)
	s.serving, s.abort = context.WithCancel(context.WithoutCancel(ctx))
	defer s.abort()
	ctx, s.stop = context.WithCancel(ctx)
	defer s.stop()
	s.listening, s.endListens = context.WithCancel(s.serving)

	w := s.watch(s.peer)
	defer w.stop()
	go w.run(s.listening, s.announce)
	go s.startWaiting()
	go func() {
		s.read(in)
		<-s.drain()
		s.stop()
	}()
	select {
	case <-ctx.Done():
	case <-catalog.Done():
	}
	s.shutDown()
	if err := s.failure.Load(); err != nil {
		return *err
	}
	return nil
}

type stdio struct {
	*server
	peer   peer // only the reader changes it
	parser message.Parser
	// Each era has its own link. On one, the SDK would take a probe at the newest version
	// for the handshake, and refuse a client that then falls back to initialize.
	handshaken, sessionless *link
	// hasSession is set after an initialize: such a client is told of changes unasked.
	hasSession atomic.Bool

	serving, listening      context.Context // of calls, and of listens
	stop, abort, endListens context.CancelFunc
	failure                 atomic.Pointer[error]

	room, seats, listens *semaphore.Weighted
	// waiting starts, in order, the calls that found no seat. It holds all that the room does.
	waiting chan func()

	admission sync.Mutex
	draining  bool
	inFlight  sync.WaitGroup

	writing sync.Mutex
	out     io.Writer
	mute    atomic.Bool
}

func (s *stdio) read(in io.Reader) {
	reader := bufio.NewReaderSize(in, lineBuffer)
	limit := func() int { return message.MaxSize(s.peer.catalog.InputLimit()) }
	for {
		l, err := readLine(reader, limit)
		if err != nil {
			if !errors.Is(err, io.EOF) {
				s.failure.CompareAndSwap(nil, new(fmt.Errorf("reading from the client: %w", err)))
			}
			return
		}
		if l.isBlank() {
			continue
		}
		if !s.admit() {
			return
		}
		s.dispatch(l)
		s.inFlight.Done()
		if reader.Buffered() == 0 {
			// Let the call run on this thread now. If the thread blocked in its next read
			// first, the call would wait for another thread to wake up.
			runtime.Gosched()
		}
	}
}

func (s *stdio) admit() bool {
	s.admission.Lock()
	defer s.admission.Unlock()
	if !s.draining {
		s.inFlight.Add(1)
	}
	return !s.draining
}

// drain refuses further messages and ends the listens. The channel closes when all is answered.
func (s *stdio) drain() <-chan struct{} {
	s.admission.Lock()
	defer s.admission.Unlock()
	if !s.draining {
		s.draining = true
		s.endListens()
		go func() {
			s.inFlight.Wait()
			close(s.waiting)
			_ = s.sessionless.Close()
			_ = s.handshaken.Close()
		}()
	}
	return s.handshaken.closed
}

func (s *stdio) shutDown() {
	defer s.mute.Store(true)
	cutOff := time.AfterFunc(drainTime, s.abort)
	defer cutOff.Stop()
	select {
	case <-s.drain():
	case <-time.After(drainTime + time.Second/2): // the client does not read
	}
}

func (s *stdio) dispatch(l line) {
	if l.tooLong {
		m := message.Glimpse(l.text, l.tail)
		m.Err = tooLarge(s.peer.catalog.InputLimit())
		s.startCall(m, stdioSlot)
		return
	}
	messages, isBatch := s.parser.Parse(l.text)
	if isBatch {
		messages, isBatch = checkBatch(messages, s.peer.client.Protocol)
	}
	size := min(max(int64(len(l.text)), stdioSlot), stdioRoom)
	switch m := messages[0]; {
	case isBatch:
		s.startBatch(messages, max(size, stdioRoom/4))
	case !m.IsCall():
		s.notice(m, s.peer)
	case m.Method == message.Listen:
		s.startListen(m)
	default:
		s.startCall(m, size)
	}
}

func (s *stdio) linkFor(m *message.Message) *link {
	if isSessionless(m.Client.Protocol) {
		return s.sessionless
	}
	return s.handshaken
}

func (s *stdio) startCall(m *message.Message, size int64) {
	_ = s.room.Acquire(context.Background(), size)
	var seats int64
	c := s.enter(s.serving, m, func() {
		s.seats.Release(seats)
		s.room.Release(size)
	})
	switch {
	case m.Method == message.Initialize:
		s.greet(c)
	case m.Err != nil || !m.IsForCatalog():
		s.linkFor(m).start(c)
	case len(s.waiting) == 0 && s.seats.TryAcquire(1):
		seats = 1
		s.linkFor(m).start(c)
	default:
		s.waiting <- func() {
			// One that is cancelled while it waits goes on without a seat, to be recorded as such.
			if s.seats.Acquire(c.ctx, 1) == nil {
				seats = 1
			}
			s.linkFor(m).start(c)
		}
	}
}

func (s *stdio) startWaiting() {
	for start := range s.waiting {
		start()
	}
}

// greet waits for a handshake, since how later lines are read depends on the version that it settles.
func (s *stdio) greet(c *call) {
	if s.hasSession.Load() {
		c.Refuse("duplicate initialize: the handshake is already done")
	}
	s.linkFor(c.Message).start(c)
	if <-c.done; c.code == 0 {
		s.peer.client = c.greeted
		s.hasSession.Store(true)
	}
}

func (s *stdio) startListen(m *message.Message) {
	if !s.listens.TryAcquire(1) {
		s.writeLine(appendError(nil, m.ID, overloaded("too many subscriptions are open")))
		return
	}
	s.linkFor(m).listen(s.enter(s.listening, m, func() { s.listens.Release(1) }))
}

// enter makes a call that writes its own reply.
func (s *stdio) enter(ctx context.Context, m *message.Message, release func()) *call {
	c := s.newCall(ctx, m, s.peer)
	s.inFlight.Add(1)
	c.finish = func(c *call) {
		if !c.isWithdrawn() {
			s.writeLine(c.reply.bytes)
		}
		s.recycle(c.reply)
		release()
		c.catalog.Idle()
		s.inFlight.Done()
	}
	return c
}

func (s *stdio) startBatch(messages []*message.Message, size int64) {
	_ = s.room.Acquire(context.Background(), size)
	calls := s.enterAll(s.serving, messages, s.peer)
	s.inFlight.Go(func() {
		defer s.room.Release(size)
		if replies := s.runBatch(s.handshaken, calls, func(int) bool { return true }); replies != nil {
			s.writeLine(replies)
		}
	})
}

func (s *stdio) announce() {
	if s.hasSession.Load() {
		s.writeLine([]byte(listChanged))
	}
	s.handshaken.notifyListens(s.listening)
	s.sessionless.notifyListens(s.listening)
}

// writeLine writes a message in one piece, using the room behind it for the line break.
func (s *stdio) writeLine(text []byte) {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.mute.Load() {
		return
	}
	if _, err := s.out.Write(append(text, '\n')); err != nil {
		s.failure.CompareAndSwap(nil, new(fmt.Errorf("writing to the client: %w", err)))
		s.mute.Store(true)
		s.abort()
		s.stop()
	}
}
