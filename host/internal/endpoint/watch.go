package endpoint

import (
	"context"
	"time"
)

// listChanged is the notification for clients with a session. The SDK can only broadcast
// it, to callers whose list did not change as well.
const listChanged = `{"jsonrpc":"2.0","method":"notifications/prompts/list_changed"}`

// A watch tells when the list that one caller sees has changed.
type watch struct {
	server *server
	peer
	// seen stands for the list as the client knows it. It is empty until the first load.
	seen string
	// due has a value when the catalog has changed, in a way that the caller may or may not see.
	due  chan struct{}
	stop func()
}

func (s *server) watch(p peer) *watch {
	w := &watch{server: s, peer: p, due: make(chan struct{}, 1)}
	w.stop = p.catalog.Subscribe(w.wake)
	return w
}

func (w *watch) wake() {
	select {
	case w.due <- struct{}{}:
	default:
	}
}

// look notes the list as it is, unless that would mean waiting for the first load.
func (w *watch) look(ctx context.Context) {
	if w.seen == "" {
		ctx, cancel := context.WithTimeout(ctx, 10*time.Millisecond)
		defer cancel()
		w.seen, _ = w.fingerprint(ctx)
	}
}

// lookLate is for when look found nothing. A change that came before it is still announced,
// since the client may have listed in between.
func (w *watch) lookLate(ctx context.Context) {
	if w.seen != "" {
		return
	}
	if now, _ := w.fingerprint(ctx); len(w.due) == 0 {
		w.seen = now
	}
}

// run calls announce after each change of the list, until ctx ends.
func (w *watch) run(ctx context.Context, announce func()) {
	w.lookLate(ctx)
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.due:
			if w.changed(ctx) {
				announce()
			}
		}
	}
}

// changed reports whether the list differs from when it was last seen.
func (w *watch) changed(ctx context.Context) bool {
	now, err := w.fingerprint(ctx)
	if err != nil || now == w.seen {
		return false
	}
	w.seen = now
	return true
}

func (w *watch) fingerprint(ctx context.Context) (fingerprint string, err error) {
	defer w.server.recoverTo(&err)
	prompts, err := w.catalog.List(ctx, w.caller)
	if err != nil {
		return "", err
	}
	return w.server.fingerprintOf(prompts), nil
}
