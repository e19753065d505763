// Package storetest is the one test suite of every store.
package storetest

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/promptcell/promptcell/host/store"
)

// Run tests a kind of store. Each call of create makes an empty one and opens it twice, as two
// processes would.
func Run(t *testing.T, create func(*testing.T) (a, b store.Store)) {
	for name, test := range map[string]func(t *testing.T, a, b store.Store){
		"starts empty":                          startsEmpty,
		"returns what was committed":            returnsWhatWasCommitted,
		"pages through revisions":               pages,
		"takes only the next number":            takesOnlyTheNext,
		"lets one of racing commits win":        letsOneWin,
		"keeps tenants apart":                   keepsTenantsApart,
		"prunes":                                prunes,
		"never shows a revision before content": showsContentFirst,
		"stores nothing once cancelled":         cancels,
		"reports earlier and later commits":     watches,
	} {
		t.Run(name, func(t *testing.T) {
			a, b := create(t)
			test(t, a, b)
		})
	}
}

// Change makes a revision of some objects. Its digest is that of the first.
func Change(number int64, contents ...string) store.Change {
	change := store.Change{Objects: map[store.Digest][]byte{}, Revision: store.Revision{
		Number: number, User: "ci'; --é", Time: time.Date(2027, 1, 2, 3, 4, 5, 6000, time.UTC),
		Digest: digest(contents[0]), Prompts: len(contents), Bytes: 1 << 33, Restores: number / 2,
	}}
	for _, content := range contents {
		change.Objects[digest(content)] = append([]byte(nil), content...)
	}
	return change
}

func digest(content string) store.Digest { return sha256.Sum256([]byte(content)) }

// Commit commits a change that must succeed.
func Commit(t testing.TB, s store.Store, tenant string, change store.Change) {
	t.Helper()
	if err := s.Commit(t.Context(), tenant, change); err != nil {
		t.Fatalf("commit %d of %q: %v", change.Revision.Number, tenant, err)
	}
}

// WantNumbers checks which revisions a tenant has, newest first.
func WantNumbers(t testing.TB, s store.Store, tenant string, want ...int64) {
	t.Helper()
	wantPage(t, s, tenant, math.MaxInt64, 100, want...)
	if usage, err := s.Usage(t.Context(), tenant); err != nil || usage.Revisions != int64(len(want)) {
		t.Errorf("usage of %q: got %d revisions, %v; want %d", tenant, usage.Revisions, err, len(want))
	}
}

func wantPage(t testing.TB, s store.Store, tenant string, before int64, limit int, want ...int64) {
	t.Helper()
	revisions, err := s.Revisions(t.Context(), tenant, before, limit)
	var got []int64
	for _, r := range revisions {
		got = append(got, r.Number)
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("%d revisions of %q before %d: got %v, %v; want %v", limit, tenant, before, got, err, want)
	}
}

// wantObjects checks that a tenant has these objects and no others.
func wantObjects(t *testing.T, s store.Store, tenant string, contents ...string) {
	t.Helper()
	want, wantSizes := map[store.Digest][]byte{}, map[store.Digest]int64{}
	for _, content := range contents {
		want[digest(content)], wantSizes[digest(content)] = []byte(content), int64(len(content))
	}
	got, err := s.Objects(t.Context(), tenant, append(slices.Collect(maps.Keys(want)), digest("absent")))
	if err != nil || !maps.EqualFunc(got, want, bytes.Equal) {
		t.Errorf("objects of %q: got %.40q, %v; want %.40q", tenant, got, err, want)
	}
	if usage, err := s.Usage(t.Context(), tenant); err != nil || !maps.Equal(usage.Objects, wantSizes) {
		t.Errorf("sizes of %q: got %v, %v; want %v", tenant, usage.Objects, err, wantSizes)
	}
}

func startsEmpty(t *testing.T, a, _ store.Store) {
	WantNumbers(t, a, "acme")
	wantObjects(t, a, "acme")
}

func returnsWhatWasCommitted(t *testing.T, a, b store.Store) {
	contents := []string{"text", "", "\x00\xff\r\n", strings.Repeat("a", 5<<20), strings.Repeat("b", 5<<20)}
	Commit(t, a, "acme", Change(1, contents[:2]...))
	second := Change(2, contents...)
	Commit(t, a, "acme", second)
	if got, err := b.Revisions(t.Context(), "acme", 3, 1); err != nil || !slices.Equal(got, []store.Revision{second.Revision}) {
		t.Errorf("got %+v, %v; want %+v", got, err, second.Revision)
	}
	wantObjects(t, b, "acme", contents...)
}

func pages(t *testing.T, a, b store.Store) {
	for number := range int64(11) {
		Commit(t, a, "acme", Change(number+1, "same"))
	}
	wantPage(t, b, "acme", math.MaxInt64, 3, 11, 10, 9)
	wantPage(t, b, "acme", 9, 2, 8, 7)
	wantPage(t, b, "acme", 3, 5, 2, 1)
	wantPage(t, b, "acme", 1, 5)
}

func takesOnlyTheNext(t *testing.T, a, b store.Store) {
	refuse := func(numbers ...int64) {
		for _, number := range numbers {
			change := Change(number, "refused")
			change.PruneThrough, change.PruneObjects = 1, []store.Digest{digest("first")}
			if err := b.Commit(t.Context(), "acme", change); !errors.Is(err, store.ErrConflict) {
				t.Errorf("commit %d: got %v, want a conflict", number, err)
			}
		}
	}
	refuse(0, 2)
	Commit(t, a, "acme", Change(1, "first"))
	refuse(-1, 0, 1, 3)
	WantNumbers(t, a, "acme", 1)
	wantObjects(t, a, "acme", "first")
}

func letsOneWin(t *testing.T, a, b store.Store) {
	var winners []string
	for number := int64(1); number <= 3; number++ {
		won := make(chan string, 6)
		var racers sync.WaitGroup
		for i, s := range []store.Store{a, b, a, b, a, b} {
			racers.Go(func() {
				content := fmt.Sprint(number, " by ", i)
				if err := s.Commit(t.Context(), "acme", Change(number, content)); err == nil {
					won <- content
				} else if !errors.Is(err, store.ErrConflict) {
					t.Error(err)
				}
			})
		}
		if racers.Wait(); len(won) != 1 {
			t.Fatalf("%d commits won revision %d", len(won), number)
		}
		winners = append(winners, <-won)
	}
	wantObjects(t, a, "acme", winners...)
}

func keepsTenantsApart(t *testing.T, a, b store.Store) {
	long := strings.Repeat("x", 255)
	names := []string{"acme", "ACME", "acme.", "acme ", "acme/", "..", "../acme", `..\acme`, "/", "NUL", `C:\`,
		"\u00e9", "e\u0301", "%", "'", long + "1", long + "2"}
	for _, name := range names {
		Commit(t, a, name, Change(1, name, "common"))
	}
	pruning := Change(2, "new")
	pruning.PruneThrough, pruning.PruneObjects = 1, []store.Digest{digest("common")}
	Commit(t, a, names[0], pruning)
	for _, name := range names[1:] {
		WantNumbers(t, b, name, 1)
		wantObjects(t, b, name, name, "common")
	}
	if got, err := b.Objects(t.Context(), "ACME", []store.Digest{digest("acme")}); err != nil || len(got) > 0 {
		t.Errorf("another tenant's object: got %q, %v", got, err)
	}
}

func prunes(t *testing.T, a, b store.Store) {
	Commit(t, a, "acme", Change(1, "one", "common"))
	Commit(t, a, "acme", Change(2, "two", "common"))
	third := Change(3, "three")
	third.PruneThrough, third.PruneObjects = 1, []store.Digest{digest("one"), digest("absent")}
	Commit(t, a, "acme", third)
	WantNumbers(t, b, "acme", 3, 2)
	wantObjects(t, b, "acme", "two", "three", "common")
	if err := b.Commit(t.Context(), "acme", Change(1, "again")); !errors.Is(err, store.ErrConflict) {
		t.Errorf("a pruned number was given out again: %v", err)
	}
}

func showsContentFirst(t *testing.T, a, b store.Store) {
	const last = 10
	changeOf := func(number int64) store.Change {
		var contents []string
		for i := range 20 {
			contents = append(contents, fmt.Sprint(number, "/", i))
		}
		return Change(number, contents...)
	}
	var writer sync.WaitGroup
	defer writer.Wait()
	writer.Go(func() {
		for number := range int64(last) {
			if err := a.Commit(t.Context(), "acme", changeOf(number+1)); err != nil {
				t.Error(err)
			}
		}
	})
	for seen := int64(0); seen < last && !t.Failed(); {
		latest, err := b.Revisions(t.Context(), "acme", math.MaxInt64, 1)
		if err != nil {
			t.Fatal(err)
		}
		if len(latest) > 0 {
			seen = latest[0].Number
			want := changeOf(seen).Objects
			if got, err := b.Objects(t.Context(), "acme", slices.Collect(maps.Keys(want))); !maps.EqualFunc(got, want, bytes.Equal) {
				t.Fatalf("revision %d has %d of its %d objects: %v", seen, len(got), len(want), err)
			}
		}
	}
}

func cancels(t *testing.T, a, b store.Store) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := a.Commit(ctx, "acme", Change(1, "late")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	WantNumbers(t, b, "acme")
	Commit(t, b, "acme", Change(1, "next"))
}

func watches(t *testing.T, a, b store.Store) {
	ctx, swept := context.WithTimeout(t.Context(), time.Minute)
	defer swept()
	if err := b.Watch(ctx, nil, swept); !errors.Is(err, context.Canceled) {
		t.Errorf("an empty store was not swept: %v", err)
	}
	Commit(t, a, "Early/1", Change(1, "before"))
	await := Watch(t, b)
	await("Early/1", Change(1, "before").Revision)
	for number := range int64(2) {
		Commit(t, a, "late", Change(number+1, "after"))
		await("late", Change(number+1, "after").Revision)
	}
}

// Watch watches a store for the rest of the test. await returns once that revision is reported.
func Watch(t *testing.T, s store.Store) (await func(tenant string, want store.Revision)) {
	var seen sync.Map
	reported, ended := make(chan struct{}, 1), make(chan struct{})
	var err error
	go func() {
		defer close(ended)
		err = s.Watch(t.Context(), func(tenant string, latest store.Revision) {
			seen.Store(tenant, latest)
			select {
			case reported <- struct{}{}:
			default:
			}
		}, func() {})
	}()
	t.Cleanup(func() { <-ended })
	return func(tenant string, want store.Revision) {
		t.Helper()
		for deadline := time.After(time.Minute); ; {
			if got, _ := seen.Load(tenant); got == want {
				return
			}
			select {
			case <-reported:
			case <-ended:
				t.Fatalf("the watch ended: %v", err)
			case <-deadline:
				t.Fatalf("revision %d of %q was not reported", want.Number, tenant)
			}
		}
	}
}
