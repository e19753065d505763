package pgstore

import (
	"context"
	"embed"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// migrations holds N.sql for each version of the schema. A released one never changes.
//
//go:embed migrations/*.sql
var migrations embed.FS

// migrationLock is an advisory lock's key: "prmtcell" in ASCII.
const migrationLock = 0x70726d7463656c6c

// migrate brings the schema up to date on first use. Replicas that start together take turns.
func (s *Store) migrate(ctx context.Context, conn *pgx.Conn) error {
	if s.migrated.Load() {
		return nil
	}
	err := pgx.BeginTxFunc(ctx, conn, readCommitted(), func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, settings); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, "SELECT pg_advisory_xact_lock($1)", int64(migrationLock)); err != nil {
			return err
		}
		return applyMigrations(ctx, tx)
	})
	if err != nil {
		return fmt.Errorf("cannot prepare the database: %w", err)
	}
	s.migrated.Store(true)
	return nil
}

// noteFailure has the next use migrate again if the database was replaced by an empty one.
func (s *Store) noteFailure(err error) error {
	const undefinedTable = "42P01"
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == undefinedTable {
		s.migrated.Store(false)
	}
	return err
}

func applyMigrations(ctx context.Context, tx pgx.Tx) error {
	known, err := migrations.ReadDir("migrations")
	if err != nil {
		return err
	}
	version, err := schemaVersion(ctx, tx)
	if err != nil {
		return err
	}
	if version > len(known) {
		return fmt.Errorf("its schema has version %d, which needs a newer promptcell; this one knows %d", version, len(known))
	}
	for version++; version <= len(known); version++ {
		script, err := migrations.ReadFile(fmt.Sprintf("migrations/%d.sql", version))
		if err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, fmt.Sprintf("%s INSERT INTO promptcell_migrations VALUES (%d)", script, version)); err != nil {
			return fmt.Errorf("migration %d: %w", version, err)
		}
	}
	return nil
}

// schemaVersion needs the right to create tables only in a database that has none of ours.
func schemaVersion(ctx context.Context, tx pgx.Tx) (version int, err error) {
	var exists bool
	// to_regclass would answer from a cache that waiting for the lock does not refresh.
	if err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_catalog.pg_tables
		WHERE tablename = 'promptcell_migrations' AND schemaname = ANY (current_schemas(false)))`).Scan(&exists); err != nil {
		return 0, err
	}
	if !exists {
		_, err := tx.Exec(ctx, `CREATE TABLE promptcell_migrations (
			version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())`)
		return 0, err
	}
	err = tx.QueryRow(ctx, "SELECT coalesce(max(version), 0) FROM promptcell_migrations").Scan(&version)
	return version, err
}
