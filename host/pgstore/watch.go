package pgstore

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/promptcell/promptcell/host/store"
)

const (
	// channel carries the name of each tenant that has a new revision.
	channel = "promptcell"
	// sweepInterval is how often all tenants are read anyway. That finds a connection that
	// has died in silence, and the commits whose notifications a pooler has swallowed.
	sweepInterval = 5 * time.Second
	queryTimeout  = 10 * time.Second

	selectLatest = "SELECT " + revisionColumns + `, t.tenant FROM promptcell_tenants t
		JOIN promptcell_revisions r ON r.tenant = t.tenant AND r.number = t.latest`
)

// Watch implements [store.Store], with one connection for all tenants.
func (s *Store) Watch(ctx context.Context, report func(tenant string, latest store.Revision), swept func()) error {
	conn, err := pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if err := s.listen(ctx, conn); err != nil {
		return err
	}
	// Listening comes first, so that no commit falls between it and the sweep.
	for {
		if err := reportLatest(ctx, conn, report, selectLatest); err != nil {
			return s.noteFailure(err)
		}
		swept()
		if err := relay(ctx, conn, report); err != nil {
			return err
		}
	}
}

func (s *Store) listen(ctx context.Context, conn *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if err := s.migrate(ctx, conn); err != nil {
		return err
	}
	_, err := conn.Exec(ctx, "LISTEN "+channel)
	return err
}

// relay reports the tenants that notifications name, until the next sweep is due.
func relay(ctx context.Context, conn *pgx.Conn, report func(string, store.Revision)) error {
	untilSweep, cancel := context.WithTimeout(ctx, sweepInterval)
	defer cancel()
	for {
		notification, err := conn.WaitForNotification(untilSweep)
		if untilSweep.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			return err
		}
		if err := reportLatest(ctx, conn, report, selectLatest+" WHERE t.tenant = $1", notification.Payload); err != nil {
			return err
		}
	}
}

func reportLatest(ctx context.Context, conn *pgx.Conn, report func(string, store.Revision), query string, arguments ...any) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	rows, _ := conn.Query(ctx, query, arguments...)
	defer rows.Close()
	for rows.Next() {
		var tenant string
		latest, err := scanRevision(rows, &tenant)
		if err != nil {
			return err
		}
		report(tenant, latest)
	}
	return rows.Err()
}
