package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"time"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/config"
)

// lookEvery is how often the configuration is read. Reading one file beats watching it, since
// it works however the file is replaced or linked.
const lookEvery = 200 * time.Millisecond

// Follow applies each edit of the configuration that the tenants were started with, until ctx
// ends. resolve picks the tenants of a configuration. A broken edit is reported, and
// changes nothing but the tokens that it removes.
func (t *Tenants) Follow(ctx context.Context, first *config.Config, resolve func(*config.Config) ([]config.Tenant, error)) {
	if info, err := os.Stat(first.Path); err != nil || !info.Mode().IsRegular() {
		return // there is no file, or it is a pipe
	}
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()
	var seen, handled contents
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		// An editor may empty the file before it writes, so contents count once seen twice.
		before := seen
		seen.data, seen.err = config.Read(first.Path)
		edited := seen.equal(before) && !seen.equal(handled)
		if edited {
			handled = seen
			if err := t.reload(ctx, first, seen, resolve); err != nil {
				t.log.rejected(err, t.withhold(seen))
			}
		}
		t.retry(ctx, edited)
	}
}

// contents is the outcome of reading the file. The zero value is no outcome.
type contents struct {
	data []byte
	err  error
}

func (c contents) equal(other contents) bool {
	return (c.data == nil) == (other.data == nil) && bytes.Equal(c.data, other.data) && fmt.Sprint(c.err) == fmt.Sprint(other.err)
}

func (t *Tenants) reload(ctx context.Context, first *config.Config, read contents, resolve func(*config.Config) ([]config.Tenant, error)) error {
	if read.err != nil {
		return read.err
	}
	next, err := config.Parse(first.Path, read.data)
	if err != nil {
		return err
	}
	all, err := resolve(next)
	if err != nil {
		return err
	}
	if t.apply(ctx, all) {
		t.log.Info("configuration reloaded", "tenants", len(all))
		t.log.WarnOfUnreachable(all)
	}
	if !reflect.DeepEqual(first.Fixed, next.Fixed) {
		t.log.Warn("only tenants, tokens and their settings change while the server runs; restart it for the rest")
	}
	return nil
}

func (l *Log) rejected(err error, withheld int) {
	const message = "the configuration was not reloaded; the last good one holds, less the tokens that were removed"
	if invalid, ok := errors.AsType[*config.Error](err); ok {
		l.Error(message, "tokens_removed", withheld)
		l.problems("", "", invalid.Problems)
	} else {
		l.Error(message, "tokens_removed", withheld, "error", err)
	}
}
