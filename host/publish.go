package host

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"math"
	"time"

	"github.com/promptcell/promptcell/host/internal/catalog"
	"github.com/promptcell/promptcell/host/internal/folder"
	"github.com/promptcell/promptcell/host/internal/revision"
	"github.com/promptcell/promptcell/host/internal/upload"
	"github.com/promptcell/promptcell/host/store"
	"github.com/promptcell/promptcell/internal/text"
)

// PublishScope is the scope that a caller needs to push, see the history and roll back over HTTP.
const PublishScope = "publish"

// The kinds of failure that only publishing has.
var (
	// ErrConflict means that another revision came first. Nothing changed, and a retry may succeed.
	ErrConflict = store.ErrConflict
	// ErrRefused means that the folder has errors or no prompts, that the history is full, or
	// that the tenant takes no pushes.
	ErrRefused = upload.ErrRefused
)

// Revision is a numbered version of a tenant's folder, with who published it and when.
type Revision = store.Revision

// PushOptions configure a push or a rollback.
type PushOptions struct {
	// User is recorded with the revision. Over HTTP it is the authenticated user.
	User string
	// Base is the number of the revision to be replaced, or 0 for none. The default is the
	// latest when the push begins.
	Base *int64
	// Prune lets the oldest revisions go if the history would pass [Quota.HistoryBytes].
	Prune bool
	// AllowEmpty lets a folder without prompts withdraw all of the tenant's.
	AllowEmpty bool
}

// Publication is the outcome of a push or a rollback.
type Publication struct {
	Revision Revision
	// Problems are those of the folder's check. They come with ErrRefused too.
	Problems []Problem
	// PrunedThrough is the newest revision that was dropped to make room, or 0.
	PrunedThrough int64
}

// Push checks a whole folder in the sandbox and makes it the tenant's next revision. When it
// returns nil, the revision is stored for good and this host serves it. Hidden files and what
// look like credentials are left out. The error is an [*Error], or ctx's; after any but
// ErrInternal, nothing has changed.
func (t *Tenant) Push(ctx context.Context, fsys fs.FS, options PushOptions) (Publication, error) {
	var found []Problem
	publication, err := t.push(ctx, options, func() (files upload.Folder, err error) {
		listing, err := folder.FS(fsys).Scan(ctx)
		if err != nil {
			return files, upload.Failure(ErrInvalidArgument, "%v", err)
		}
		files, found, err = upload.Collect(listing, t.uploadLimits())
		return files, cmp.Or(err, upload.Judge(found))
	})
	publication.Problems = upload.Merge(found, publication.Problems)
	return publication, err
}

// Rollback publishes the files of an earlier revision again, as a new one. It is checked and
// fails as Push does.
func (t *Tenant) Rollback(ctx context.Context, number int64, options PushOptions) (Publication, error) {
	options.AllowEmpty = true
	base, err := t.baseOf(ctx, options)
	if err != nil {
		return Publication{}, err
	}
	if base == 0 {
		return Publication{}, upload.Failure(ErrInvalidArgument, "there is no revision %d, since nothing is published yet", number)
	}
	if number < 1 || number > base {
		return Publication{}, upload.Failure(ErrInvalidArgument, "there is no revision %d; the latest is %d", number, base)
	}
	found, err := t.History(ctx, number+1, 1)
	if err != nil {
		return Publication{}, err
	}
	if len(found) == 0 {
		return Publication{}, upload.Failure(ErrInvalidArgument, "revision %d was pruned; the history shows those that are kept", number)
	}
	return t.publish(ctx, Revision{Number: base + 1, Restores: number}, options, func(ctx context.Context) (upload.Folder, func(), error) {
		return t.fetch(ctx, found[0])
	})
}

// History returns revisions with numbers under before, newest first. A before of 0 starts at
// the latest. The limit is at most 1,000, which is also what 0 means.
func (t *Tenant) History(ctx context.Context, before int64, limit int) ([]Revision, error) {
	if !t.settings.Load().Published {
		return nil, upload.Failure(ErrRefused, "the tenant %q serves files that its operator provides, so it has no revisions "+
			"and takes no pushes; in a configuration, only a tenant without dir does", t.name)
	}
	if limit <= 0 || limit > upload.LongestPage {
		limit = upload.LongestPage
	}
	timed, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	revisions, err := t.host.feed.store.Revisions(timed, t.name, cmp.Or(before, math.MaxInt64), limit)
	return revisions, storeFailure(ctx, err)
}

// How long the store has to answer with a few records, and with a whole folder.
const (
	lookupTimeout   = 10 * time.Second
	transferTimeout = 5 * time.Minute
)

func (t *Tenant) shelf() revision.Shelf {
	return revision.Shelf{Store: t.host.feed.store, Tenant: t.name}
}

// uploadLimits leave room for a folder and a companion beside each prompt.
func (t *Tenant) uploadLimits() upload.Limits {
	quota := t.settings.Load().Quota
	return upload.Limits{Files: 1000 + 3*min(quota.Prompts, 1<<20), Bytes: quota.StoredBytes}
}

// latest returns the zero Revision if there is none.
func (t *Tenant) latest(ctx context.Context) (Revision, error) {
	found, err := t.History(ctx, 0, 1)
	if err != nil || len(found) == 0 {
		return Revision{}, err
	}
	return found[0], nil
}

// fetch reads a revision once the host has room for it. Unless it fails, release gives that back.
func (t *Tenant) fetch(ctx context.Context, r Revision) (files upload.Folder, release func(), err error) {
	if release, err = t.host.feed.fetches.Enter(ctx, r.Bytes); err != nil {
		return files, nil, err
	}
	timed, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	if files, err = t.shelf().Fetch(timed, r.Digest); err != nil {
		release()
		return files, nil, storeFailure(ctx, err)
	}
	return files, release, nil
}

// baseOf returns the number of the latest revision, if that is what the publisher expects.
func (t *Tenant) baseOf(ctx context.Context, options PushOptions) (int64, error) {
	latest, err := t.latest(ctx)
	if err == nil && options.Base != nil && *options.Base != latest.Number {
		return 0, upload.Failure(ErrConflict, "the latest revision is %d, not %d, so nothing was published; "+
			"look at the history, then retry", latest.Number, *options.Base)
	}
	return latest.Number, err
}

// push lets one of a tenant's uploads into memory at a time.
func (t *Tenant) push(ctx context.Context, options PushOptions, receive func() (upload.Folder, error)) (Publication, error) {
	base, err := t.baseOf(ctx, options)
	if err != nil {
		return Publication{}, err
	}
	select {
	case t.follower.turn <- struct{}{}:
		defer func() { <-t.follower.turn }()
	case <-time.After(time.Minute):
		return Publication{}, upload.Failure(ErrConflict, "another push is still under way, so nothing was published; retry")
	case <-ctx.Done():
		return Publication{}, ctx.Err()
	}
	options.Base = &base
	if _, err := t.baseOf(ctx, options); err != nil {
		return Publication{}, err
	}
	files, err := receive()
	if err != nil {
		return Publication{}, err
	}
	return t.publish(ctx, Revision{Number: base + 1}, options, func(context.Context) (upload.Folder, func(), error) {
		return files, func() {}, nil
	})
}

// publish checks, stores and serves a revision, in that order.
func (t *Tenant) publish(ctx context.Context, draft Revision, options PushOptions,
	obtain func(context.Context) (files upload.Folder, release func(), err error),
) (p Publication, err error) {
	if err := t.enter(); err != nil {
		return p, err
	}
	defer t.leave()
	ctx, cancel := t.bound(ctx)
	defer cancel()
	t.loadLock.Lock()
	defer t.loadLock.Unlock()
	// A check that has lost the race must not keep the winner from being served.
	ctx, forget := t.follower.cancelOnReport(ctx, draft.Number)
	defer forget()
	if _, err := t.baseOf(ctx, PushOptions{Base: new(draft.Number - 1)}); err != nil {
		return p, cmp.Or(context.Cause(ctx), err)
	}
	files, release, err := obtain(ctx)
	if err != nil {
		return p, cmp.Or(context.Cause(ctx), err)
	}
	defer release()
	next, problems, err := t.check(ctx, files)
	if p.Problems = problems; err != nil {
		return p, cmp.Or(context.Cause(ctx), err)
	}
	change := revision.Pack(files)
	r := &change.Revision
	r.Number, r.Restores, r.Prompts = draft.Number, draft.Restores, len(next.Prompts())
	r.User, r.Time = text.Line(options.User), time.Now().UTC().Truncate(time.Millisecond)
	if err := t.commit(ctx, &change, options); err != nil {
		next.Release()
		return p, err
	}
	t.serve(ctx, *r, next)
	p.Revision, p.PrunedThrough = *r, change.PruneThrough
	t.host.telemetry.log.InfoContext(ctx, "revision published",
		"tenant", t.name, "revision", r.Number, "user", r.User, "restores", r.Restores, "pruned_through", p.PrunedThrough)
	return p, nil
}

// check returns the catalog of a folder in which every file loads. The caller holds loadLock.
func (t *Tenant) check(ctx context.Context, files upload.Folder) (*catalog.Catalog, []Problem, error) {
	next, err := t.build(ctx, folder.Files(files.Files, files.Skill), false)
	switch {
	case catalog.IsHostFailure(err):
		return nil, nil, &Error{Kind: ErrOverloaded, Message: "the server cannot check prompts now; try again later", Cause: err}
	case err != nil:
		return nil, nil, upload.Failure(ErrRefused, "%v", err)
	}
	if err := upload.Judge(next.Problems); err != nil {
		next.Release()
		return nil, next.Problems, err
	}
	return next, next.Problems, nil
}

func (t *Tenant) commit(ctx context.Context, change *store.Change, options PushOptions) error {
	if change.Revision.Prompts == 0 && !options.AllowEmpty {
		return upload.Failure(ErrRefused, "the folder has no prompts, so nothing was published; to withdraw them all, use --allow-empty")
	}
	// A publisher who hangs up must not cut a commit short, with no one knowing how it ended.
	timed, cancel := context.WithTimeout(t.host.life, transferTimeout)
	defer cancel()
	err := storeFailure(ctx, t.shelf().Fit(timed, change, t.settings.Load().Quota.HistoryBytes, options.Prune))
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return err
	}
	switch err := t.host.feed.store.Commit(timed, t.name, *change); {
	case errors.Is(err, ErrConflict):
		return errOvertaken(change.Revision.Number)
	case err != nil:
		return &Error{Kind: ErrInternal, Cause: err,
			Message: "the store failed while saving the revision; the history shows whether it was published"}
	}
	return nil
}

func errOvertaken(number int64) *Error {
	return upload.Failure(ErrConflict, "another push became revision %d first, so nothing was published; look at the history, then retry", number)
}

// storeFailure keeps the store's paths and addresses from publishers.
func storeFailure(ctx context.Context, err error) error {
	_, told := errors.AsType[*Error](err)
	switch {
	case err == nil || told:
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, store.ErrUnreadable):
		return &Error{Kind: ErrRefused, Message: "a stored revision is damaged, or is from a newer promptcell; the server's log has more", Cause: err}
	}
	return &Error{Kind: ErrOverloaded, Message: "the store of revisions cannot be reached; try again later", Cause: err}
}
