package publish

import (
	"context"
	"os"
	"strings"

	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/host/internal/folder"
	"github.com/promptcell/promptcell/sdk/wire"
)

// scan lists what a push of path can upload. No link that leaves it is followed.
func (c *Client) scan(ctx context.Context, path string) (*folder.Listing, error) {
	dir, err := folder.Dir(path, nil)
	if err != nil {
		return nil, err
	}
	listing, err := dir.Scan(ctx)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err != nil || info.IsDir() || listing.Sources[0].Dialect != wire.DialectTemplate {
		return listing, err
	}
	return listing, c.addCompanions(ctx, listing, path)
}

// addCompanions brings the files that a lone template reads into its listing. Only the engine
// knows which those are.
func (c *Client) addCompanions(ctx context.Context, listing *folder.Listing, path string) error {
	h, err := host.New(host.Options{CacheDir: c.cacheDir})
	if err != nil {
		return err
	}
	defer h.Close()
	tenant, err := h.AddTenant("", host.TenantOptions{})
	if err != nil {
		return err
	}
	report, err := tenant.LoadDir(ctx, path)
	if err != nil {
		return err
	}
	listing.Problems = report.Problems
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)
	for _, prompt := range report.Prompts {
		for _, file := range prompt.Files {
			if _, err := listing.Glob(prompt.Path, "/"+literal.Replace(file.Path)); err != nil {
				return err
			}
		}
	}
	return nil
}
