package pgstore_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/promptcell/promptcell/host/internal/storetest"
	"github.com/promptcell/promptcell/host/pgstore"
	"github.com/promptcell/promptcell/host/store"
	"github.com/promptcell/promptcell/internal/pgtest"
	"github.com/promptcell/promptcell/internal/testenv"
)

func open(t *testing.T, url string) *pgstore.Store {
	t.Helper()
	s, err := pgstore.Open(url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

// execute runs SQL behind the store's back.
func execute(t *testing.T, url, sql string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	if _, err := conn.Exec(t.Context(), sql); err != nil {
		t.Fatal(err)
	}
}

func TestPostgreSQL(t *testing.T) {
	server := pgtest.Start(t)
	storetest.Run(t, func(t *testing.T) (a, b store.Store) {
		url := server.NewDatabase()
		return open(t, url), open(t, url)
	})
	for name, test := range map[string]func(*testing.T, *pgtest.Server, string){
		"replicas migrate together":             migrateTogether,
		"the first schema still opens":          openFirstSchema,
		"an emptied database is prepared again": prepareAgain,
		"a newer schema is refused":             refuseNewerSchema,
		"a current schema needs no creating":    needNoCreating,
		"a commit outlives a crash":             outliveCrash,
		"a lost notification is caught up":      catchUp,
		"a hung transfer is given up":           giveUpOnSilence,
		"errors do not hold the password":       hidePassword,
	} {
		t.Run(name, func(t *testing.T) { test(t, server, server.NewDatabase()) })
	}
}

func migrateTogether(t *testing.T, _ *pgtest.Server, url string) {
	var replicas sync.WaitGroup
	for range 6 {
		s := open(t, url+"&default_transaction_isolation=serializable")
		replicas.Go(func() { storetest.WantNumbers(t, s, "acme") })
	}
	replicas.Wait()
}

func openFirstSchema(t *testing.T, _ *pgtest.Server, url string) {
	execute(t, url, string(testenv.Read(t, "testdata/schema1.sql")))
	storetest.WantFirstFormat(t, open(t, url))
}

func prepareAgain(t *testing.T, _ *pgtest.Server, url string) {
	s := open(t, url)
	storetest.WantNumbers(t, s, "acme")
	execute(t, url, "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
	if err := s.Watch(t.Context(), nil, nil); err == nil {
		t.Fatal("the watch did not notice")
	}
	storetest.Commit(t, s, "acme", storetest.Change(1, "one"))
}

func refuseNewerSchema(t *testing.T, _ *pgtest.Server, url string) {
	storetest.WantNumbers(t, open(t, url), "acme")
	execute(t, url, "INSERT INTO promptcell_migrations VALUES (999)")
	if _, err := open(t, url).Usage(t.Context(), "acme"); err == nil || !strings.Contains(err.Error(), "needs a newer promptcell") {
		t.Errorf("got %v", err)
	}
}

func needNoCreating(t *testing.T, _ *pgtest.Server, url string) {
	storetest.WantNumbers(t, open(t, url), "acme")
	execute(t, url, `CREATE ROLE modest; REVOKE CREATE ON SCHEMA public FROM PUBLIC;
		GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO modest`)
	storetest.Commit(t, open(t, url+"&role=modest"), "acme", storetest.Change(1, "one"))
}

func outliveCrash(t *testing.T, server *pgtest.Server, url string) {
	s := open(t, url)
	storetest.Commit(t, s, "acme", storetest.Change(1, "one"))
	storetest.Commit(t, s, "acme", storetest.Change(2, "two"))
	server.Crash()
	server.Resume()
	storetest.WantNumbers(t, s, "acme", 2, 1)
}

func catchUp(t *testing.T, _ *pgtest.Server, url string) {
	s := open(t, url)
	want := storetest.Change(1, "one").Revision
	storetest.Commit(t, s, "acme", storetest.Change(1, "one"))
	await := storetest.Watch(t, s)
	await("acme", want)
	execute(t, url, "UPDATE promptcell_revisions SET number = 2; UPDATE promptcell_tenants SET latest = 2")
	want.Number = 2
	await("acme", want)
}

func hidePassword(t *testing.T, _ *pgtest.Server, url string) {
	for _, broken := range []string{
		strings.Replace(url, pgtest.Password, pgtest.Password+"x", 1),
		strings.Replace(url, "/test", "/absent", 1),
		strings.Replace(url, "disable", "require", 1),
	} {
		s := open(t, broken)
		_, err := s.Usage(t.Context(), "acme")
		for _, err := range []error{err, s.Watch(t.Context(), nil, nil)} {
			if err == nil || strings.Contains(fmt.Sprintf("%+v", err), pgtest.Password) {
				t.Errorf("got %v", err)
			}
		}
	}
	t.Setenv("PGPASSWORD", pgtest.Password)
	storetest.WantNumbers(t, open(t, strings.Replace(url, ":"+pgtest.Password, "", 1)), "acme")
}

func TestAMalformedURLIsNotQuoted(t *testing.T) {
	for _, url := range []string{
		"postgres://app:hunter2@127.0.0.1:port/db",
		"postgres://app:hunter2%zz@127.0.0.1/db",
		"postgres://app:a@b/hunter2@127.0.0.1/db",
		"postgres://app:12/hunter2@127.0.0.1/db",
		"postgres://app:12?hunter2@127.0.0.1/db",
		"postgres://app:a@hunter2@127.0.0.1/db",
		"postgres://127.0.0.1/db?password=hunter2&sslmode=sometimes",
		"postgres//app:hunter2@127.0.0.1/db",
		"postgres//app:hunter2@127.0.0.1/db?sslmode=disable",
		"jdbc:postgresql://app:hunter2@127.0.0.1/db?sslmode=disable",
		"host=127.0.0.1 password='hunter2",
		"host=127.0.0.1 password=a hunter2 dbname=db",
	} {
		if _, err := pgstore.Open(url); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", url, err)
		}
	}
}
