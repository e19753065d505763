package archive

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/promptcell/promptcell/host/internal/audit/private"
	"github.com/promptcell/promptcell/host/internal/catalog"
	"github.com/promptcell/promptcell/host/internal/folder"
	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/internal/digest"
	"github.com/promptcell/promptcell/sandbox"
)

const (
	// maxContent bounds one file, and all the files of one prompt.
	maxContent  = 1 << 30
	maxManifest = 64 << 20
	// maxHeld bounds the content of the prompts that stay loaded.
	maxHeld = 256 << 20
)

// Restorer loads prompts from an archive, which it does not trust: all content is checked
// against its digest, and every module but this program's own engine is compiled as any
// plugin is. It is not safe for concurrent use.
type Restorer struct {
	dirs   []string
	owner  *sandbox.Owner
	engine sandbox.Source
	// ceiling is the most that a manifest's limits may ask for.
	ceiling model.Limits

	loaders  map[string]*catalog.Loader // by engine digest
	restored map[string]restored        // by manifest digest
	held     int64
}

type restored struct {
	catalog *catalog.Catalog
	entry   *catalog.Entry
	err     error
}

// NewRestorer takes content from whichever of dirs has it, and needs one to be an archive.
// A prompt gets the limits it had, up to a minute, 1 GiB of memory and 256 MiB of input and
// output, or those of allowed that are higher.
func NewRestorer(dirs []string, owner *sandbox.Owner, engine sandbox.Source, allowed model.Limits) (*Restorer, error) {
	var unusable error
	dirs = slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool {
		err := checkArchive(dir)
		unusable = cmp.Or(unusable, err)
		return err != nil
	})
	if len(dirs) == 0 {
		return nil, unusable
	}
	return &Restorer{
		dirs: dirs, owner: owner, engine: engine,
		ceiling: model.Limits{
			Time: max(allowed.Time, time.Minute), Memory: max(allowed.Memory, 1<<30),
			Input: max(allowed.Input, 256<<20), Output: max(allowed.Output, 256<<20),
		},
		loaders: map[string]*catalog.Loader{}, restored: map[string]restored{},
	}, nil
}

func checkArchive(dir string) error {
	marker, err := private.Read(filepath.Join(dir, markerName), 64)
	if err == nil {
		err = checkMarker(bytes.NewReader(marker))
	}
	if err != nil {
		return fmt.Errorf("cannot open the archive %s: %w", dir, err)
	}
	return nil
}

// read names a damaged copy rather than a missing one.
func (r *Restorer) read(sum [sha256.Size]byte, limit int64) ([]byte, error) {
	var damaged error
	for _, dir := range r.dirs {
		data, err := read(dir, sum, limit)
		if err == nil {
			return data, nil
		}
		if !errors.Is(err, fs.ErrNotExist) {
			damaged = err
		}
	}
	where := r.dirs[0]
	if len(r.dirs) > 1 {
		where = fmt.Sprintf("any of the %d archives beside the log", len(r.dirs))
	}
	return nil, cmp.Or(damaged, fmt.Errorf("%x is not in %s", sum, where))
}

// Restore returns the prompt that a manifest describes. It can be called until the next Restore.
func (r *Restorer) Restore(ctx context.Context, manifestDigest string) (*catalog.Entry, error) {
	known, ok := r.restored[manifestDigest]
	if !ok {
		if r.held > maxHeld {
			r.Release()
		}
		known.catalog, known.entry, known.err = r.load(ctx, manifestDigest)
		r.restored[manifestDigest] = known
	}
	return known.entry, known.err
}

// Release frees the prompts that were restored.
func (r *Restorer) Release() {
	for _, known := range r.restored {
		if known.catalog != nil {
			known.catalog.Release()
		}
	}
	clear(r.restored)
	r.held = 0
}

func (r *Restorer) load(ctx context.Context, manifestDigest string) (*catalog.Catalog, *catalog.Entry, error) {
	text, err := r.file("", manifestDigest, maxManifest)
	if err != nil {
		return nil, nil, err
	}
	m, err := parseManifest(text.Data)
	if err != nil {
		return nil, nil, err
	}
	files, err := r.filesOf(m)
	if err != nil {
		return nil, nil, err
	}
	loader, err := r.loaderFor(m.Engine)
	if err != nil {
		return nil, nil, err
	}
	// Prompts share a loader so that its engine starts once.
	loader.Prompts = map[string]model.PromptOptions{m.Name: {Config: m.Config, Lookups: m.Lookups, Limits: r.bound(m.Limits)}}
	built, err := loader.Build(ctx, catalog.Plan{
		Sources: []folder.Source{{Path: m.Path, Name: m.PathName, Dialect: m.Dialect}}, Files: files,
	})
	if err != nil {
		return nil, nil, err
	}
	if entry := built.Entry(m.Name); entry != nil {
		return built, entry, nil
	}
	faults := slices.DeleteFunc(slices.Clone(built.Problems), func(p model.Problem) bool { return p.Warning })
	return built, nil, fmt.Errorf("the archived prompt does not load: %v", faults)
}

// bound gives a call more time than it had, since this machine may be slower or busier.
func (r *Restorer) bound(l limits) model.Limits {
	return model.Limits{
		Time:   min(r.ceiling.Time, 10*time.Second+2*min(max(l.Time, 0), r.ceiling.Time)),
		Memory: min(r.ceiling.Memory, max(l.Memory, 0)),
		Input:  min(r.ceiling.Input, max(l.Input, 0)),
		Output: min(r.ceiling.Output, max(l.Output, 0)),
	}
}

func (r *Restorer) loaderFor(engineDigest string) (*catalog.Loader, error) {
	if engineDigest == digest.Format(r.engine.Digest) {
		engineDigest = ""
	}
	if loader := r.loaders[engineDigest]; loader != nil {
		return loader, nil
	}
	loader := &catalog.Loader{
		Owner: r.owner, Engine: r.engine, Turns: catalog.NewTurns(),
		Limits:     model.Limits{Output: r.ceiling.Output, Module: maxContent, Template: maxContent}.Or(catalog.DefaultLimits()),
		MaxPrompts: 1 << 20, MaxBytes: maxContent,
	}
	if engineDigest != "" {
		sum, err := digest.Parse(engineDigest)
		if err != nil {
			return nil, err
		}
		loader.Engine = sandbox.Source{Digest: sum, Bytes: func() ([]byte, error) { return r.read(sum, maxHeld) }}
	}
	r.loaders[engineDigest] = loader
	return loader, nil
}

func (r *Restorer) file(path, contentDigest string, limit int64) (*folder.File, error) {
	sum, err := digest.Parse(contentDigest)
	if err != nil {
		return nil, err
	}
	data, err := r.read(sum, limit)
	if err != nil {
		return nil, fmt.Errorf("the archive is incomplete or damaged: %w", err)
	}
	r.held += int64(len(data))
	return &folder.File{Path: path, Data: data, Digest: sum}, nil
}

func (r *Restorer) filesOf(m *manifest) (*recordedFiles, error) {
	files := &recordedFiles{globs: m.Globs, files: map[string]*folder.File{}}
	room := int64(maxContent)
	add := func(path, digest string) (err error) {
		if files.files[path], err = r.file(path, digest, room); err == nil {
			room -= int64(len(files.files[path].Data))
		}
		return err
	}
	for path, digest := range m.Files {
		if err := add(path, digest); err != nil {
			return nil, err
		}
	}
	return files, add(m.Path, m.Source)
}

// recordedFiles answers as the prompt's folder did, whatever later releases make of patterns.
type recordedFiles struct {
	globs map[string][]string
	files map[string]*folder.File
}

func (f *recordedFiles) Read(path string, _ int64) (*folder.File, error) {
	if file := f.files[path]; file != nil {
		return file, nil
	}
	return nil, fs.ErrNotExist
}

func (f *recordedFiles) Glob(_, pattern string) ([]string, error) {
	if paths, found := f.globs[pattern]; found {
		return paths, nil
	}
	return nil, errors.New("the pattern was refused when the prompt was archived")
}
