package folder

import (
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// A burst ends after quiet without a change, or after longestBurst in any case.
	quiet        = 100 * time.Millisecond
	longestBurst = 600 * time.Millisecond
	// pollEvery is how often anchors are checked or, without events, the whole folder.
	pollEvery = 300 * time.Millisecond
	// recheckEvery is how often a folder is surveyed anyway: network file systems accept
	// watches and then report nothing.
	recheckEvery = 5 * time.Second
)

// Watch calls changed as soon as it is watching, and then once for each burst of changes, until
// ctx ends; then it returns nil. Calls do not overlap, and a change during one causes another.
// It polls where the system has no watches to give.
func (f *Folder) Watch(ctx context.Context, changed func()) error {
	if f.path == "" {
		return f.Poll(ctx, changed)
	}
	return f.watch(ctx, changed, fsnotify.NewWatcher)
}

// Poll is Watch without the system's watches, which all of a user's programs share: Linux
// allows 128 watchers by default.
func (f *Folder) Poll(ctx context.Context, changed func()) error {
	return f.watch(ctx, changed, func() (*fsnotify.Watcher, error) { return nil, errors.ErrUnsupported })
}

func (f *Folder) watch(ctx context.Context, changed func(), newWatcher func() (*fsnotify.Watcher, error)) error {
	w := &watch{folder: f, seed: maphash.MakeSeed(), newWatcher: newWatcher}
	defer w.disarm()
	for w.arm(ctx); ctx.Err() == nil; w.arm(ctx) {
		changed()
		if !slices.Equal(f.foldersInUse(), w.seen.inUse) {
			continue // a sole source now reads from other folders than are watched
		}
		w.awaitChange(ctx)
		w.awaitQuiet(ctx)
	}
	return nil
}

type watch struct {
	folder     *Folder
	seed       maphash.Seed
	newWatcher func() (*fsnotify.Watcher, error)
	// notifier is nil while polling, and so are its channels.
	notifier *fsnotify.Watcher
	events   <-chan fsnotify.Event
	errors   <-chan error
	watched  map[string]bool
	seen     survey
}

// arm watches the folders as they are now. It starts afresh each time, because a watch follows
// a folder that is renamed; what happens in between is seen by the load that comes next.
func (w *watch) arm(ctx context.Context) {
	w.disarm()
	if ctx.Err() != nil {
		return
	}
	if notifier, err := w.newWatcher(); err == nil {
		w.notifier, w.events, w.errors = notifier, notifier.Events, notifier.Errors
	}
	w.watched = map[string]bool{}
	w.seen = w.folder.survey(ctx, w.seed, func(dir place) {
		if w.notifier == nil {
			return
		}
		w.watched[dir.onDisk()] = true
		// A folder that has gone or is locked shows up as an event in the one above it.
		err := w.notifier.Add(dir.onDisk())
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			w.disarm()
		}
	})
	if !w.seen.readable {
		w.disarm()
	}
}

func (w *watch) disarm() {
	if w.notifier != nil {
		w.notifier.Close()
	}
	w.notifier, w.events, w.errors = nil, nil, nil
}

func (w *watch) look(ctx context.Context) survey { return w.folder.survey(ctx, w.seed, nil) }

func (w *watch) awaitChange(ctx context.Context) {
	// A large folder is looked at less often, so that looking takes a small share of a core.
	ticker := time.NewTicker(max(pollEvery, 4*w.seen.took))
	defer ticker.Stop()
	looked := time.Now()
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.errors: //nolint:errcheck // any error means that events were lost
			return
		case event := <-w.events:
			if w.matters(event) {
				return
			}
		case <-ticker.C:
			if w.notifier != nil && w.seen.moved() {
				return
			}
			if time.Since(looked) > max(cmp.Or(w.folder.recheck, recheckEvery), 100*w.seen.took) || w.notifier == nil && !w.seen.holds() {
				now := w.look(ctx)
				if now.sum != w.seen.sum {
					return
				}
				w.seen, looked = now, time.Now()
			}
		}
	}
}

func (w *watch) awaitQuiet(ctx context.Context) {
	deadline, silence := time.NewTimer(longestBurst), time.NewTimer(quiet)
	defer deadline.Stop()
	defer silence.Stop()
	var sum uint64
	if w.notifier == nil {
		deadline.Reset(longestBurst - pollEvery)
		sum = w.look(ctx).sum
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-deadline.C:
			return
		case <-w.errors: //nolint:errcheck // a load is coming anyway
		case event := <-w.events:
			if w.matters(event) {
				silence.Reset(quiet)
			}
		case <-silence.C:
			if w.notifier != nil {
				return
			}
			before := sum
			if sum = w.look(ctx).sum; sum == before {
				return
			}
			silence.Reset(quiet)
		}
	}
}

// matters passes over what happens to hidden files, such as an editor's, and to node_modules.
func (w *watch) matters(event fsnotify.Event) bool {
	name := filepath.Base(event.Name)
	if name != dependencies && (!isHidden(name) || strings.HasPrefix(name, "..")) {
		return true
	}
	// A watched folder may itself have such a name, as a root or as a link's target.
	return event.Has(fsnotify.Remove|fsnotify.Rename) && w.watched[event.Name]
}
