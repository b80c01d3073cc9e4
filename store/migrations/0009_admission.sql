-- +goose Up
-- The count of crashes at which the turn began to run as the only suspect, or 0. A further crash is its doing.
ALTER TABLE turns ADD COLUMN accused_at INTEGER NOT NULL DEFAULT 0;

-- What each node holds and wants of a provider's places. The row with no node is the provider's lock.
CREATE TABLE provider_places (
    provider   TEXT NOT NULL,
    node_id    TEXT NOT NULL,
    held       INTEGER NOT NULL,
    learnt     INTEGER NOT NULL,
    waiting    BOOLEAN NOT NULL,
    next_held  INTEGER NOT NULL,
    next_since BIGINT NOT NULL,
    PRIMARY KEY (provider, node_id)
);
