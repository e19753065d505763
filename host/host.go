// Package host serves MCP prompts from WebAssembly modules and templates, for one user
// or for many tenants.
//
// A [Host] owns the sandbox and its memory budget. Each [Tenant] has its own catalog of
// prompts, which can be called directly or served over stdio or HTTP. Everything is safe
// for concurrent use, and the zero value of every options struct is safe.
package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/promptcell/promptcell/host/internal/audit"
	"github.com/promptcell/promptcell/host/internal/catalog"
	"github.com/promptcell/promptcell/host/internal/endpoint"
	"github.com/promptcell/promptcell/host/store"
	"github.com/promptcell/promptcell/sandbox"
)

// DefaultTenant is "default", the tenant that serves callers who name none.
const DefaultTenant = endpoint.DefaultTenant

// Init belongs at the top of main. A host compiles each plugin in a child process with
// a cap on time and memory; Init lets this program be that child, and returns at once
// when it is not. Without it, or [Options.Compiler], only templates and the plugins of
// trusted tenants load.
func Init() { sandbox.ServeCompiler() }

// Options configure a host.
type Options struct {
	// Version is what the server tells clients and audit records. The default is the
	// program's module version.
	Version string
	// Limits hold for every tenant that does not set its own.
	Limits Limits
	// MemoryBudget bounds, in bytes, all compiled code, snapshots and instances together.
	// The default is 384 MiB.
	MemoryBudget int64
	// CacheDir keeps compiled code between runs. The default is in the user's cache folder.
	CacheDir string
	// Compiler is the path of a promptcell binary, for programs that cannot call [Init].
	Compiler string
	// Lookups are the functions that prompts can be granted, by name.
	Lookups map[string]Lookup
	// Store keeps the revisions of published tenants. Hosts that share one are replicas.
	Store store.Store
	// Audit, if set, records every prompts/get before it is answered, and every change of a
	// catalog. A call whose record cannot be written fails.
	Audit AuditOptions

	// Logger gets catalog changes and failed calls, never argument values. Nil logs nothing.
	Logger *slog.Logger
	// MeterProvider and TracerProvider get metrics and spans. Nil records nothing.
	MeterProvider  metric.MeterProvider
	TracerProvider trace.TracerProvider
}

// A Lookup answers a prompt's question with the platform's own data. The input comes from
// a tenant's code: trust only the caller. ctx ends at the call's deadline. An error's text
// stays in the host, as [Error.Cause].
type Lookup func(ctx context.Context, caller Caller, input []byte) ([]byte, error)

// Host runs the prompts of any number of tenants. Hosts share nothing but the disk cache.
type Host struct {
	version   string
	life      context.Context // ends at Close
	end       context.CancelFunc
	runtime   *sandbox.Runtime
	turns     catalog.Turns
	limits    Limits
	lookups   map[string]Lookup
	telemetry *telemetry
	audit     *audit.Recorder // nil when off
	feed      feed
	watchers  atomic.Int64
	created   time.Time
	started   atomic.Bool // see ready

	lock    sync.RWMutex
	tenants map[string]*Tenant // nil once closed
}

// New returns a host with no tenants.
func New(options Options) (*Host, error) {
	if err := checkLimits(options.Limits); err != nil {
		return nil, err
	}
	for name, lookup := range options.Lookups {
		if name == "" || strings.HasPrefix(name, "promptcell/") || lookup == nil {
			return nil, fmt.Errorf("lookup %q needs a function, and a name outside promptcell/", name)
		}
	}
	runtime, err := sandbox.New(sandbox.Options{
		CacheDir: options.CacheDir, Compiler: options.Compiler, MemoryBudget: options.MemoryBudget,
	})
	if err != nil {
		return nil, err
	}
	h := &Host{
		version: cmp.Or(options.Version, moduleVersion()),
		created: time.Now(),
		runtime: runtime,
		turns:   catalog.NewTurns(),
		limits:  options.Limits.Or(catalog.DefaultLimits()),
		lookups: maps.Clone(options.Lookups),
		tenants: map[string]*Tenant{},
		feed:    feed{store: options.Store},
	}
	if h.audit, err = audit.Open(options.Audit, h.version, bundledEngine()); err == nil {
		h.telemetry, err = newTelemetry(h, options)
	}
	if err != nil {
		return nil, errors.Join(err, runtime.Close(), h.audit.Close())
	}
	if err := runtime.CacheError(); err != nil {
		h.telemetry.log.Warn("compiled code is kept for this run only", "cause", err)
	}
	h.life, h.end = context.WithCancel(context.Background())
	return h, nil
}

func moduleVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// AddTenant adds a tenant with an empty catalog, or a published one with its latest revision.
func (h *Host) AddTenant(name string, options TenantOptions) (*Tenant, error) {
	name = cmp.Or(name, DefaultTenant)
	if err := h.checkTenant(name, options); err != nil {
		return nil, err
	}
	h.lock.Lock()
	defer h.lock.Unlock()
	if h.tenants == nil {
		return nil, errClosed()
	}
	if h.tenants[name] != nil {
		return nil, fmt.Errorf("tenant %q exists already", name)
	}
	t := newTenant(h, name, options)
	if options.Published {
		t.follow()
	}
	h.tenants[name] = t
	return t, nil
}

// Tenant returns the tenant with that name, or nil.
func (h *Host) Tenant(name string) *Tenant {
	h.lock.RLock()
	defer h.lock.RUnlock()
	return h.tenants[cmp.Or(name, DefaultTenant)]
}

// RemoveTenant ends a tenant's streams and frees what it holds. Calls in flight finish.
func (h *Host) RemoveTenant(name string) {
	name = cmp.Or(name, DefaultTenant)
	h.lock.Lock()
	t := h.tenants[name]
	delete(h.tenants, name)
	h.lock.Unlock()
	if t != nil {
		t.close()
		t.recordCatalog(h.life, &catalog.Catalog{})
	}
}

// Close removes every tenant and frees the sandbox.
func (h *Host) Close() error {
	h.lock.Lock()
	tenants := h.tenants
	h.tenants = nil
	h.lock.Unlock()
	if tenants == nil {
		return nil
	}
	h.end()
	for _, t := range tenants {
		t.close()
	}
	h.feed.running.Wait()
	h.telemetry.close()
	return errors.Join(h.runtime.Close(), h.audit.Close())
}

func (h *Host) allTenants() []*Tenant {
	h.lock.RLock()
	defer h.lock.RUnlock()
	return slices.Collect(maps.Values(h.tenants))
}

// longestStart is how long tenants that are slow to load can keep a host from the others.
const longestStart = time.Minute

// ready reports whether the host is open and has started: its tenants have had their first
// load. One that is added later does not take the host away from those that it serves.
func (h *Host) ready() bool {
	h.lock.RLock()
	defer h.lock.RUnlock()
	if h.tenants == nil || h.started.Load() {
		return h.tenants != nil
	}
	patient, serving := time.Since(h.created) < longestStart, false
	for _, t := range h.tenants {
		if (patient && t.firstLoad.gate.Load() != nil) || t.awaitsStore() {
			return false
		}
		serving = serving || len(t.catalog.Load().Prompts()) > 0
	}
	if serving {
		h.started.Store(true)
	}
	return true
}
