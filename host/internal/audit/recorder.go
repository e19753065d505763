// Package audit records every prompts/get and every change of a catalog, and renders
// recorded calls again. docs/governance.md gives the formats.
package audit

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/promptcell/promptcell/host/internal/audit/archive"
	"github.com/promptcell/promptcell/host/internal/audit/chain"
	"github.com/promptcell/promptcell/internal/place"
	"github.com/promptcell/promptcell/sandbox"
)

// Format is the version of a record.
const Format = 1

// sinkPatience bounds a sink, whose context does not end with the call's.
const sinkPatience = 10 * time.Second

// Options say where records go. With neither File nor Sink, nothing is recorded.
type Options struct {
	// File is a log of hash-chained JSON lines, which several processes may share. It must
	// lie outside every served folder.
	File string
	// Sink gets each record as a JSON object, before the call is answered; an error fails
	// the call. Calls come concurrently, and the record is valid until Sink returns. Records
	// are chained only in a File.
	Sink func(ctx context.Context, record []byte) error
	// Archive is the folder that keeps every version of every prompt, for replay. The
	// default is File with ".archive" added; without either, no content is kept.
	Archive string
	// Key is the secret, of 32 bytes or more, for the hashes of calls with sensitive values.
	// The default is kept in File with ".key" added; without either, it lasts as long as
	// the host, and those calls cannot be replayed.
	Key []byte
}

// Recorder writes the records of one host. A nil Recorder records nothing.
type Recorder struct {
	sink    func(context.Context, []byte) error
	log     *chain.File
	archive *archive.Store
	places  Options // the log and the archive, without links
	engine  sandbox.Source
	key     key
	keyID   string
	server  []byte // as JSON
	buffers sync.Pool

	// open is held for reading from the start of a call until its record is written.
	open   sync.RWMutex
	closed bool
}

// Open returns the Recorder for the options, which is nil if they name no destination.
func Open(options Options, version string, engine sandbox.Source) (*Recorder, error) {
	if options.File == "" && options.Sink == nil {
		if options.Archive != "" || options.Key != nil {
			return nil, errors.New("an audit archive or key needs a file or a sink")
		}
		return nil, nil
	}
	if options.Key != nil && len(options.Key) < minKeySize {
		return nil, fmt.Errorf("the audit key has %d bytes and needs at least %d", len(options.Key), minKeySize)
	}
	r := &Recorder{sink: options.Sink, engine: engine, key: bytes.Clone(options.Key), server: serverJSON(version)}
	r.buffers.New = func() any { return new([]byte) }
	if err := r.openFiles(options.withArchive()); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open the audit log: %w", err), r.Close())
	}
	if r.key == nil {
		r.key = newKey()
	}
	r.keyID = r.key.id()
	return r, nil
}

func (r *Recorder) openFiles(options Options) (err error) {
	if options.File != "" {
		if info, err := os.Stat(options.File); err == nil && !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a regular file; a log is read back, and has its archive and key beside it", options.File)
		}
		path := place.Resolve(options.File)
		if r.log, err = chain.Open(path); err == nil && r.key == nil {
			r.key, err = openKey(path + keySuffix)
		}
		r.places.File = path
	}
	if err == nil && options.Archive != "" {
		r.places.Archive = place.Resolve(options.Archive)
		r.archive, err = archive.Open(r.places.Archive)
	}
	return err
}

func serverJSON(version string) []byte {
	machine, _ := os.Hostname()
	return encode(struct {
		Name    string `json:"name"`
		Version string `json:"version"`
		Host    string `json:"host,omitempty"`
		Process int    `json:"pid"`
	}{"promptcell", version, machine, os.Getpid()})
}

// CheckOutside is Options.CheckOutside for the files that are open.
func (r *Recorder) CheckOutside(served string, allowLinks []string) error {
	if r == nil {
		return nil
	}
	return r.places.CheckOutside(served, allowLinks)
}

// Close waits for the calls that have begun, and syncs their records.
func (r *Recorder) Close() error {
	if r == nil {
		return nil
	}
	r.open.Lock()
	defer r.open.Unlock()
	r.closed = true
	var errs []error
	if r.log != nil {
		errs = append(errs, r.log.Close())
	}
	if r.archive != nil {
		errs = append(errs, r.archive.Close())
	}
	return errors.Join(errs...)
}

func newID() string {
	var id [16]byte
	binary.LittleEndian.PutUint64(id[:], rand.Uint64())
	binary.LittleEndian.PutUint64(id[8:], rand.Uint64())
	return hex.EncodeToString(id[:12])
}

// appendOpening starts a record with the members that all events have.
func (r *Recorder) appendOpening(dst []byte, event, id, tenant string) []byte {
	dst = strconv.AppendInt(append(dst, chain.Opening...), Format, 10)
	dst = appendText(appendText(dst, "event", event), "id", id)
	dst = appendTime(dst, "time", time.Now())
	dst = append(appendKey(dst, "server"), r.server...)
	return appendText(dst, "tenant", tenant)
}

// write takes a record without its closing brace. The caller holds r.open for reading.
func (r *Recorder) write(ctx context.Context, record []byte) error {
	if r.closed {
		return fs.ErrClosed
	}
	if r.log != nil {
		if err := r.log.Append(record); err != nil {
			return err
		}
	}
	if r.sink == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sinkPatience)
	defer cancel()
	return r.sink(ctx, append(record, '}'))
}

// edition is nil without an archive.
func (r *Recorder) edition() (*archive.Edition, error) {
	if r.closed {
		return nil, fs.ErrClosed
	}
	if r.archive == nil {
		return nil, nil
	}
	return r.archive.Current()
}
