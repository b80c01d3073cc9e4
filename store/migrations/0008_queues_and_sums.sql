-- +goose Up
-- A pending delivery's number in its chat's queue. It sets their order, which no clock can.
ALTER TABLE outbox ADD COLUMN place BIGINT NOT NULL DEFAULT 0;
UPDATE outbox SET place = ranked.place FROM (
    SELECT id, ROW_NUMBER() OVER (PARTITION BY channel, destination ORDER BY created_at, id) AS place FROM outbox WHERE state = 'pending'
) AS ranked WHERE outbox.id = ranked.id;
DROP INDEX outbox_pending;
CREATE INDEX outbox_pending ON outbox (channel, destination, place) WHERE state = 'pending';

-- One row for each chat that has pending deliveries. Its lock orders those that join the queue and leave it.
CREATE TABLE outbox_queues (
    channel     TEXT NOT NULL,
    destination TEXT NOT NULL,
    last_place  BIGINT NOT NULL,
    -- The first pending delivery, when it is due, and since when it has been the first.
    head_id     TEXT NOT NULL,
    head_due_at BIGINT NOT NULL,
    head_since  BIGINT NOT NULL,
    PRIMARY KEY (channel, destination)
);
CREATE INDEX outbox_queues_due ON outbox_queues (channel, head_due_at, head_since);
INSERT INTO outbox_queues (channel, destination, last_place, head_id, head_due_at, head_since)
SELECT channel, destination,
    (SELECT MAX(place) FROM outbox WHERE channel = head.channel AND destination = head.destination AND state = 'pending'),
    id, due_at, created_at
FROM outbox AS head WHERE state = 'pending' AND place = 1;

-- The usage of all people together, booked in the same transaction as each one's own.
CREATE TABLE usage_sums (
    tenant      TEXT NOT NULL,
    day         TEXT NOT NULL,
    agent_id    TEXT NOT NULL,
    channel     TEXT NOT NULL,
    model       TEXT NOT NULL,
    -- On PostgreSQL a sum is split over a few rows, so that turns do not all wait for the lock of one.
    shard       INTEGER NOT NULL,
    calls       BIGINT NOT NULL,
    estimated   BIGINT NOT NULL,
    input       BIGINT NOT NULL,
    output      BIGINT NOT NULL,
    cache_read  BIGINT NOT NULL,
    cache_write BIGINT NOT NULL,
    cost        BIGINT NOT NULL,
    PRIMARY KEY (tenant, day, agent_id, channel, model, shard)
);
INSERT INTO usage_sums (tenant, day, agent_id, channel, model, shard, calls, estimated, input, output, cache_read, cache_write, cost)
SELECT tenant, day, agent_id, channel, model, 0,
    SUM(calls), SUM(estimated), SUM(input), SUM(output), SUM(cache_read), SUM(cache_write), SUM(cost)
FROM usage GROUP BY tenant, day, agent_id, channel, model;
CREATE INDEX usage_sums_by_age ON usage_sums (day);

DROP INDEX usage_by_day;
CREATE INDEX usage_by_day ON usage (tenant, day, person);
