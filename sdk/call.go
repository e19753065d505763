package sdk

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/promptcell/promptcell/sdk/guest"
	"github.com/promptcell/promptcell/sdk/wire"
)

// Call is all that one render or completion can depend on.
//
// Its getters give the zero value for an absent argument. They panic on a name that the
// prompt does not declare, or declares with another type: that is a mistake in the plugin.
type Call struct {
	// Arguments holds the values, with defaults filled in and empty ones removed.
	Arguments map[string]string
	// Config holds the values that the server's configuration gives this prompt.
	Config map[string]string

	prompt *wire.Description
	host   guest.Host
	now    time.Time
	rand   *rand.Rand
}

// Has reports whether an argument was given or has a default.
func (c *Call) Has(name string) bool { return c.String(name) != "" }

// String returns the text of an argument of any type.
func (c *Call) String(name string) string { return c.Arguments[c.declared(name).Name] }

// Int returns an [Integer] argument.
func (c *Call) Int(name string) int64 {
	n, _ := strconv.ParseInt(c.typed(name, Integer), 10, 64)
	return n
}

// Float returns a [Number] argument.
func (c *Call) Float(name string) float64 {
	x, _ := strconv.ParseFloat(c.typed(name, Number), 64)
	return x
}

// Bool returns a [Boolean] argument.
func (c *Call) Bool(name string) bool { return c.typed(name, Boolean) == "true" }

func (c *Call) declared(name string) *Argument {
	argument := c.prompt.Argument(name)
	if argument == nil {
		panic("sdk: " + c.prompt.UnknownArgument(name).Message)
	}
	return argument
}

func (c *Call) typed(name string, want wire.Type) string {
	if has := c.declared(name).Type; has != want {
		panic(fmt.Sprintf("sdk: argument %q has the type %s, not %s", name, cmp.Or(has, String), want))
	}
	return c.Arguments[name]
}

// Now returns the call's time, in UTC. It does not advance during the call.
func (c *Call) Now() time.Time {
	if c.now.IsZero() {
		c.now = c.host.Now()
	}
	return c.now
}

// Rand returns a generator that differs from call to call and repeats in a replay.
func (c *Call) Rand() *rand.Rand {
	if c.rand == nil {
		c.rand = rand.New(rand.NewChaCha8(c.host.Seed()))
	}
	return c.rand
}

// Lookup asks a lookup that the host has granted to this prompt. Input and answer are
// any bytes.
func (c *Call) Lookup(name, input string) (string, error) { return c.host.Lookup(name, input) }
