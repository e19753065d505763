package host_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/host/store"
	"github.com/promptcell/promptcell/internal/testenv"
)

func (f files) fs() fs.FS {
	fsys := fstest.MapFS{}
	for path, text := range f {
		fsys[path] = &fstest.MapFile{Data: []byte(text)}
	}
	return fsys
}

// replica returns the published tenant "acme" of a new host.
func replica(t *testing.T, s store.Store, options host.TenantOptions) *host.Tenant {
	t.Helper()
	options.Published = true
	tenant, err := newHost(t, host.Options{Store: s, Limits: patient}).AddTenant("acme", options)
	if err != nil {
		t.Fatal(err)
	}
	return tenant
}

func push(t *testing.T, tenant *host.Tenant, folder files) host.Publication {
	t.Helper()
	publication, err := tenant.Push(t.Context(), folder.fs(), host.PushOptions{User: "ann"})
	if err != nil {
		t.Fatalf("push: %v %v", err, publication.Problems)
	}
	return publication
}

func wantKind(t *testing.T, err, kind error, words ...string) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("got %v, want %v", err, kind)
	}
	wantWords(t, err.Error(), words...)
}

func wantHistory(t *testing.T, tenant *host.Tenant, want ...int64) {
	t.Helper()
	revisions, err := tenant.History(t.Context(), 0, 0)
	var got []int64
	for _, r := range revisions {
		got = append(got, r.Number)
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("the history is %v, %v; want %v", got, err, want)
	}
}

// awaitNames returns once the tenant serves exactly these prompts.
func awaitNames(t *testing.T, tenant *host.Tenant, want string) {
	t.Helper()
	changed := make(chan struct{}, 100)
	defer tenant.Subscribe(func() { changed <- struct{}{} })()
	for {
		prompts, err := tenant.List(t.Context(), host.Caller{})
		if promptNames(prompts) == want {
			return
		}
		select {
		case <-changed:
		case <-time.After(time.Minute):
			t.Fatalf("the tenant serves %q, %v; want %q", promptNames(prompts), err, want)
		}
	}
}

func TestPushesAndRollbacksAreNumberedRevisions(t *testing.T) {
	s := store.Dir(t.TempDir())
	tenant := replica(t, s, host.TenantOptions{})
	first := push(t, tenant, files{"a.j2": `{% include "_part.j2" %}`, "_part.j2": "one"}).Revision
	wantText(t, tenant, "a", nil, "one")
	push(t, tenant, files{"b.md": "two"})
	wantFailure(t, tenant, "a", nil, host.ErrUnknownPrompt)

	back, err := tenant.Rollback(t.Context(), 1, host.PushOptions{User: "bob\n"})
	if r := back.Revision; err != nil || r.Number != 3 || r.Restores != 1 || r.User != "bob" || r.Digest != first.Digest {
		t.Errorf("the rollback gave %+v, %v", r, err)
	}
	if first.Number != 1 || first.User != "ann" || first.Prompts != 1 || first.Bytes != 27 || first.Time.IsZero() {
		t.Errorf("the first revision is %+v", first)
	}
	wantText(t, tenant, "a", nil, "one")
	wantHistory(t, tenant, 3, 2, 1)
	_, err = tenant.Rollback(t.Context(), 4, host.PushOptions{})
	wantKind(t, err, host.ErrInvalidArgument, "no revision 4")

	wantText(t, replica(t, s, host.TenantOptions{}), "a", nil, "one") // a restart
}

func TestAPushedFolderServesWhatItServesLocally(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "review")
	for path, text := range (files{"SKILL.md": "\ufeffReview\r\nit", "deep/er/SKILL.md": "Nested"}) {
		testenv.Write(t, filepath.Join(dir, path), []byte(text))
	}
	for _, fsys := range []fs.FS{os.DirFS(dir), promptsOf("acme", "").fs(), files{"p.wasm": goPlugin(t, "probe")}.fs()} {
		local, err := serving(t, nil).Load(t.Context(), fsys)
		s := store.Dir(t.TempDir())
		_, pushErr := replica(t, s, host.TenantOptions{}).Push(t.Context(), fsys, host.PushOptions{})
		served, listErr := replica(t, s, host.TenantOptions{}).List(t.Context(), host.Caller{})
		if err := errors.Join(err, pushErr, listErr); err != nil {
			t.Fatal(err)
		}
		if !slices.EqualFunc(served, local.Prompts, func(a, b *host.Prompt) bool { return a.Name == b.Name && a.Digest == b.Digest }) {
			t.Errorf("pushed: %s; local: %s", promptNames(served), promptNames(local.Prompts))
		}
	}
}

func TestALockedTenantTakesOnlyReviewedPushes(t *testing.T) {
	folder := files{"a.md": "reviewed"}
	var lock host.Lock
	if err := lock.Approve(load(t, serving(t, nil), folder).Prompts, ""); err != nil {
		t.Fatal(err)
	}
	reviewed, err := lock.MarshalText()
	if err != nil {
		t.Fatal(err)
	}
	tenant := replica(t, store.Dir(t.TempDir()), host.TenantOptions{Locked: true})
	_, err = tenant.Push(t.Context(), folder.fs(), host.PushOptions{})
	wantKind(t, err, host.ErrRefused)
	folder[host.LockName] = string(reviewed)
	push(t, tenant, folder)
	folder["a.md"] = "changed"
	_, err = tenant.Push(t.Context(), folder.fs(), host.PushOptions{})
	wantKind(t, err, host.ErrRefused)
	wantText(t, tenant, "a", nil, "reviewed")
}

func TestARefusedPushChangesNothing(t *testing.T) {
	tenant := replica(t, store.Dir(t.TempDir()), host.TenantOptions{Quota: host.Quota{Prompts: 3, StoredBytes: 1000}})
	push(t, tenant, files{"a.j2": "good"})

	broken := files{"a.j2": "fine\n{% if %}", "b.md": "new", "c.wasm": "junk"}
	refused, err := tenant.Push(t.Context(), broken.fs(), host.PushOptions{})
	wantKind(t, err, host.ErrRefused)
	if want := load(t, serving(t, nil), broken).Problems; !slices.Equal(refused.Problems, want) || len(want) != 2 {
		t.Errorf("got %v, want the problems of a load: %v", refused.Problems, want)
	}
	for _, test := range []struct {
		folder files
		base   *int64
		kind   error
		word   string
	}{
		{files{"notes.txt": "no prompt"}, nil, host.ErrRefused, "no prompts"},
		{files{"a.md": "1", "b.md": "2", "c.md": "3", "d.md": "4"}, nil, host.ErrRefused, "quota"},
		{files{"a.md": "1", "unused.bin": strings.Repeat("x", 1000)}, nil, host.ErrInputLimit, "unused.bin"},
		{files{"a.md": "1"}, new(int64(0)), host.ErrConflict, "retry"},
	} {
		_, err := tenant.Push(t.Context(), test.folder.fs(), host.PushOptions{Base: test.base})
		wantKind(t, err, test.kind, test.word)
	}
	wantText(t, tenant, "a", nil, "good")
	wantHistory(t, tenant, 1)

	if _, err := tenant.Push(t.Context(), files{}.fs(), host.PushOptions{AllowEmpty: true}); err != nil {
		t.Fatal(err)
	}
	wantFailure(t, tenant, "a", nil, host.ErrUnknownPrompt)
}

func TestATenantIsEitherLoadedOrPublished(t *testing.T) {
	_, err := serving(t, nil).Push(t.Context(), files{"a.md": "a"}.fs(), host.PushOptions{})
	wantKind(t, err, host.ErrRefused, "takes no pushes")
	if _, err := replica(t, store.Dir(t.TempDir()), host.TenantOptions{}).Load(t.Context(), files{}.fs()); err == nil {
		t.Error("a published tenant was loaded")
	}
	_, err = newHost(t, host.Options{}).AddTenant("acme", host.TenantOptions{Published: true})
	wantWords(t, fmt.Sprint(err), "Options.Store")
	_, err = newHost(t, host.Options{Store: store.Dir(t.TempDir())}).AddTenant("a\x00", host.TenantOptions{Published: true})
	wantWords(t, fmt.Sprint(err), "printable")
}

func TestSecretsAreNotPushed(t *testing.T) {
	const secret = "hunter2"
	folder := files{"secrets.md": "Find secrets", "tokens.toml": `prompt = "Count tokens"`, "keys.txt": "-----BEGIN PRIVATE KEY----- starts one"}
	hidden := files{".env": secret, "a/.git/config": secret, "promptcell.toml": secret, "node_modules/a.md": secret}
	reported := files{
		"prod.env": secret, "ssh/id_ed25519": secret, "Credentials.JSON": secret, "secrets.toml": `key = "` + secret + `"`,
		"server.toml":  "[store]\npostgres = \"postgres://a:" + secret + "@db\"",
		"account.json": `{"key":"-----BEGIN PRIVATE KEY-----\n` + strings.Repeat(secret, 9) + `"}`,
	}
	maps.Copy(folder, hidden)
	maps.Copy(folder, reported)
	dir := t.TempDir()
	tenant := replica(t, store.Dir(dir), host.TenantOptions{})
	var left []string
	for _, problem := range push(t, tenant, folder).Problems {
		if strings.Contains(problem.Message, "credentials") {
			left = append(left, problem.Location.File)
		}
	}
	if want := slices.Sorted(maps.Keys(reported)); !slices.Equal(left, want) {
		t.Errorf("left out %v, want %v", left, want)
	}
	awaitNames(t, tenant, "secrets tokens")
	for _, object := range storedObjects(t, dir) {
		if content := testenv.Read(t, object); strings.Contains(string(content), secret) {
			t.Errorf("the store holds %q", content)
		}
	}
}

func TestAStoreInsideAFolderIsNotPushed(t *testing.T) {
	project, dir := t.TempDir(), t.TempDir()
	push(t, replica(t, store.Dir(filepath.Join(project, "promptcell-store")), host.TenantOptions{}), files{"a.md": "another's"})
	testenv.Write(t, filepath.Join(project, "tenants", "mine.md"), []byte("mine"))
	pushed, err := replica(t, store.Dir(dir), host.TenantOptions{}).Push(t.Context(), os.DirFS(project), host.PushOptions{})
	if err != nil || pushed.Revision.Prompts != 1 || len(pushed.Problems) != 1 {
		t.Fatalf("got %+v, %v", pushed, err)
	}
	wantWords(t, pushed.Problems[0].String(), "promptcell-store/tenants", "stored revisions")
	for _, object := range storedObjects(t, dir) {
		if string(testenv.Read(t, object)) == "another's" {
			t.Error("another store's file was pushed")
		}
	}
}

func storedObjects(t *testing.T, dir string) []string {
	t.Helper()
	objects, _ := filepath.Glob(filepath.Join(dir, "tenants", "*", "objects", "*"))
	if len(objects) == 0 {
		t.Fatal("the store has no objects")
	}
	return objects
}

func TestOfRacingPushesOneIsToldToRetry(t *testing.T) {
	s := store.Dir(t.TempDir())
	replicas := []*host.Tenant{replica(t, s, host.TenantOptions{}), replica(t, s, host.TenantOptions{})}
	for base := range int64(3) {
		won := make(chan string, 4)
		var racers sync.WaitGroup
		for i := range 4 {
			racers.Go(func() {
				name := fmt.Sprint("p", base, "-", i)
				if _, err := replicas[i%2].Push(t.Context(), files{name + ".md": "text"}.fs(), host.PushOptions{Base: &base}); err == nil {
					won <- name
				} else if !errors.Is(err, host.ErrConflict) || !strings.Contains(err.Error(), "retry") {
					t.Error(err)
				}
			})
		}
		if racers.Wait(); len(won) != 1 {
			t.Fatalf("%d pushes from base %d won", len(won), base)
		}
		winner := <-won
		awaitNames(t, replicas[0], winner)
		awaitNames(t, replicas[1], winner)
	}
}

func TestAFullHistoryIsPrunedOnlyOnRequest(t *testing.T) {
	const quota = 1 << 20
	dir := t.TempDir()
	tenant := replica(t, store.Dir(dir), host.TenantOptions{Quota: host.Quota{HistoryBytes: quota}})
	edition := func(n int) files {
		return files{"a.md": fmt.Sprint(n), "common.bin": strings.Repeat("c", 300<<10), "own.bin": strings.Repeat(fmt.Sprint(n), 150<<10)}
	}
	for n := 1; n <= 4; n++ {
		push(t, tenant, edition(n))
	}
	_, err := tenant.Push(t.Context(), edition(5).fs(), host.PushOptions{})
	wantKind(t, err, host.ErrRefused, "1 MiB", "prune")
	wantHistory(t, tenant, 4, 3, 2, 1)

	pruning, err := tenant.Push(t.Context(), edition(5).fs(), host.PushOptions{Prune: true})
	if err != nil || pruning.PrunedThrough != 3 {
		t.Fatalf("pruned through %d, %v", pruning.PrunedThrough, err)
	}
	wantHistory(t, tenant, 5, 4)
	if objects := storedObjects(t, dir); len(objects) != 1+2*3 {
		t.Errorf("%d objects are left", len(objects))
	}
	_, err = tenant.Rollback(t.Context(), 3, host.PushOptions{})
	wantKind(t, err, host.ErrInvalidArgument, "pruned")
	if _, err := tenant.Rollback(t.Context(), 4, host.PushOptions{}); err != nil {
		t.Fatal(err)
	}
	wantText(t, tenant, "a", nil, "4")

	_, err = tenant.Push(t.Context(), files{"a.md": "a", "b.bin": strings.Repeat("b", quota)}.fs(), host.PushOptions{Prune: true})
	wantKind(t, err, host.ErrInputLimit, "whole history")
}

func TestRepeatedRevisionsFillTheHistoryButLeaveRoomToRollBack(t *testing.T) {
	tenant := replica(t, store.Dir(t.TempDir()), host.TenantOptions{Quota: host.Quota{HistoryBytes: 24 << 10}})
	folder := files{"a.md": "same"}
	for range 3 {
		push(t, tenant, folder)
	}
	_, err := tenant.Push(t.Context(), folder.fs(), host.PushOptions{})
	wantKind(t, err, host.ErrRefused, "prune")
	if _, err := tenant.Rollback(t.Context(), 1, host.PushOptions{}); err != nil {
		t.Error(err)
	}
}

func TestARevisionIsServedWholeOrNotAtAll(t *testing.T) {
	dir := t.TempDir()
	s := store.Dir(dir)
	lenient := replica(t, s, host.TenantOptions{})
	push(t, lenient, files{"a.md": "first"})
	failures := make(logLines, 100)
	h := newHost(t, host.Options{Store: s, Limits: patient, Logger: failures.logger()})
	small := host.TenantOptions{Published: true, Limits: host.Limits{Template: 10}}
	strict, _ := h.AddTenant("acme", small)
	wantText(t, strict, "a", nil, "first")

	push(t, lenient, files{"a.md": "second", "b.md": "too long for the strict replica"})
	wantWords(t, <-failures, "cannot be loaded", "b.md")
	wantText(t, strict, "a", nil, "first")
	wantFailure(t, replica(t, s, small), "a", nil, host.ErrInternal, "does not load")

	for _, object := range storedObjects(t, dir) {
		if string(testenv.Read(t, object)) == "second" {
			testenv.Write(t, object, []byte("SECOND"))
		}
	}
	damaged := replica(t, s, host.TenantOptions{})
	wantFailure(t, damaged, "b", nil, host.ErrInternal, "does not load")
	push(t, damaged, files{"c.md": "third"})
	wantText(t, damaged, "c", nil, "third")
	awaitNames(t, strict, "c")
}

// lossyStore commits, and loses the answer.
type lossyStore struct {
	store.Store
	watches atomic.Int32
}

func (s *lossyStore) Commit(ctx context.Context, tenant string, change store.Change) error {
	return errors.Join(s.Store.Commit(ctx, tenant, change), errors.New("connection to 10.1.2.3 lost"))
}

func (s *lossyStore) Watch(ctx context.Context, report func(string, host.Revision), swept func()) error {
	s.watches.Add(1)
	return s.Store.Watch(ctx, report, swept)
}

func TestAPushWhoseOutcomeIsUnknownSaysSoAndIsStillServed(t *testing.T) {
	tenant := replica(t, &lossyStore{Store: store.Dir(t.TempDir())}, host.TenantOptions{})
	_, err := tenant.Push(t.Context(), files{"a.md": "a"}.fs(), host.PushOptions{})
	wantKind(t, err, host.ErrInternal, "history shows whether")
	if strings.Contains(err.Error(), "10.1.2.3") {
		t.Errorf("the publisher is told %q", err)
	}
	awaitNames(t, tenant, "a")
}

func TestAllTenantsShareOneWatchAndNoRevision(t *testing.T) {
	dir := store.Dir(t.TempDir())
	s := &lossyStore{Store: dir}
	h := newHost(t, host.Options{Store: s, Limits: patient})
	names := []string{"acme"}
	for i := range 999 {
		names = append(names, fmt.Sprint("acme-", i))
	}
	for _, name := range names {
		if _, err := h.AddTenant(name, host.TenantOptions{Published: true}); err != nil {
			t.Fatal(err)
		}
	}
	push(t, replica(t, dir, host.TenantOptions{}), files{"a.md": "a"})
	awaitNames(t, h.Tenant("acme"), "a")
	wantFailure(t, h.Tenant("acme-1"), "a", nil, host.ErrUnknownPrompt)
	wantHistory(t, h.Tenant("acme-1"))
	if watches := s.watches.Load(); watches != 1 {
		t.Errorf("there are %d watches", watches)
	}
}

// flakyStore ends each watch when it has swept, and so is lost and found again and again.
type flakyStore struct{ store.Store }

func (s flakyStore) Watch(ctx context.Context, report func(string, host.Revision), swept func()) error {
	ctx, lose := context.WithCancel(ctx)
	defer lose()
	return s.Store.Watch(ctx, report, func() { swept(); lose() })
}

func TestEachOutageOfAnEmptyStoreIsLoggedWithItsEnd(t *testing.T) {
	lines := make(logLines, 10_000)
	h := newHost(t, host.Options{Store: flakyStore{store.Dir(t.TempDir())}, Logger: slog.New(slog.NewTextHandler(lines, nil))})
	if _, err := h.AddTenant("acme", host.TenantOptions{Published: true}); err != nil {
		t.Fatal(err)
	}
	for awaited := []string{"cannot be reached", "is back", "cannot be reached"}; len(awaited) > 0; {
		select {
		case line := <-lines:
			if strings.Contains(line, awaited[0]) {
				awaited = awaited[1:]
			}
		case <-time.After(time.Minute):
			t.Fatalf("%q was not logged", awaited[0])
		}
	}
}

// logLines receives a log's lines.
type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func (l logLines) logger() *slog.Logger {
	return slog.New(slog.NewTextHandler(l, &slog.HandlerOptions{Level: slog.LevelError}))
}
