package pgstore

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/promptcell/promptcell/host/store"
)

// settings make a transaction durable whatever the database's default, and keep a replica
// that vanishes in the middle of one from holding its locks.
const settings = `
	SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off';
	SET LOCAL idle_in_transaction_session_timeout = '30s'`

// readCommitted lets a statement see what was committed while its transaction waited for a lock.
func readCommitted() pgx.TxOptions { return pgx.TxOptions{IsoLevel: pgx.ReadCommitted} }

// Commit implements [store.Store], with one transaction.
func (s *Store) Commit(ctx context.Context, tenant string, change store.Change) error {
	return s.use(ctx, commitPatience*s.silence, func(ctx context.Context, conn *pgx.Conn) error {
		return pgx.BeginTxFunc(ctx, conn, readCommitted(), func(tx pgx.Tx) error {
			if _, err := tx.Exec(ctx, settings); err != nil {
				return err
			}
			if err := claim(ctx, tx, tenant, change.Revision.Number); err != nil {
				return err
			}
			if err := addObjects(ctx, tx, tenant, change.Objects); err != nil {
				return err
			}
			var batch pgx.Batch
			r := change.Revision
			batch.Queue("INSERT INTO promptcell_revisions (tenant, "+revisionColumns+") VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
				tenant, r.Number, r.User, r.Time, r.Digest[:], r.Prompts, r.Bytes, r.Restores)
			batch.Queue("DELETE FROM promptcell_revisions WHERE tenant = $1 AND number <= $2", tenant, change.PruneThrough)
			batch.Queue("DELETE FROM promptcell_objects WHERE tenant = $1 AND digest = ANY ($2)", tenant, byteArray(change.PruneObjects))
			batch.Queue("SELECT pg_notify($1, $2)", channel, tenant)
			return tx.SendBatch(ctx, &batch).Close()
		})
	})
}

// claim takes a number, and holds the tenant's row until the transaction ends.
func claim(ctx context.Context, tx pgx.Tx, tenant string, number int64) error {
	statement := "UPDATE promptcell_tenants SET latest = $2 WHERE tenant = $1 AND latest + 1 = $2"
	if number == 1 {
		statement = "INSERT INTO promptcell_tenants (tenant, latest) VALUES ($1, $2) ON CONFLICT DO NOTHING"
	}
	outcome, err := tx.Exec(ctx, statement, tenant, number)
	if err == nil && outcome.RowsAffected() == 0 {
		return store.ErrConflict
	}
	return err
}

// addObjects sends only those that the database lacks, a few megabytes at a time.
func addObjects(ctx context.Context, tx pgx.Tx, tenant string, objects map[store.Digest][]byte) error {
	const batchBytes = 4 << 20
	digests := slices.Collect(maps.Keys(objects))
	stored, err := byDigest[bool](tx.Query(ctx,
		"SELECT digest, true FROM promptcell_objects WHERE tenant = $1 AND digest = ANY ($2)", tenant, byteArray(digests)))
	if err != nil {
		return err
	}
	for digests = slices.DeleteFunc(digests, func(d store.Digest) bool { return stored[d] }); len(digests) > 0; {
		var contents [][]byte
		for size := 0; size < batchBytes && len(contents) < len(digests); {
			content := objects[digests[len(contents)]]
			contents, size = append(contents, content), size+len(content)
		}
		// pgx sends a nil slice as NULL.
		if _, err := tx.Exec(ctx, `INSERT INTO promptcell_objects (tenant, digest, content)
			SELECT $1, digest, coalesce(content, '') FROM unnest($2::bytea[], $3::bytea[]) AS added (digest, content)`,
			tenant, byteArray(digests[:len(contents)]), contents); err != nil {
			return err
		}
		digests = digests[len(contents):]
	}
	return nil
}
