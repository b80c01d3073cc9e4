-- +goose Up
-- What agents remember of a person, or of a group's chat.
CREATE TABLE memories (
    tenant      TEXT NOT NULL,
    -- One of the two is empty.
    person      TEXT NOT NULL,
    chat        TEXT NOT NULL,
    id          TEXT NOT NULL,
    -- Orders an owner's memories, whatever the clock does.
    place       BIGINT NOT NULL,
    text        TEXT NOT NULL,
    -- In a group, who last wrote it: "<channel>:<sender's ID>", and the name that the platform showed.
    author      TEXT NOT NULL,
    author_name TEXT NOT NULL,
    created_at  BIGINT NOT NULL,
    PRIMARY KEY (tenant, person, chat, id)
);
