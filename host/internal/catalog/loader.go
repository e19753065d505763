package catalog

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"github.com/promptcell/promptcell/host/internal/folder"
	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/sandbox"
)

// Files gives the content of a folder at one moment.
type Files interface {
	Read(path string, limit int64) (*folder.File, error)
	Glob(from, pattern string) ([]string, error)
}

// Turns bounds the text prompts that all of a host's tenants load at once, so that a
// thousand tenants starting together do not use up their time limits in a queue.
type Turns chan struct{}

// NewTurns returns enough turns to keep every core busy.
func NewTurns() Turns { return make(Turns, 4*runtime.GOMAXPROCS(0)) }

// Loader builds the catalogs of one tenant. Set its fields before the first Build.
type Loader struct {
	Owner  *sandbox.Owner
	Engine sandbox.Source
	Turns  Turns
	// Limits has no zero field.
	Limits  model.Limits
	Prompts map[string]model.PromptOptions
	// Lookups are granted to every prompt.
	Lookups []string
	// MaxPrompts and MaxBytes bound a catalog, and the files behind it: see quota.
	MaxPrompts int
	MaxBytes   int64
	// Trusted lets plugins be compiled in this process when there is no child compiler.
	Trusted bool

	engineLock sync.Mutex
	engine     *sandbox.Module
}

// DefaultLimits returns the limits that hold when nobody sets any.
func DefaultLimits() model.Limits {
	l := sandbox.DefaultLimits()
	return model.Limits{
		Time: l.Time, Memory: l.Memory, Input: l.Input, Output: l.Output, Log: l.Log,
		Module: 32 << 20, Template: 2 << 20,
	}
}

// startLimits bound initialisation and describing. Which prompts a file holds is not known
// until then, so it gets the most that any prompt may have, and never less than the default:
// a tight limit on calls is not meant to keep prompts from loading.
func (l *Loader) startLimits() sandbox.Limits {
	most := sandbox.DefaultLimits()
	raise := func(to model.Limits) {
		most.Time, most.Memory = max(most.Time, to.Time), max(most.Memory, to.Memory)
		most.Output = max(most.Output, to.Output)
	}
	raise(l.Limits)
	for _, options := range l.Prompts {
		raise(options.Limits)
	}
	return most
}

// loadEngine starts the template engine on first use. It lives as long as the Owner.
func (l *Loader) loadEngine(ctx context.Context) (*sandbox.Module, error) {
	l.engineLock.Lock()
	defer l.engineLock.Unlock()
	if l.engine == nil {
		engine, err := l.Owner.Load(ctx, l.Engine, l.startLimits())
		if err != nil {
			return nil, &engineError{err}
		}
		l.engine = engine
	}
	return l.engine, nil
}

// An engineError is no fault of the file being loaded, so it fails the whole build.
type engineError struct{ cause error }

func (e *engineError) Error() string {
	return fmt.Sprintf("the template engine did not start: %v", e.cause)
}

func (e *engineError) Unwrap() error { return e.cause }
