// Package pgstore keeps published revisions in PostgreSQL, where replicas share them.
// It is the only package under host that links pgx.
package pgstore

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/promptcell/promptcell/host/store"
)

// Store is a [store.Store] in a database.
type Store struct {
	pool     *pgxpool.Pool
	migrated atomic.Bool
	silence  time.Duration
}

var _ store.Store = (*Store)(nil)

// Open returns the store at a postgres:// URL. What that leaves out, such as the password,
// comes from libpq's environment variables (PGPASSWORD) and files.
// Open does not connect: the first use does, and creates or migrates the promptcell_* tables.
func Open(url string) (*Store, error) {
	scheme, rest, _ := strings.Cut(url, "://")
	if scheme != "postgres" && scheme != "postgresql" {
		return nil, errors.New("the PostgreSQL URL must start with postgres://")
	}
	// Part of such a password would be taken for the host or the database, which errors name.
	if at := strings.LastIndex(rest, "@"); at >= 0 && strings.ContainsAny(rest[:at], "@/?#") {
		return nil, errors.New("the PostgreSQL URL is ambiguous: write @ / ? # in its user, password or " +
			"parameters as %40 %2F %3F %23, or give the password in PGPASSWORD")
	}
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// pgx's error quotes the URL, and cannot always find the password in a malformed one.
		return nil, errors.New("the PostgreSQL URL is malformed, or a parameter or a file that it names is not valid; " +
			"its form is postgres://user:password@host:5432/database?sslmode=verify-full, with special characters percent-encoded")
	}
	connection := config.ConnConfig
	connection.ConnectTimeout = cmp.Or(connection.ConnectTimeout, 5*time.Second)
	connection.RuntimeParams["application_name"] = cmp.Or(connection.RuntimeParams["application_name"], "promptcell")
	// Queries are rare, and the first after a restart of the database should not fail.
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return true }
	config.PingTimeout = cmp.Or(config.PingTimeout, 2*time.Second)
	connection.DialFunc = metered(connection.DialFunc)
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		return nil, err
	}
	return &Store{pool: pool, silence: longestSilence}, nil
}

// Close closes the connections. Close the host first.
func (s *Store) Close() { s.pool.Close() }

// use lends a connection to a database whose schema is current, until it has been silent too long.
func (s *Store) use(ctx context.Context, silence time.Duration, work func(context.Context, *pgx.Conn) error) error {
	return s.pool.AcquireFunc(ctx, func(pooled *pgxpool.Conn) error {
		conn := pooled.Conn()
		ctx, stop := untilSilent(ctx, conn.PgConn().Conn(), silence)
		defer stop()
		err := s.migrate(ctx, conn)
		if err == nil {
			err = s.noteFailure(work(ctx, conn))
		}
		if err != nil && errors.Is(context.Cause(ctx), errSilent) {
			return errSilent
		}
		return err
	})
}

const revisionColumns = "number, pushed_by, pushed_at, digest, prompts, bytes, restores"

// scanRevision reads revisionColumns, and then any others.
func scanRevision(row pgx.CollectableRow, others ...any) (r store.Revision, err error) {
	var digest []byte
	err = row.Scan(append([]any{&r.Number, &r.User, &r.Time, &digest, &r.Prompts, &r.Bytes, &r.Restores}, others...)...)
	copy(r.Digest[:], digest)
	r.Time = r.Time.UTC()
	return r, err
}

// Revisions implements [store.Store].
func (s *Store) Revisions(ctx context.Context, tenant string, before int64, limit int) (revisions []store.Revision, err error) {
	err = s.use(ctx, s.silence, func(ctx context.Context, conn *pgx.Conn) error {
		rows, _ := conn.Query(ctx, "SELECT "+revisionColumns+` FROM promptcell_revisions
			WHERE tenant = $1 AND number < $2 ORDER BY number DESC LIMIT $3`, tenant, before, limit)
		revisions, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (store.Revision, error) { return scanRevision(row) })
		return err
	})
	return revisions, err
}

// Objects implements [store.Store].
func (s *Store) Objects(ctx context.Context, tenant string, digests []store.Digest) (objects map[store.Digest][]byte, err error) {
	err = s.use(ctx, s.silence, func(ctx context.Context, conn *pgx.Conn) error {
		objects, err = byDigest[[]byte](conn.Query(ctx,
			"SELECT digest, content FROM promptcell_objects WHERE tenant = $1 AND digest = ANY ($2)", tenant, byteArray(digests)))
		return err
	})
	return objects, err
}

// Usage implements [store.Store].
func (s *Store) Usage(ctx context.Context, tenant string) (usage store.Usage, err error) {
	err = s.use(ctx, s.silence, func(ctx context.Context, conn *pgx.Conn) error {
		usage.Objects, err = byDigest[int64](conn.Query(ctx, "SELECT digest, length(content) FROM promptcell_objects WHERE tenant = $1", tenant))
		if err != nil {
			return err
		}
		return conn.QueryRow(ctx, "SELECT count(*) FROM promptcell_revisions WHERE tenant = $1", tenant).Scan(&usage.Revisions)
	})
	return usage, err
}

// byDigest collects rows of a digest and a value.
func byDigest[V any](rows pgx.Rows, err error) (map[store.Digest]V, error) {
	if err != nil {
		return nil, err
	}
	var digest []byte
	var value V
	values := map[store.Digest]V{}
	_, err = pgx.ForEachRow(rows, []any{&digest, &value}, func() error {
		values[store.Digest(digest)] = value
		return nil
	})
	return values, err
}

func byteArray(digests []store.Digest) [][]byte {
	array := make([][]byte, len(digests))
	for i := range digests {
		array[i] = digests[i][:]
	}
	return array
}
