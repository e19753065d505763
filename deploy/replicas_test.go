package deploy_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/host/publish"
	"github.com/promptcell/promptcell/internal/pgtest"
)

func TestDeployment(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: it builds the program and runs it as other processes")
	}
	p := build(t)
	t.Run("one server", func(t *testing.T) {
		t.Run("commands", p.commands)
		t.Run("a local folder", p.localFolder)
		t.Run("OIDC", p.oidc)
		t.Run("the manifest's configuration", p.manifest)
		t.Run("killed at any time", func(t *testing.T) { p.killedAtAnyTime(t, "") })
	})
	t.Run("replicas on PostgreSQL", func(t *testing.T) {
		database := pgtest.Start(t)
		t.Run("behind a round-robin balancer", func(t *testing.T) { p.balanced(t, database.NewDatabase()) })
		t.Run("killed in a commit", func(t *testing.T) { p.killedInACommit(t, database.NewDatabase()) })
		t.Run("killed at any time", func(t *testing.T) { p.killedAtAnyTime(t, database.NewDatabase()) })
		t.Run("the database crashes", func(t *testing.T) { p.databaseCrashes(t, database) })
	})
}

func (p program) balanced(t *testing.T, database string) {
	s := p.newSite(t, database, "")
	a, b := s.start(), s.start()
	balancer := balance(t, a, b)
	var clients []client
	for _, version := range []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", newest} {
		clients = append(clients, connect(t, balancer, token, version))
	}
	// Two pages, so that each cursor goes to the replica that did not make it.
	s.want(true, "revision 1", "push", s.edition(1, 1001), "--server", balancer)
	a.awaitRevision(1)
	b.awaitRevision(1)
	for _, c := range clients {
		c.await(c.changes)
		c.wantEdition(1)
		c.wantEdition(1) // with the replicas the other way round
	}

	folders, outputs := []string{s.edition(2, 3), s.edition(3, 3)}, make([]string, 2)
	var racers sync.WaitGroup
	for i, r := range []*replica{a, b} {
		racers.Go(func() { outputs[i], _ = s.run("push", folders[i], "--base", "1", "--server", r.url) })
	}
	racers.Wait()
	winner := slices.Index(outputs, "published revision 2: 3 prompts\n")
	if winner < 0 || !strings.Contains(outputs[1-winner], "retry") {
		t.Fatalf("racing pushes printed %q", outputs)
	}
	a.awaitRevision(2)
	b.awaitRevision(2)
	for _, c := range clients {
		c.await(c.changes)
		c.wantEdition(2 + winner)
	}
}

// pushUntilItsCommit starts a push, and returns when its files are in the database and its
// record is held up. finish lets that go on, and returns the command's output.
func (s *site) pushUntilItsCommit(database, folder string, r *replica) (finish func() string) {
	s.t.Helper()
	ctx := s.t.Context()
	conn, err := pgx.Connect(ctx, database)
	if err == nil {
		_, err = conn.Exec(ctx, "BEGIN; LOCK promptcell_revisions IN SHARE MODE")
	}
	output := make(chan string, 1)
	go func() {
		text, _ := s.run("push", folder, "--server", r.url)
		output <- text
	}()
	for waiting := false; err == nil && !waiting && len(output) == 0; {
		err = conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND relation = 'promptcell_revisions'::regclass)
			FROM pg_sleep(0.01)`).Scan(&waiting)
	}
	if err != nil || len(output) > 0 {
		s.t.Fatalf("the push did not get to its commit: %v", err)
	}
	return func() string {
		_ = conn.Close(ctx)
		return <-output
	}
}

func (p program) killedInACommit(t *testing.T, database string) {
	s := p.newSite(t, database, "")
	a, b := s.start(), s.start()
	s.want(true, "revision 1", "push", s.edition(1, 5), "--server", a.url)
	finish := s.pushUntilItsCommit(database, s.edition(2, 5), a)
	a.kill()
	if output := finish(); !strings.Contains(output, "the history shows whether") {
		t.Errorf("the publisher was told %q", output)
	}
	a = s.start()
	for _, r := range []*replica{a, b} {
		r.awaitRevision(1)
		connect(t, r.url, token, newest).wantEdition(1)
	}
	s.want(true, "revision 2", "push", s.edition(3, 5), "--server", b.url)
	a.awaitRevision(2)
	connect(t, a.url, token, newest).wantEdition(3)
}

// killedAtAnyTime kills a replica while it takes one push after another. A second replica is
// read all the while.
func (p program) killedAtAnyTime(t *testing.T, database string) {
	const rounds, prompts = 4, 20
	s := p.newSite(t, database, "")
	witness := s.start()
	s.want(true, "revision 1", "push", s.edition(1, prompts), "--server", witness.url)
	reader := connect(t, witness.url, token, newest)
	defer reader.keepReading()()

	random, acknowledged := rand.New(rand.NewPCG(1, 2)), map[int64]host.Revision{}
	editions, next := map[int64]int{}, 2
	for range rounds {
		victim := s.start()
		publisher, _ := publish.NewClient(victim.url, token, publish.Options{})
		for pushes := 0; ; pushes++ {
			folder, began := s.edition(next, prompts), time.Now()
			pushed, err := publisher.Push(t.Context(), folder, host.PushOptions{})
			if next++; err != nil && pushes < 2 {
				t.Fatal(err)
			} else if err != nil {
				break
			}
			acknowledged[pushed.Revision.Number], editions[pushed.Revision.Number] = pushed.Revision, next-1
			if pushes == 1 {
				// The next push takes about as long as this one, so the kill falls somewhere in it.
				time.AfterFunc(time.Duration(random.Float64()*float64(time.Since(began))), func() { _ = victim.process.Process.Kill() })
			}
		}
	}

	history := s.history(witness)
	for number, revision := range acknowledged {
		if !slices.Contains(history, revision) {
			t.Errorf("the acknowledged revision %d is lost", number)
		}
	}
	for _, revision := range history {
		s.want(true, "published", "rollback", fmt.Sprint(revision.Number), "--server", witness.url)
		if edition, known := editions[revision.Number]; known {
			reader.wantEdition(edition)
		}
	}
}

// keepReading fails the test if the client ever sees anything but a whole revision.
func (c client) keepReading() (stop func()) {
	stopped := make(chan struct{})
	var reading sync.WaitGroup
	reading.Go(func() {
		for {
			if _, err := c.edition(); err != nil {
				c.t.Error(err)
				return
			}
			select {
			case <-c.changes:
			case <-time.After(5 * time.Millisecond):
			case <-stopped:
				return
			}
		}
	})
	return func() { close(stopped); reading.Wait() }
}

func (p program) databaseCrashes(t *testing.T, server *pgtest.Server) {
	database := server.NewDatabase()
	s := p.newSite(t, database, "")
	a, b := s.start(), s.start()
	s.want(true, "revision 1", "push", s.edition(1, 5), "--server", a.url)
	s.want(true, "revision 2", "push", s.edition(2, 5), "--server", a.url)
	b.awaitRevision(2)
	reader := connect(t, balance(t, a, b), token, newest)
	defer reader.keepReading()()

	finish := s.pushUntilItsCommit(database, s.edition(3, 5), a)
	server.Crash()
	if output := finish(); !strings.Contains(output, "the history shows whether") {
		t.Errorf("the publisher was told %q", output)
	}
	b.awaitLog("the store cannot be reached")
	s.want(false, "try again later", "push", s.edition(4, 5), "--server", b.url)
	reader.wantEdition(2)

	late := s.start()
	lateReader := connect(t, late.url, token, newest)
	if _, err := lateReader.edition(); err == nil || !strings.Contains(err.Error(), "cannot be loaded yet") {
		t.Errorf("a replica with nothing to serve answered %v", err)
	}
	wantReady(t, map[*replica]int{a: http.StatusOK, b: http.StatusOK, late: http.StatusServiceUnavailable})

	server.Resume()
	// The others may not be listening again yet, and so miss this notification.
	s.want(true, "revision 3", "push", s.edition(5, 5), "--server", a.url)
	b.awaitRevision(3)
	late.awaitRevision(3)
	reader.wantEdition(5)
	lateReader.wantEdition(5)
	wantReady(t, map[*replica]int{late: http.StatusOK})
	s.want(true, "revision 4", "rollback", "2", "--server", late.url)
	lateReader.wantEdition(2)
}

func wantReady(t *testing.T, statuses map[*replica]int) {
	t.Helper()
	for r, want := range statuses {
		ready, _, _ := r.get("/readyz", "")
		if alive, _, _ := r.get("/healthz", ""); ready != want || alive != http.StatusOK {
			t.Errorf("readyz is %d and healthz %d; want %d and 200", ready, alive, want)
		}
	}
}

// BenchmarkPropagation measures from one replica's answer to a push until another serves it.
func BenchmarkPropagation(b *testing.B) {
	s := build(b).newSite(b, pgtest.Start(b).NewDatabase(), "")
	first, second := s.start(), s.start()
	publisher, _ := publish.NewClient(first.url, token, publish.Options{})
	var delays []time.Duration
	measure := func() time.Duration {
		pushed, err := publisher.Push(b.Context(), s.edition(len(delays), 100), host.PushOptions{})
		if err != nil {
			b.Fatal(err)
		}
		answered := time.Now()
		second.awaitRevision(pushed.Revision.Number)
		return time.Since(answered)
	}
	s.want(true, "revision 1", "push", s.edition(-1, 1), "--server", first.url) // starts the engine
	second.awaitRevision(1)
	for b.Loop() {
		delays = append(delays, measure())
	}
	slices.Sort(delays)
	b.ReportMetric(delays[len(delays)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(delays[len(delays)-1].Seconds()*1000, "worst-ms")
}
