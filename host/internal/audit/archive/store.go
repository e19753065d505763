// Package archive keeps, by digest, all that is needed to run a prompt as it once was.
package archive

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/promptcell/promptcell/host/internal/audit/private"
	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/internal/durable"
)

// Format is the version of the folder's layout and of its manifests.
const Format = 1

const (
	markerName = "format"
	markerText = "promptcell archive %d\n"
	// checkEvery is how often a store makes sure that its folder was not moved or deleted.
	checkEvery = 10 * time.Millisecond
)

// Store writes to an archive. Processes may share one. It is safe for concurrent use.
type Store struct {
	dir string

	mu      sync.Mutex
	current *Edition // nil after a failure to make the folder again
	checked time.Time
}

// An Edition is an archive's folder until that is moved or deleted, and what it is known to hold.
// A nil Edition keeps nothing.
type Edition struct {
	dir    string
	marker *private.File
	// kept maps a digest to a func() error that stores it once.
	kept sync.Map
}

// Open opens or creates an archive.
func Open(dir string) (*Store, error) {
	s := &Store{dir: dir}
	_, err := s.Current()
	return s, err
}

// Current returns the same Edition for as long as what was kept in it is still there.
func (s *Store) Current() (*Edition, error) { return s.edition(checkEvery) }

// Fill has keep store content, and makes that last. If the folder is rotated meanwhile, it
// starts over, so that no call fails for that and no prompt is split between two archives.
// A nil Store gives keep a nil Edition.
func (s *Store) Fill(keep func(*Edition) error) (err error) {
	if s == nil {
		return keep(nil)
	}
	const attempts = 3
	for range attempts {
		var edition *Edition
		if edition, err = s.edition(0); err != nil {
			continue
		}
		err = cmp.Or(keep(edition), durable.SyncDir(s.dir))
		if _, current := edition.marker.Current(); current {
			break
		}
	}
	return err
}

// edition looks at the folder unless it did so within trust.
func (s *Store) edition(trust time.Duration) (edition *Edition, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != nil {
		if time.Since(s.checked) < trust {
			return s.current, nil
		}
		if _, current := s.current.marker.Current(); !current {
			_ = s.current.marker.Close()
			s.current = nil
		}
	}
	if s.checked = time.Now(); s.current == nil {
		s.current, err = create(s.dir)
	}
	return s.current, err
}

func create(dir string) (*Edition, error) {
	// The marker is an archive's first file, so what comes before it is someone else's.
	if _, err := os.Stat(filepath.Join(dir, markerName)); err != nil && hasOthers(dir) {
		return nil, fmt.Errorf("%s has files and is not an archive; name an empty or new folder", dir)
	}
	if err := private.Dir(dir); err != nil {
		return nil, err
	}
	marker, err := private.Open(filepath.Join(dir, markerName), 0, func(file *os.File) error {
		if info, err := file.Stat(); err != nil || info.Size() > 0 {
			return cmp.Or(err, checkMarker(file))
		}
		_, err := file.WriteAt(fmt.Appendf(nil, markerText, Format), 0)
		return cmp.Or(err, file.Sync())
	})
	if err != nil {
		return nil, err
	}
	return &Edition{dir: dir, marker: marker}, nil
}

func hasOthers(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return len(entries) > 0 && !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return entry.Name() == markerName || entry.Name() == "lost+found" && len(entries) == 1
	})
}

func checkMarker(marker io.Reader) error {
	var format int
	if _, err := fmt.Fscanf(io.LimitReader(marker, 64), markerText, &format); err != nil {
		return errors.New("it is not an archive of promptcell")
	}
	return model.CheckFormat("archive", format, Format)
}

// Close lets go of the folder.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil {
		return nil
	}
	return s.current.marker.Close()
}

// put stores content unless it is there and whole.
func (e *Edition) put(sum [sha256.Size]byte, content func() ([]byte, error)) error {
	once, _ := e.kept.LoadOrStore(sum, sync.OnceValue(func() error {
		if holds(e.dir, sum) {
			return nil
		}
		data, err := content()
		if err == nil {
			err = durable.WritePrivate(pathOf(e.dir, sum), e.dir, data)
		}
		if err != nil {
			e.kept.Delete(sum)
		}
		return err
	}))
	return once.(func() error)()
}

func pathOf(dir string, sum [sha256.Size]byte) string {
	return filepath.Join(dir, hex.EncodeToString(sum[:]))
}

func holds(dir string, sum [sha256.Size]byte) bool {
	_, err := read(dir, sum, maxContent)
	return err == nil
}

// read returns content that matches its digest.
func read(dir string, sum [sha256.Size]byte, limit int64) ([]byte, error) {
	data, err := private.Read(pathOf(dir, sum), limit)
	if err == nil && sha256.Sum256(data) != sum {
		err = fmt.Errorf("%s does not match its digest", pathOf(dir, sum))
	}
	return data, err
}
