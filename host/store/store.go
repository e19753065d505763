// Package store keeps the revisions that tenants publish. [Dir] keeps them in a folder;
// package pgstore keeps them in PostgreSQL, for replicas.
package store

import (
	"context"
	"errors"
	"time"

	"github.com/promptcell/promptcell/internal/digest"
)

var (
	// ErrConflict means that another revision came first. Nothing was stored.
	ErrConflict = errors.New("conflict")
	// ErrUnreadable means that the store works, but one tenant's data is damaged or too new.
	ErrUnreadable = errors.New("stored data cannot be read")
)

// Store holds, for each tenant, numbered revisions and the objects that they are made of.
// Tenants share nothing. A store does not look into objects, and is safe for concurrent use,
// also by several processes.
type Store interface {
	// Revisions returns at most limit revisions with numbers under before, newest first.
	Revisions(ctx context.Context, tenant string, before int64, limit int) ([]Revision, error)
	// Objects returns those of the named objects that exist.
	Objects(ctx context.Context, tenant string, digests []Digest) (map[Digest][]byte, error)
	// Usage tells what the tenant has stored.
	Usage(ctx context.Context, tenant string) (Usage, error)
	// Commit adds a revision whole or not at all, and returns once it would outlive a loss of
	// power. It fails with ErrConflict unless the revision's number follows the latest.
	Commit(ctx context.Context, tenant string, change Change) error
	// Watch reports each tenant's latest revision, at once and after every commit by any
	// process, until ctx ends or the store fails. It may repeat itself, and may skip a
	// revision that is no longer the latest. It calls swept each time that it has reported
	// all tenants, even if there are none. Neither function blocks.
	Watch(ctx context.Context, report func(tenant string, latest Revision), swept func()) error
}

// Revision is one published version of a tenant's folder. It never changes.
type Revision struct {
	// Number counts from 1, without gaps.
	Number int64     `json:"number"`
	User   string    `json:"user"`
	Time   time.Time `json:"time"`
	// Digest names the object that lists the files. Equal folders have equal digests.
	Digest Digest `json:"digest"`
	// Prompts counts the prompts, and Bytes the size of all files.
	Prompts int   `json:"prompts"`
	Bytes   int64 `json:"bytes"`
	// Restores is the revision that a rollback went back to, or 0.
	Restores int64 `json:"restores,omitempty"`
}

// Usage is the number of a tenant's revisions, and the size of each of its objects.
type Usage struct {
	Revisions int64
	Objects   map[Digest]int64
}

// Change is what one commit does.
type Change struct {
	Revision Revision
	// Objects are all that the revision needs, whether stored already or not.
	Objects map[Digest][]byte
	// The revisions up to PruneThrough are removed, and then PruneObjects.
	PruneThrough int64
	PruneObjects []Digest
}

// Digest is the SHA-256 of an object. As text it is "sha256:" and hex.
type Digest [32]byte

func (d Digest) String() string { return digest.Format(d) }

// MarshalText returns the digest's text.
func (d Digest) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (d *Digest) UnmarshalText(text []byte) (err error) {
	*d, err = digest.Parse(string(text))
	return err
}
