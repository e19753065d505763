package oidc

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/promptcell/promptcell/host"
)

const (
	// freshFor bounds how long a key that the issuer has withdrawn is still accepted.
	freshFor = 5 * time.Minute
	// usableFor is that bound while the issuer is down.
	usableFor = 24 * time.Hour
	// fetchInterval keeps forged tokens from flooding the issuer.
	fetchInterval = time.Second
	// After a failed fetch, requests that can do with older keys leave the issuer alone for restFor.
	restFor = 30 * time.Second
	// patience is how long those requests wait for a fetch.
	patience = time.Second
)

// A keyring holds the issuer's keys. go-oidc's own never notices that a key was withdrawn,
// and fetches again for every bad token.
type keyring struct {
	issuer issuer
	log    *slog.Logger

	lock      sync.RWMutex
	keys      *keySet
	confirmed time.Time
	last      *fetch
}

// A fetch is one attempt. It may be waiting for its time to begin.
type fetch struct {
	begins time.Time
	done   chan struct{}
	// err is set before done is closed.
	err error
}

func newKeyring(options Options) *keyring {
	return &keyring{
		issuer: issuer{url: options.Issuer, client: &http.Client{Transport: secureTransport{cmp.Or(options.Transport, http.DefaultTransport)}}},
		log:    cmp.Or(options.Logger, slog.New(slog.DiscardHandler)),
	}
}

// held returns the keys, or nil, and how long ago the issuer last confirmed them.
func (k *keyring) held() (*keySet, time.Duration) {
	k.lock.RLock()
	defer k.lock.RUnlock()
	age := time.Since(k.confirmed)
	if age > usableFor {
		return nil, age
	}
	return k.keys, age
}

// current returns the keys, or nil. It renews those that are no longer fresh.
func (k *keyring) current(ctx context.Context) *keySet {
	if keys, age := k.held(); keys == nil || age < freshFor {
		return keys
	}
	f := k.fetchSince(time.Now().Add(-restFor))
	select {
	case <-f.done:
	case <-time.After(time.Until(f.begins.Add(patience))):
	case <-ctx.Done():
	}
	keys, _ := k.held()
	return keys
}

// latest returns keys that the issuer has given since the call began.
func (k *keyring) latest(ctx context.Context) (*keySet, error) {
	f := k.fetchSince(time.Now())
	select {
	case <-f.done:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if f.err != nil {
		return nil, &host.Error{Kind: host.ErrOverloaded, Message: "the OIDC issuer's keys cannot be fetched", Cause: f.err}
	}
	keys, _ := k.held()
	return keys, nil
}

// fetchSince returns a fetch that begins after a time. Fetches run one after another.
func (k *keyring) fetchSince(since time.Time) *fetch {
	k.lock.Lock()
	defer k.lock.Unlock()
	previous := k.last
	if previous != nil && previous.begins.After(since) {
		return previous
	}
	f := &fetch{begins: time.Now(), done: make(chan struct{})}
	if previous != nil {
		f.begins = f.begins.Add(max(0, fetchInterval-time.Since(previous.begins)))
	}
	k.last = f
	go k.run(f, previous)
	return f
}

func (k *keyring) run(f, previous *fetch) {
	defer close(f.done)
	const timeout = 10 * time.Second
	ctx, cancel := context.WithDeadline(context.Background(), f.begins.Add(timeout))
	defer cancel()
	time.Sleep(time.Until(f.begins))
	if previous != nil {
		<-previous.done
	}
	var keys *keySet
	if keys, f.err = k.issuer.fetchKeys(ctx); f.err != nil {
		if previous == nil || previous.err == nil {
			k.log.Warn("the OIDC issuer's keys cannot be fetched", "cause", f.err)
		}
		return
	}
	k.lock.Lock()
	defer k.lock.Unlock()
	if k.keys == nil || k.keys.digest != keys.digest {
		k.keys = keys
	}
	k.confirmed = time.Now()
}

// A signatureCheck is go-oidc's KeySet for one token.
type signatureCheck struct {
	ring *keyring
	keys *keySet
	// outage is kept here because go-oidc passes on only an error's text.
	outage error
}

func (c *signatureCheck) VerifySignature(ctx context.Context, token string) ([]byte, error) {
	signed, err := jose.ParseSignedCompact(token, algorithms())
	if err != nil {
		return nil, err
	}
	payload, err := c.keys.verify(signed)
	if err == nil || c.keys.names(signed) {
		return payload, err
	}
	if c.keys, c.outage = c.ring.latest(ctx); c.outage != nil {
		return nil, c.outage
	}
	return c.keys.verify(signed)
}
