package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/promptcell/promptcell/internal/digest"
)

// Dir returns the store in a folder, which the first commit creates. Processes on one
// machine can share it.
func Dir(path string) Store { return dir(path) }

// dir has this layout. No name in it is a tenant's own choice.
//
//	changed                           rewritten after each commit, for watchers
//	tenants/NAME-HASH/lock            held during a commit
//	tenants/NAME-HASH/incoming/       files being written
//	tenants/NAME-HASH/objects/HEX     an object, under its digest
//	tenants/NAME-HASH/revisions/N     a record; it appears last, and that is the commit
type dir string

const (
	changedFile  = "changed"
	tenantsDir   = "tenants"
	incomingDir  = "incoming"
	objectsDir   = "objects"
	revisionsDir = "revisions"

	dirFormat = 1
)

type record struct {
	Format int    `json:"format"`
	Tenant string `json:"tenant"`
	Revision
}

// tenantDir is the path of one tenant's folder.
type tenantDir string

// tenant keeps some of the name for operators. The hash tells apart the names that a disk
// would not, such as those that differ in case.
func (d dir) tenant(name string) tenantDir {
	hint := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, name)
	sum := sha256.Sum256([]byte(name))
	return tenantDir(filepath.Join(string(d), tenantsDir, fmt.Sprintf("%.32s-%x", hint, sum[:16])))
}

func (t tenantDir) join(name string) string { return filepath.Join(string(t), name) }

func (t tenantDir) object(digest Digest) string {
	return filepath.Join(string(t), objectsDir, hex.EncodeToString(digest[:]))
}

func (t tenantDir) revision(number int64) string {
	return filepath.Join(string(t), revisionsDir, strconv.FormatInt(number, 10))
}

// numbers returns the numbers of the revisions, in order.
func (t tenantDir) numbers() ([]int64, error) {
	entries, err := readDir(t.join(revisionsDir))
	var numbers []int64
	for _, entry := range entries {
		if number, err := strconv.ParseInt(entry.Name(), 10, 64); err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers, err
}

func (t tenantDir) records(before int64, limit int) ([]record, error) {
	numbers, err := t.numbers()
	if err != nil {
		return nil, err
	}
	var records []record
	end, _ := slices.BinarySearch(numbers, before)
	for _, number := range slices.Backward(numbers[max(0, end-limit):end]) {
		data, err := os.ReadFile(t.revision(number))
		if errors.Is(err, fs.ErrNotExist) {
			if now, _ := t.numbers(); !slices.Equal(now, numbers) {
				return t.records(before, limit) // pruned meanwhile
			}
		}
		if err != nil {
			return nil, err
		}
		r, err := parseRecord(data, number)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", t.revision(number), err)
		}
		records = append(records, r)
	}
	return records, nil
}

func parseRecord(data []byte, number int64) (record, error) {
	var r record
	err := json.Unmarshal(data, &r)
	switch {
	case r.Format > dirFormat:
		return r, fmt.Errorf("%w: the record has format %d, which needs a newer promptcell", ErrUnreadable, r.Format)
	case err != nil || r.Format != dirFormat || r.Number != number:
		return r, fmt.Errorf("%w: the record is damaged; restore it from a backup", ErrUnreadable)
	}
	return r, nil
}

func (d dir) Revisions(_ context.Context, tenant string, before int64, limit int) ([]Revision, error) {
	records, err := d.tenant(tenant).records(before, limit)
	revisions := make([]Revision, len(records))
	for i, r := range records {
		revisions[i] = r.Revision
	}
	return revisions, err
}

func (d dir) Objects(ctx context.Context, tenant string, digests []Digest) (map[Digest][]byte, error) {
	t, objects := d.tenant(tenant), make(map[Digest][]byte, len(digests))
	for _, digest := range digests {
		switch data, err := os.ReadFile(t.object(digest)); {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err == nil:
			objects[digest] = data
		case !errors.Is(err, fs.ErrNotExist):
			return nil, err
		}
	}
	return objects, nil
}

func (d dir) Usage(_ context.Context, tenant string) (Usage, error) {
	t := d.tenant(tenant)
	numbers, err := t.numbers()
	if err != nil {
		return Usage{}, err
	}
	entries, err := readDir(t.join(objectsDir))
	usage := Usage{Revisions: int64(len(numbers)), Objects: make(map[Digest]int64, len(entries))}
	for _, entry := range entries {
		sum, err := digest.Parse(digest.Prefix + entry.Name())
		if err != nil {
			continue
		}
		if info, err := entry.Info(); err == nil {
			usage.Objects[sum] = info.Size()
		} else if !errors.Is(err, fs.ErrNotExist) {
			return Usage{}, err
		}
	}
	return usage, err
}

// Watch reads one small file often. It also looks at every tenant now and then, since a
// process can die between its commit and that file.
func (d dir) Watch(ctx context.Context, report func(tenant string, latest Revision), swept func()) error {
	const interval, sweepInterval = 200 * time.Millisecond, 5 * time.Second
	var seen string
	var lastSweep time.Time
	for ticks := time.Tick(interval); ; {
		mark, _ := os.ReadFile(filepath.Join(string(d), changedFile))
		if string(mark) != seen || time.Since(lastSweep) > sweepInterval {
			seen, lastSweep = string(mark), time.Now()
			if err := d.reportAll(report); err != nil {
				return err
			}
			swept()
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// reportAll does not let one tenant's damaged folder hold up the others.
func (d dir) reportAll(report func(tenant string, latest Revision)) error {
	tenants := filepath.Join(string(d), tenantsDir)
	entries, err := readDir(tenants)
	for _, entry := range entries {
		if latest, _ := tenantDir(filepath.Join(tenants, entry.Name())).records(math.MaxInt64, 1); len(latest) > 0 {
			report(latest[0].Tenant, latest[0].Revision)
		}
	}
	return err
}

// readDir takes a folder that is not there for an empty one.
func readDir(path string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}
