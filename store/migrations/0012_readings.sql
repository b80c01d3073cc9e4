-- What a file gave when it was read is kept with it. The text and images are a row of their own, which goes with its source.
-- +goose Up
ALTER TABLE attachments ADD COLUMN reading TEXT NOT NULL DEFAULT '';
ALTER TABLE attachments ADD COLUMN content_id TEXT NOT NULL DEFAULT '';
ALTER TABLE attachments ADD COLUMN source_id TEXT REFERENCES attachments (id) ON DELETE CASCADE;
CREATE INDEX attachments_by_source ON attachments (source_id) WHERE source_id IS NOT NULL;

-- Set for the files of a caller that sends them again with each message.
ALTER TABLE attachments ADD COLUMN digest TEXT;
CREATE INDEX attachments_by_digest ON attachments (digest) WHERE digest IS NOT NULL;

-- The last turn that brought the file. It is 0 where that was not recorded.
ALTER TABLE attachment_uses ADD COLUMN seq BIGINT NOT NULL DEFAULT 0;
DROP INDEX attachment_uses_by_conversation;
CREATE INDEX attachment_uses_by_conversation ON attachment_uses (conversation_id, seq);
