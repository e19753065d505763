package host

import (
	"bytes"
	"cmp"

	"github.com/promptcell/promptcell/host/internal/folder"
	"github.com/promptcell/promptcell/host/internal/lock"
	"github.com/promptcell/promptcell/host/internal/mcpdesc"
)

// LockName is the file at a folder's root that [TenantOptions.Locked] reads.
const LockName = folder.LockName

// The values of a review.
type (
	// Lock lists reviewed prompts. UnmarshalText and MarshalText read and write it as TOML,
	// Approve replaces the list, Check tests one prompt against it, and Diff a whole catalog.
	Lock = lock.Lock
	// Diff is the Changes between a lock and a catalog, and whether the engine differs.
	Diff = lock.Diff
	// Change is how one prompt differs: its gravest Class, and the Details.
	Change = lock.Change
	// ExportOptions are the server's Name and Version, and its URL, its Command or both.
	ExportOptions = mcpdesc.Server
)

// The classes of change in a [Diff].
const (
	// TextOnly changes what a prompt says, and not how it is called.
	TextOnly = lock.TextOnly
	// Compatible changes how it is called, and every call that worked still does.
	Compatible = lock.Compatible
	// Breaking makes some call that worked fail.
	Breaking = lock.Breaking
)

// Content returns a served prompt's own file or one of its Files, as its digest covers it.
// It returns false if the prompt is not served or cannot read that path.
func (t *Tenant) Content(prompt, path string) ([]byte, bool) {
	entry := t.catalog.Load().Entry(prompt)
	if entry == nil {
		return nil, false
	}
	source, file := entry.Source()
	if path != source.Path {
		if file = entry.File(path); file == nil {
			return nil, false
		}
	}
	return bytes.Clone(file.Data), true
}

// Export returns the catalog that is served now, whatever its prompts' scopes, as an MCP
// Description 0.7.0 document in JSON.
func (t *Tenant) Export(options ExportOptions) ([]byte, error) {
	options.Name, options.Version = cmp.Or(options.Name, "promptcell"), cmp.Or(options.Version, t.host.version)
	declared := t.tags()
	tags := make([]mcpdesc.Tag, len(declared))
	for i, tag := range declared {
		tags[i] = mcpdesc.Tag(tag)
	}
	return mcpdesc.Write(options, tags, t.catalog.Load().Prompts())
}
