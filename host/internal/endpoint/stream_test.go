package endpoint

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/promptcell/promptcell/host/internal/model"
)

// inEachEra runs a test on a fake clock.
func inEachEra(t *testing.T, test func(t *testing.T, version string)) {
	for _, version := range eras {
		t.Run(version, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, version) }) })
	}
}

// heard takes what has arrived on a stream, and tells how many changes that was and whether the stream is open.
func heard(events chan string) (changes int, open bool) {
	for {
		synctest.Wait()
		select {
		case event, open := <-events:
			if !open {
				return changes, false
			}
			changes += strings.Count(event, "notifications/prompts/list_changed")
		default:
			return changes, true
		}
	}
}

func expectStream(t *testing.T, events chan string, wantChanges int, wantOpen bool) {
	t.Helper()
	if changes, open := heard(events); changes != wantChanges || open != wantOpen {
		t.Errorf("heard %d changes, open: %v; want %d, %v", changes, open, wantChanges, wantOpen)
	}
}

func TestOnlyThoseWhoseListChangedAreTold(t *testing.T) {
	inEachEra(t, func(t *testing.T, version string) {
		a := newFixture("a")
		h := newHandler(t, HTTPOptions{Authenticate: byToken}, a, newFixture("b"))
		_, user := dialHTTP(t, h, version, "a/ann").subscribe()
		_, admin := dialHTTP(t, h, version, "a/root/admin").subscribe()
		_, stranger := dialHTTP(t, h, version, "b/root/admin").subscribe()
		time.Sleep(time.Hour) // a client that only listens is not idle

		a.set(prompt("echo", "1"), prompt("hidden", "1", "admin"))
		expectStream(t, user, 0, true)
		expectStream(t, admin, 1, true)
		a.set(prompt("echo", "2"), prompt("hidden", "1", "admin"))
		expectStream(t, user, 1, true)
		expectStream(t, admin, 1, true)
		expectStream(t, stranger, 0, true)
	})
}

func TestAStreamOpensBeforeTheFirstLoad(t *testing.T) {
	inEachEra(t, func(t *testing.T, version string) {
		catalog := loadingFixture("a")
		_, events := dialHTTP(t, newHandler(t, HTTPOptions{}, catalog), version, "").subscribe()
		close(catalog.loaded)
		expectStream(t, events, 0, true)
		catalog.set()
		expectStream(t, events, 1, true)
	})
}

func TestAStreamEndsWithItsRight(t *testing.T) {
	inEachEra(t, func(t *testing.T, version string) {
		ann := model.Caller{Tenant: "a", User: "ann", Scopes: []string{"x", "y"}}
		for _, later := range []*model.Caller{nil, {Tenant: "b", User: "ann", Scopes: ann.Scopes}, {Tenant: "a", User: "bob", Scopes: ann.Scopes}, {Tenant: "a", User: "ann"}} {
			var identity atomic.Pointer[model.Caller]
			identity.Store(&ann)
			h := newHandler(t, HTTPOptions{Authenticate: func(*http.Request) (model.Caller, error) {
				if caller := identity.Load(); caller != nil {
					return *caller, nil
				}
				return ann, errors.New("revoked")
			}}, newFixture("a"))
			_, events := dialHTTP(t, h, version, "").subscribe()
			identity.Store(&model.Caller{Tenant: "a", User: "ann", Scopes: []string{"y", "x"}})
			time.Sleep(recheckTime)
			expectStream(t, events, 0, true)
			identity.Store(later)
			time.Sleep(recheckTime)
			expectStream(t, events, 0, false)
		}
	})
}

func TestAStreamEndsWithItsTenantOrHandler(t *testing.T) {
	inEachEra(t, func(t *testing.T, version string) {
		a := newFixture("a")
		h := newHandler(t, HTTPOptions{Authenticate: byToken}, a, newFixture("b"))
		_, first := dialHTTP(t, h, version, "a/ann").subscribe()
		_, second := dialHTTP(t, h, version, "b/bob").subscribe()
		close(a.done)
		expectStream(t, first, 0, false)
		expectStream(t, second, 0, true)
		h.Close()
		expectStream(t, second, 0, false)
	})
}

func TestStreamsAreCappedByTenantAndLeaveNothing(t *testing.T) {
	inEachEra(t, func(t *testing.T, version string) {
		a := newFixture("a")
		h := newHandler(t, HTTPOptions{Authenticate: byToken, MaxStreams: 1}, a, newFixture("b"))
		ctx, disconnect := context.WithCancel(t.Context())
		open := func(token string) (isRefused bool) {
			c := dialHTTP(t, h, version, token)
			c.ctx = ctx
			first, _ := c.subscribe()
			return strings.Contains(first, "too many streams")
		}
		equal(t, [3]bool{open("a/ann"), open("a/ann"), open("b/bob")}, [3]bool{false, true, false})
		disconnect()
		synctest.Wait()
		equal(t, len(h.streams.held)+len(h.running.sessions)+len(a.subscribers), 0)
	})
}

func TestASessionHasOneStream(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := dialHTTP(t, newHandler(t, HTTPOptions{}, newFixture("a")), oldest, "")
		opening, first := c.subscribe()
		equal(t, opening, ": ok\n")
		_, second := c.subscribe()
		expectStream(t, first, 0, false)
		expectStream(t, second, 0, true)
		c.do(http.MethodDelete, "")
		expectStream(t, second, 0, false)
	})
}

func TestAnotherReplicaTellsWhatAClientMissed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		catalog := newFixture("a")
		c := dialHTTP(t, roundRobin(t, catalog, Options{}), lastWithSessions, "")
		opening, _ := c.subscribe()
		id, _, _ := strings.Cut(strings.TrimPrefix(opening, "id: "), "\n")
		_, events := c.with("Last-Event-Id", id).subscribe()
		expectStream(t, events, 0, true)
		catalog.set()
		synctest.Wait()
		_, events = c.with("Last-Event-Id", id).subscribe()
		expectStream(t, events, 1, true)
	})
}
