package host

import (
	"context"
	"fmt"
	"math"
	"time"

	"golang.org/x/time/rate"
)

const (
	callPatience = 100 * time.Millisecond
	// Clients list on their own and seldom try again, so a list waits much longer.
	listPatience = 10 * time.Second
	// A list counts once, and once more for each listUnit bytes of its reply.
	listUnit = 32 << 10
	// leastListBurst lets a client page through a large catalog, however low the rate is.
	leastListBurst = 1000
)

// An allowance is a rate limit. A nil one allows everything.
type allowance struct {
	limiter  *rate.Limiter
	patience time.Duration
	of       string
}

// allowances returns a quota's limits on calls, and on lists and publishing. They are apart because
// all clients list at once after a change, and a busy tenant must still be able to roll back.
func (q Quota) allowances() (calls, lists *allowance) {
	if q.Rate == 0 || math.IsInf(q.Rate, 1) {
		return nil, nil
	}
	return &allowance{rate.NewLimiter(rate.Limit(q.Rate), q.Burst), callPatience, "calls"},
		&allowance{rate.NewLimiter(rate.Limit(q.Rate), max(q.Burst, leastListBurst)), listPatience, "lists and pushes"}
}

// await slows a caller who is a little too fast, and refuses a flood.
func (a *allowance) await(ctx context.Context) error {
	if a == nil || a.limiter.Allow() {
		return nil
	}
	patience, cancel := context.WithTimeout(ctx, a.patience)
	defer cancel()
	if a.limiter.Wait(patience) == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return &Error{Kind: ErrOverloaded, Message: fmt.Sprintf(
		"overloaded: the rate limit of %g %s a second is reached; try again shortly", a.limiter.Limit(), a.of)}
}

// spend counts work that is done already, so that what comes next waits for it.
func (a *allowance) spend(units int) {
	for ; a != nil && units > 0; units -= a.limiter.Burst() {
		a.limiter.ReserveN(time.Now(), min(units, a.limiter.Burst()))
	}
}
