-- +goose Up
-- A reminder that is still to come. It is deleted with whatever its owner's access rests on.
CREATE TABLE reminders (
    tenant          TEXT NOT NULL,
    person          TEXT NOT NULL,
    id              TEXT NOT NULL,
    conversation_id TEXT NOT NULL REFERENCES conversations (id) ON DELETE CASCADE,
    link_id         TEXT REFERENCES links (id) ON DELETE CASCADE,
    surface_id      TEXT REFERENCES surfaces (id) ON DELETE CASCADE,
    pairing_id      TEXT REFERENCES pairings (id) ON DELETE CASCADE,
    -- The group in which it was set, with all of its threads. It is NULL elsewhere.
    group_key       TEXT,
    -- Whoever moves this on, or deletes the row, has the tick.
    next_at         BIGINT NOT NULL,
    -- The same as next_at, or later after a try that failed.
    try_at          BIGINT NOT NULL,
    created_at      BIGINT NOT NULL,
    detail          TEXT NOT NULL,
    PRIMARY KEY (tenant, person, id)
);
CREATE INDEX reminders_due ON reminders (try_at);
CREATE INDEX reminders_by_conversation ON reminders (conversation_id);
CREATE INDEX reminders_by_group ON reminders (group_key);
CREATE INDEX reminders_by_link ON reminders (link_id);
CREATE INDEX reminders_by_surface ON reminders (surface_id);
CREATE INDEX reminders_by_pairing ON reminders (pairing_id);
