package host

import (
	"context"
	"errors"
	"iter"
	"log/slog"

	"github.com/promptcell/promptcell/host/internal/audit"
	"github.com/promptcell/promptcell/host/internal/audit/chain"
	"github.com/promptcell/promptcell/host/internal/catalog"
	"github.com/promptcell/promptcell/host/internal/engine"
	"github.com/promptcell/promptcell/sandbox"
)

// The values of auditing.
type (
	// AuditOptions name a File for the records, a Sink function, or both. Archive, a folder,
	// and Key, a secret, make calls replayable; with a File they are kept beside it by default.
	AuditOptions = audit.Options
	// Verdict says how a replay compares with its record.
	Verdict = audit.Verdict
	// AuditSummary is the number of records in a log that verifies, and the hash at its head.
	AuditSummary = chain.Summary
	// ReplayOptions name the Files to replay and, optionally, one ID, the sensitive Values,
	// and the Archive and Key or KeyFile.
	ReplayOptions = audit.ReplayOptions
	// Replayed is a recorded call's Verdict, with the Reason for it and the new Result.
	Replayed = audit.Replayed
)

// The verdicts of a replay.
const (
	// Identical means the same bytes or, for a call that failed, the same kind of failure.
	Identical = audit.Identical
	// Mismatch also covers a record or an archive that is too damaged to run.
	Mismatch = audit.Mismatch
	// NotReplayable means that the record lacks, by design, something that the call had.
	NotReplayable = audit.NotReplayable
	// NotRendered is a call that was refused or cut short for a reason outside the prompt.
	NotRendered = audit.NotRendered
)

// ErrBrokenChain matches the errors of [VerifyAudit] that say how a log was changed.
var ErrBrokenChain = chain.ErrBroken

// VerifyAudit checks the chain through a log and its rotated files, given in any order, and
// names the first record that was edited, removed or reordered. If head is not empty, it is
// the Head of an earlier summary, which must still be in the chain.
func VerifyAudit(ctx context.Context, files []string, head string) (AuditSummary, error) {
	logs, err := audit.LogFiles(files)
	if err != nil {
		return AuditSummary{}, err
	}
	return chain.Verify(ctx, logs, head)
}

// Replay renders recorded calls again, oldest first, from the archive and with the engine,
// time, seed and lookup answers that they had. It uses no tenant and none of the host's
// lookups, records nothing, and leaves the chain to [VerifyAudit]. An error ends the sequence.
func (h *Host) Replay(ctx context.Context, options ReplayOptions) iter.Seq2[Replayed, error] {
	return audit.Replay(ctx, audit.Sandbox{Runtime: h.runtime, Engine: bundledEngine(), Limits: h.limits}, options)
}

func bundledEngine() sandbox.Source {
	return sandbox.Source{Digest: engine.Digest(), Bytes: engine.Wasm, Trusted: true}
}

// endRecord writes a call's record and returns its outcome, which is a failure if that did.
func (t *Tenant) endRecord(ctx context.Context, record *audit.Call, result *Result, err error) (*Result, error) {
	result, err = record.End(ctx, result, err)
	if failed, ok := errors.AsType[*Error](err); ok {
		if unwritten, ok := errors.AsType[*audit.WriteError](failed.Cause); ok {
			t.logAuditFailure(ctx, unwritten)
		}
	}
	return result, err
}

// recordCatalog goes before a catalog is served. If it fails, so do calls until it succeeds.
func (t *Tenant) recordCatalog(ctx context.Context, next *catalog.Catalog) {
	if err := t.trail.Catalog(ctx, next); err != nil && t.host.life.Err() == nil {
		t.logAuditFailure(ctx, err)
	}
}

func (t *Tenant) logAuditFailure(ctx context.Context, cause error) {
	t.host.telemetry.log.LogAttrs(ctx, slog.LevelError, "the audit log cannot be written, so calls fail",
		slog.String("tenant", t.name), slog.String("cause", cause.Error()))
}
