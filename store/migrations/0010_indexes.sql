-- +goose Up
-- What has expired is found without reading what has not.
CREATE INDEX receipts_by_age ON receipts (created_at);
CREATE INDEX outbox_by_age ON outbox (ended_at) WHERE ended_at IS NOT NULL;
CREATE INDEX attachments_by_age ON attachments (created_at);
CREATE INDEX attachments_unsent_by_age ON attachments (created_at) WHERE NOT sent;
CREATE INDEX cooldowns_by_expiry ON cooldowns (expires_at);
CREATE INDEX sessions_by_expiry ON sessions (expires_at);
CREATE INDEX tokens_by_expiry ON tokens (expires_at);
CREATE INDEX pairings_by_expiry ON pairings (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX link_codes_by_expiry ON link_codes (expires_at);
CREATE INDEX surfaces_by_expiry ON surfaces (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX stop_approvals_by_expiry ON stop_approvals (expires_at);
-- An index on updated_at would cost every turn two more writes. No conversation has been idle for longer than it has existed.
CREATE INDEX conversations_by_age ON conversations (created_at);

CREATE INDEX stop_approvals_by_conversation ON stop_approvals (conversation_id);
CREATE INDEX reservations_by_tenant ON reservations (tenant, person);
CREATE INDEX users_by_tenant ON users (tenant, id);
CREATE INDEX users_admins ON users (id) WHERE role = 'admin' AND NOT disabled AND password_hash <> '';
CREATE INDEX pairings_by_tenant ON pairings (tenant, id);
CREATE INDEX schedules_by_tenant ON schedules (tenant, id);
CREATE INDEX schedules_from_file ON schedules (id) WHERE owner_id = '';
DROP INDEX tokens_by_user;
CREATE INDEX tokens_by_user ON tokens (user_id, id) WHERE NOT revoked;

CREATE INDEX audit_by_action ON audit (tenant, action, outcome, id);
CREATE INDEX audit_by_actor ON audit (tenant, lower(actor), action, outcome, id);

-- A run's number in its schedule's history. It sets their order, which no clock can.
ALTER TABLE schedule_runs ADD COLUMN place BIGINT NOT NULL DEFAULT 0;
UPDATE schedule_runs SET place = ranked.place FROM (
    SELECT id, ROW_NUMBER() OVER (PARTITION BY schedule_id ORDER BY created_at, id) AS place FROM schedule_runs
) AS ranked WHERE schedule_runs.id = ranked.id;
DROP INDEX schedule_runs_in_order;
CREATE INDEX schedule_runs_in_order ON schedule_runs (schedule_id, place);

-- A reservation locks only the accounts whose budgets it must fit.
DROP TABLE budget_locks;

-- A check that the database can be written adds a row here, and deletes it before it commits.
CREATE TABLE write_probes (
    id     TEXT PRIMARY KEY,
    filler BYTEA NOT NULL
);
