-- A commit locks its tenant's row, which puts the commits of one tenant in order.
CREATE TABLE promptcell_tenants (
    tenant text PRIMARY KEY,
    latest bigint NOT NULL
);

CREATE TABLE promptcell_revisions (
    tenant    text NOT NULL REFERENCES promptcell_tenants ON DELETE CASCADE,
    number    bigint NOT NULL,
    pushed_by text NOT NULL,
    pushed_at timestamptz NOT NULL,
    digest    bytea NOT NULL CHECK (length(digest) = 32),
    prompts   bigint NOT NULL,
    bytes     bigint NOT NULL,
    restores  bigint NOT NULL,
    PRIMARY KEY (tenant, number)
);

CREATE TABLE promptcell_objects (
    tenant  text NOT NULL REFERENCES promptcell_tenants ON DELETE CASCADE,
    digest  bytea NOT NULL CHECK (length(digest) = 32),
    content bytea NOT NULL,
    PRIMARY KEY (tenant, digest)
);
