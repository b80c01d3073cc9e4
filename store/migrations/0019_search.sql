-- The index of words. Each scope, which is a user or a guest, has segments of its own. A segment never changes, but is replaced.
-- +goose Up
-- Who speaks in a conversation that has no owner, or "-" for a group. It is empty until the indexer or a message fills it in.
ALTER TABLE conversations ADD COLUMN guest TEXT NOT NULL DEFAULT '';
-- The index has the turns up to this one, and this title.
ALTER TABLE conversations ADD COLUMN indexed_seq BIGINT NOT NULL DEFAULT 0;
ALTER TABLE conversations ADD COLUMN indexed_title TEXT NOT NULL DEFAULT '';
CREATE INDEX conversations_unindexed ON conversations ((owner_id || guest), id)
    WHERE guest <> '-' AND (indexed_seq < last_seq OR indexed_title <> title);

CREATE TABLE search_segments (
    id      TEXT PRIMARY KEY,
    scope   TEXT NOT NULL,
    -- Roughly the bytes of text that it was made from.
    weight  BIGINT NOT NULL,
    pages   BIGINT NOT NULL,
    lengths BYTEA NOT NULL
);
CREATE INDEX search_segments_by_scope ON search_segments (scope, id);

CREATE TABLE search_pages (
    segment_id TEXT NOT NULL REFERENCES search_segments (id) ON DELETE CASCADE,
    number     BIGINT NOT NULL,
    data       BYTEA NOT NULL,
    PRIMARY KEY (segment_id, number)
);

-- Says which messages a segment's documents are, from first_doc on. Position 1 is the title.
CREATE TABLE search_parts (
    segment_id      TEXT NOT NULL REFERENCES search_segments (id) ON DELETE CASCADE,
    first_doc       BIGINT NOT NULL,
    -- A deleted conversation leaves NULL, which has the indexer build the segment again.
    conversation_id TEXT REFERENCES conversations (id) ON DELETE SET NULL,
    first_position  BIGINT NOT NULL,
    last_position   BIGINT NOT NULL,
    PRIMARY KEY (segment_id, first_doc)
);
CREATE INDEX search_parts_by_conversation ON search_parts (conversation_id);
