package audit

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/promptcell/promptcell/host/internal/audit/chain"
	"github.com/promptcell/promptcell/internal/place"
)

// What lies beside a log is named after it.
const (
	archiveSuffix = ".archive"
	keySuffix     = ".key"
)

// CheckOutside refuses a served path from which a prompt could read the log, what lies beside
// it, or the archive.
func (o Options) CheckOutside(served string, allowLinks []string) error {
	o = o.withArchive()
	for _, kept := range [...]struct{ what, path string }{{"log", o.File}, {"archive", o.Archive}} {
		if kept.path == "" || served == "" {
			continue
		}
		if place.Inside(kept.path, served) {
			return fmt.Errorf("the audit %s %s is inside the served folder %s, where a prompt could read it; move it out", kept.what, kept.path, place.Root(served))
		}
		for _, dir := range allowLinks {
			if place.Inside(kept.path, dir) {
				return fmt.Errorf("the audit %s %s is inside %s, which links may lead into; move it out", kept.what, kept.path, dir)
			}
		}
	}
	return nil
}

// withArchive fills in the default archive. Processes that name one log through different
// links must agree on it.
func (o Options) withArchive() Options {
	if o.File != "" && o.Archive == "" {
		o.Archive = place.Resolve(o.File) + archiveSuffix
	}
	return o
}

// LogFiles leaves out what a pattern such as audit.jsonl* matches besides logs.
func LogFiles(paths []string) ([]string, error) {
	logs := slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return len(paths) > 1 && slices.Contains([]string{archiveSuffix, keySuffix, chain.HeadSuffix, chain.TornSuffix}, filepath.Ext(path))
	})
	if len(logs) == 0 {
		return nil, errors.New("no audit log was named")
	}
	if len(logs) > 1 { // each is read once more, to put them in order
		return logs, checkRereadable(logs)
	}
	return logs, nil
}

// checkRereadable refuses a pipe, which would pass for an empty log the second time.
func checkRereadable(logs []string) error {
	for _, log := range logs {
		if info, err := os.Stat(log); err == nil && !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a regular file, and has to be read twice; name the log itself or a copy", log)
		}
	}
	return nil
}

// companions finds all that has a suffix in the folders of logs. Names say little once they
// are rotated, and need not: an archive's content is known by its digest, and a key by its id.
func companions(logs []string, suffix string) (found []string, err error) {
	searched := map[string]bool{}
	for _, log := range logs {
		dir := filepath.Dir(place.Resolve(log))
		if searched[dir] {
			continue
		}
		searched[dir] = true
		entries, _ := os.ReadDir(dir) // with none, the error below says what to do
		for _, entry := range entries {
			if strings.HasSuffix(entry.Name(), suffix) {
				found = append(found, filepath.Join(dir, entry.Name()))
			}
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("there is no *%s beside %s", suffix, logs[0])
	}
	return found, nil
}
