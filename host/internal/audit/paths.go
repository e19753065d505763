package audit

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/promptcell/promptcell/host/internal/audit/chain"
)

// What lies beside a log is named after it.
const (
	archiveSuffix = ".archive"
	keySuffix     = ".key"
)

// resolve returns an absolute path without links, for a file that may not exist yet.
func resolve(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil {
		if resolved, err = filepath.Abs(resolved); err != nil {
			return "", err
		}
		return filepath.EvalSymlinks(resolved) // the working folder may have links too
	}
	dir, name := filepath.Split(strings.TrimRight(path, "/"+string(filepath.Separator)))
	if !errors.Is(err, fs.ErrNotExist) || name == "" || name == "." {
		return "", err
	}
	if dir, err = resolve(cmp.Or(dir, ".")); err != nil {
		return "", err
	}
	path = filepath.Join(dir, name)
	target, err := os.Readlink(path)
	if err != nil {
		return path, nil
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(dir, target)
	}
	return resolve(target)
}

// LogFiles leaves out what a pattern such as audit.jsonl* matches besides logs.
func LogFiles(paths []string) ([]string, error) {
	logs := slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return len(paths) > 1 && slices.Contains([]string{archiveSuffix, keySuffix, chain.HeadSuffix, chain.TornSuffix}, filepath.Ext(path))
	})
	if len(logs) == 0 {
		return nil, errors.New("no audit log was named")
	}
	return logs, nil
}

// companion finds what lies beside a log under its name and a suffix. A rotated log has a
// longer name than its companions, so the one whose name shares the most with it is taken.
func companion(log, suffix string) (string, error) {
	log, err := resolve(log)
	if err != nil {
		return "", err
	}
	dir, name := filepath.Split(log)
	if _, err := os.Stat(log + suffix); err == nil {
		return log + suffix, nil
	}
	entries, _ := os.ReadDir(dir) // with none, the error below says what to do
	best, most := "", -1
	for _, entry := range entries {
		if stem, ok := strings.CutSuffix(entry.Name(), suffix); ok && sharedPrefix(stem, name) > most {
			best, most = entry.Name(), sharedPrefix(stem, name)
		}
	}
	if best == "" {
		return "", fmt.Errorf("there is no %s, nor another *%s beside it", log+suffix, suffix)
	}
	return filepath.Join(dir, best), nil
}

func sharedPrefix(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}
