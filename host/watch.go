package host

import (
	"context"
	"slices"
	"time"

	"github.com/promptcell/promptcell/host/internal/folder"
)

// mostWatchers is how many folders the system watches for a host. Further ones are polled,
// since all of a user's programs share a small number of watchers.
const mostWatchers = 16

// Watch does LoadDir in the background: now, after each burst of changes and after Configure.
// It goes on until ctx ends, or the tenant is removed, published or given another folder to
// watch. It returns at once; loaded, if not nil, gets each outcome.
func (t *Tenant) Watch(ctx context.Context, path string, loaded func(Report, error)) error {
	w := &watcher{tenant: t, path: path}
	if err := w.open(t.settings.Load().AllowLinks); err != nil {
		return err
	}
	ctx, cancel := t.bound(ctx)
	release := t.holdRequests()
	t.replaceWatch(&cancel)
	w.tell = func(report Report, err error) {
		if loaded != nil && ctx.Err() == nil && t.life.Err() == nil { // ctx ends a moment after the tenant
			loaded(report, err)
		}
		release()
	}
	go func() {
		defer cancel()
		defer release()
		defer t.host.watchers.Add(-1)
		watch := (*folder.Folder).Watch
		if t.host.watchers.Add(1) > mostWatchers {
			watch = (*folder.Folder).Poll
		}
		w.run(ctx, watch)
	}()
	return nil
}

func (t *Tenant) replaceWatch(end *context.CancelFunc) {
	if earlier := t.endWatch.Swap(end); earlier != nil {
		(*earlier)()
	}
}

type watcher struct {
	tenant *Tenant
	path   string
	tell   func(Report, error)

	dir   *folder.Folder
	links []string
}

func (w *watcher) open(links []string) error {
	if w.dir != nil && slices.Equal(links, w.links) {
		return nil
	}
	dir, err := folder.Dir(w.path, links)
	if err == nil {
		w.dir, w.links = dir, links
	}
	return err
}

// run watches afresh, which begins with a load, whenever the tenant's settings are replaced.
func (w *watcher) run(ctx context.Context, watch func(*folder.Folder, context.Context, func()) error) {
	var failedUnder *settings
	for ctx.Err() == nil {
		s := w.tenant.settings.Load()
		current, stop := until(ctx, s.current)
		err := w.open(s.AllowLinks)
		if err == nil {
			err = watch(w.dir, current, func() { w.tell(w.tenant.load(ctx, w.dir, w.links)) })
		}
		if err != nil {
			if s != failedUnder {
				failedUnder = s
				w.tell(Report{}, err)
			}
			select {
			case <-time.After(time.Second):
			case <-current.Done():
			}
		}
		stop()
	}
}
