// Package revision turns a folder into a store's objects and back, and keeps a tenant's
// history within its quota.
package revision

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/promptcell/promptcell/host/internal/upload"
	"github.com/promptcell/promptcell/host/store"
)

// format is the manifest's version. Every later release must read every earlier one.
const format = 1

// A manifest is the object that a revision's digest names.
type manifest struct {
	Format int                     `json:"format"`
	Skill  string                  `json:"skill,omitempty"`
	Files  map[string]store.Digest `json:"files"`
}

var errDamaged = fmt.Errorf("%w: part of the revision is missing or damaged", store.ErrUnreadable)

// Pack returns the change that stores a folder, with the revision's digest and size.
func Pack(folder upload.Folder) store.Change {
	m := manifest{Format: format, Skill: folder.Skill, Files: make(map[string]store.Digest, len(folder.Files))}
	objects := make(map[store.Digest][]byte, len(folder.Files)+1)
	for path, data := range folder.Files {
		m.Files[path] = sha256.Sum256(data)
		objects[m.Files[path]] = data
	}
	listing, _ := json.Marshal(m) // strings and numbers cannot fail
	digest := store.Digest(sha256.Sum256(listing))
	objects[digest] = listing
	return store.Change{Revision: store.Revision{Digest: digest, Bytes: folder.Size()}, Objects: objects}
}

// Shelf is one tenant's part of a store.
type Shelf struct {
	Store  store.Store
	Tenant string
}

// Fetch returns the whole folder that a digest names, or an error.
func (s Shelf) Fetch(ctx context.Context, digest store.Digest) (upload.Folder, error) {
	m, err := s.manifest(ctx, digest)
	if err != nil {
		return upload.Folder{}, err
	}
	objects, err := s.objects(ctx, slices.Collect(maps.Values(m.Files)))
	if err != nil {
		return upload.Folder{}, err
	}
	folder := upload.Folder{Skill: m.Skill, Files: make(map[string][]byte, len(m.Files))}
	for path, digest := range m.Files {
		folder.Files[path] = objects[digest]
	}
	return folder, nil
}

// objects returns all of the objects, each checked against its digest.
func (s Shelf) objects(ctx context.Context, digests []store.Digest) (map[store.Digest][]byte, error) {
	slices.SortFunc(digests, func(a, b store.Digest) int { return slices.Compare(a[:], b[:]) })
	digests = slices.Compact(digests)
	objects, err := s.Store.Objects(ctx, s.Tenant, digests)
	if err != nil {
		return nil, err
	}
	for _, digest := range digests {
		if sha256.Sum256(objects[digest]) != digest {
			return nil, fmt.Errorf("%w (%s)", errDamaged, digest)
		}
	}
	return objects, nil
}

func (s Shelf) manifest(ctx context.Context, digest store.Digest) (manifest, error) {
	objects, err := s.objects(ctx, []store.Digest{digest})
	if err != nil {
		return manifest{}, err
	}
	return parseManifest(objects[digest])
}

func parseManifest(data []byte) (m manifest, err error) {
	err = json.Unmarshal(data, &m)
	switch {
	case m.Format > format:
		return m, fmt.Errorf("%w: the revision has format %d, which needs a newer promptcell", store.ErrUnreadable, m.Format)
	case err != nil || m.Format != format:
		return m, errDamaged
	}
	for path := range m.Files {
		if !fs.ValidPath(path) || path == "." {
			return m, errDamaged
		}
	}
	return m, nil
}

// parts returns the objects that a stored revision needs, as far as that is still known.
func (s Shelf) parts(ctx context.Context, r store.Revision) ([]store.Digest, error) {
	m, err := s.manifest(ctx, r.Digest)
	if errors.Is(err, errDamaged) {
		return nil, nil
	}
	return append(slices.Collect(maps.Values(m.Files)), r.Digest), err
}
