package server

import (
	"errors"
	"net/http"
	"os"
	"strings"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/config"
	"github.com/promptcell/promptcell/host"
	"github.com/promptcell/promptcell/host/oidc"
	"github.com/promptcell/promptcell/host/pgstore"
	"github.com/promptcell/promptcell/host/store"
)

// OpenStore returns the configured store. Nothing is created or contacted until a tenant uses it.
func OpenStore(settings config.Store) (_ store.Store, closeStore func(), _ error) {
	url := settings.Postgres
	if settings.PostgresEnv != "" {
		if url = strings.TrimSpace(os.Getenv(settings.PostgresEnv)); url == "" {
			// The name is not repeated, in case it is the URL itself.
			return nil, nil, errors.New("the environment variable that postgres_env names is not set; put the database's URL in it")
		}
	}
	if url == "" {
		return store.Dir(settings.Dir), func() {}, nil
	}
	database, err := pgstore.Open(url)
	if err != nil {
		return nil, nil, err
	}
	return database, database.Close, nil
}

// AcceptOIDC makes every caller bring a token: one of the configuration, or else the issuer's.
func (t *Tenants) AcceptOIDC(settings config.OIDC, options *host.ServeOptions) error {
	settings.Logger = t.log.Logger
	issuer, err := oidc.New(settings.Options)
	if err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.guarded = true
	options.OAuth = &settings.Resource
	options.Authenticate = func(r *http.Request) (host.Caller, error) {
		if caller, err := t.Authenticate(r); err == nil {
			return caller, nil
		}
		return issuer.Authenticate(r)
	}
	return nil
}
