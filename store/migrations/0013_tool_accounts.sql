-- +goose Up
-- An account at a tool server. The gateway encrypts what is sealed, with a key that is not in the database.
CREATE TABLE tool_accounts (
    -- New with each sign-in.
    id             TEXT PRIMARY KEY,
    tenant         TEXT NOT NULL,
    -- Empty for an account that the tenant shares.
    person         TEXT NOT NULL,
    server         TEXT NOT NULL,
    -- Set if the person is a user.
    user_id        TEXT REFERENCES users (id) ON DELETE CASCADE,
    -- Empty once the grant has ended.
    sealed         TEXT NOT NULL,
    -- Rises with each change of sealed.
    version        BIGINT NOT NULL DEFAULT 0,
    -- Until then, one node alone may spend the refresh token.
    claimed_until  BIGINT NOT NULL DEFAULT 0,
    missing_scopes TEXT NOT NULL DEFAULT 'null',
    -- The channels on which its person has asked to connect it, as a JSON list.
    channels       TEXT NOT NULL DEFAULT 'null',
    created_at     BIGINT NOT NULL,
    UNIQUE (tenant, person, server)
);
CREATE INDEX tool_accounts_by_user ON tool_accounts (user_id);

-- A connection that is being made.
CREATE TABLE tool_links (
    -- Of the link's token while it is issued, and then of the sign-in's state.
    digest     TEXT PRIMARY KEY,
    -- issued, started or returned
    stage      TEXT NOT NULL,
    tenant     TEXT NOT NULL,
    person     TEXT NOT NULL,
    server     TEXT NOT NULL,
    user_id    TEXT REFERENCES users (id) ON DELETE CASCADE,
    name       TEXT NOT NULL,
    shared     BOOLEAN NOT NULL,
    -- Empty unless the link was asked for on a channel.
    channel    TEXT NOT NULL DEFAULT '',
    sealed     TEXT NOT NULL DEFAULT '',
    expires_at BIGINT NOT NULL,
    UNIQUE (tenant, person, server)
);
CREATE INDEX tool_links_by_user ON tool_links (user_id);
CREATE INDEX tool_links_by_expiry ON tool_links (expires_at);
