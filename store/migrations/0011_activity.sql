-- +goose Up
CREATE INDEX turns_ended ON turns (ended_at) WHERE ended_at IS NOT NULL;

-- At most one row. Its lock makes deletions commit in the order of their numbers.
CREATE TABLE deletion_count (
    id    INTEGER PRIMARY KEY,
    total BIGINT NOT NULL
);

-- The latest deletions, from which a node learns that a conversation which it watches is gone.
CREATE TABLE deleted_conversations (
    number BIGINT PRIMARY KEY,
    id     TEXT NOT NULL
);
