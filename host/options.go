package host

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/promptcell/promptcell/sdk/spell"
	"github.com/promptcell/promptcell/sdk/wire"
)

// TenantOptions configure a tenant.
type TenantOptions struct {
	// Limits hold for every prompt that has none of its own in Prompts.
	Limits Limits
	Quota  Quota
	// Prompts holds settings by prompt name.
	Prompts map[string]PromptOptions
	// Lookups names those of [Options.Lookups] that all of the tenant's prompts may call.
	Lookups []string
	// Tags, if not empty, are the only tags that prompts may carry.
	Tags []Tag
	// Locked serves only the prompts that the folder's promptcell.lock approves, on every load.
	// Without a lock that can be read, nothing is served.
	Locked bool
	// AllowLinks names folders outside a served one that its symbolic links may point into.
	AllowLinks []string
	// Trusted lets plugins be compiled in this process, with no cap, when the host has no
	// child compiler (see [Init]). Set it only for plugins that you built yourself.
	Trusted bool
	// Published makes the tenant serve its latest revision in [Options.Store]. Its prompts then
	// change by [Tenant.Push] and [Tenant.Rollback], on this host or another, and not by loading.
	Published bool
	// Now and Seed, if not nil, give each call its time and its random seed in place of the
	// clock and the system's generator, so that a test of a prompt can be repeated.
	Now  func() time.Time
	Seed func() [32]byte
}

// Tag is a label that prompts may carry.
type Tag struct {
	Name        string
	Description string
}

// Quota is a tenant's share of one host. A zero field takes the default. Whatever the
// quotas, processor time is shared between busy tenants by the time each has used.
type Quota struct {
	// Rate is the calls allowed each second, and Burst how many may come at once. The default
	// is 5,000 for both, and for DefaultTenant no bound, which an infinite Rate also gives.
	// A call that would have to wait more than 100 ms for its turn fails with ErrOverloaded.
	// Over HTTP, lists and publishing share a second allowance at this rate, and wait up to 10 s.
	Rate  float64
	Burst int
	// Calls bounds the calls in the sandbox at once, and Queue those that wait to enter it.
	Calls, Queue int
	// Compiles bounds the plugins being compiled at once.
	Compiles int
	// Prompts bounds the catalog; the default is 20,000.
	Prompts int
	// StoredBytes bounds the prompts' files together; the default is 256 MiB. What the prompts
	// declare may take as much memory again, and at least 16 MiB.
	StoredBytes int64
	// HistoryBytes bounds all of a published tenant's revisions, with equal files counted once.
	// The default is four times StoredBytes, and at least 64 MiB.
	HistoryBytes int64
}

func (q Quota) withDefaults(tenant string) Quota {
	if tenant != DefaultTenant {
		q.Rate = cmp.Or(q.Rate, 5000)
	}
	q.Burst = cmp.Or(q.Burst, max(1, int(min(q.Rate, 1<<30))))
	q.Prompts = cmp.Or(q.Prompts, 20_000)
	q.StoredBytes = cmp.Or(q.StoredBytes, 256<<20)
	q.HistoryBytes = cmp.Or(q.HistoryBytes, max(4*min(q.StoredBytes, 1<<60), 64<<20))
	return q
}

func (o *TenantOptions) check(h *Host) error {
	q := o.Quota
	if min(q.Burst, q.Calls, q.Queue, q.Compiles, q.Prompts) < 0 || q.Rate < 0 || math.IsNaN(q.Rate) || min(q.StoredBytes, q.HistoryBytes) < 0 {
		return errors.New("a quota must be a number, and not negative")
	}
	for name, prompt := range o.Prompts {
		if err := cmp.Or(checkLimits(prompt.Limits), h.checkGrants(prompt.Lookups)); err != nil {
			return fmt.Errorf("prompt %q: %w", name, err)
		}
	}
	for i, tag := range o.Tags {
		if slices.ContainsFunc(o.Tags[:i], func(other Tag) bool { return other.Name == tag.Name }) {
			return fmt.Errorf("the tag %q is declared twice", tag.Name)
		}
	}
	return cmp.Or(checkLimits(o.Limits), h.checkGrants(o.Lookups))
}

func checkLimits(l Limits) error {
	if min(int64(l.Time), l.Memory, l.Input, l.Output, l.Log, l.Module, l.Template) < 0 {
		return errors.New("a limit cannot be negative")
	}
	return nil
}

func (h *Host) checkGrants(names []string) error {
	for _, name := range names {
		if h.lookups[name] == nil {
			return fmt.Errorf("the host has no lookup %q%s", name, spell.Hint(name, slices.Sorted(maps.Keys(h.lookups))))
		}
	}
	return nil
}

// clone keeps a caller's later changes out of a running tenant.
func (o TenantOptions) clone() TenantOptions {
	o.Prompts = maps.Clone(o.Prompts)
	for name, prompt := range o.Prompts {
		prompt.Config, prompt.Lookups = maps.Clone(prompt.Config), slices.Clone(prompt.Lookups)
		o.Prompts[name] = prompt
	}
	o.Lookups, o.Tags, o.AllowLinks = slices.Clone(o.Lookups), slices.Clone(o.Tags), slices.Clone(o.AllowLinks)
	return o
}

// checkTags refuses a tag that was not declared, when any was.
func (o *TenantOptions) checkTags(p *Prompt) error {
	if len(o.Tags) == 0 {
		return nil
	}
	declared := make([]string, len(o.Tags))
	for i, tag := range o.Tags {
		declared[i] = tag.Name
	}
	for _, tag := range p.Tags {
		if !slices.Contains(declared, tag) {
			return fmt.Errorf("the tag %s is not declared in the configuration%s", wire.Quote(tag), spell.Hint(tag, declared))
		}
	}
	return nil
}
