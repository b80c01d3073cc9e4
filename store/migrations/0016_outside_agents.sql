-- +goose Up
-- What the gateway knows of an outside agent's part in a conversation.
CREATE TABLE agent_sessions (
    conversation_id TEXT NOT NULL REFERENCES conversations (id) ON DELETE CASCADE,
    agent_id        TEXT NOT NULL,
    -- A turn that brings a history of its own, as a schedule's does, has a session to itself.
    one_off         BOOLEAN NOT NULL,
    kind            TEXT NOT NULL,
    -- The session's first turn, and the last that the agent has been sent.
    from_seq        BIGINT NOT NULL,
    seen_seq        BIGINT NOT NULL,
    state           TEXT NOT NULL,
    PRIMARY KEY (conversation_id, agent_id, one_off)
);

-- The commands and models that an outside agent last offered.
CREATE TABLE agent_offers (
    agent_id TEXT PRIMARY KEY,
    offers   TEXT NOT NULL
);

-- An outside agent may be working on the turn.
ALTER TABLE turns ADD COLUMN dispatched BOOLEAN NOT NULL DEFAULT FALSE;
-- 0 until the turn is sent to one. Then the first turn whose message went with it: its own, or one that it steered.
ALTER TABLE turns ADD COLUMN sent_from BIGINT NOT NULL DEFAULT 0;

-- While this node lives, no other takes the conversation's turns: its agent's session is there.
ALTER TABLE conversations ADD COLUMN home_node TEXT NOT NULL DEFAULT '';

-- For a request whose agent waits for the answer, the fence of the run that waits with it; -1 once that has given up; else 0.
ALTER TABLE tool_calls ADD COLUMN held_fence BIGINT NOT NULL DEFAULT 0;
