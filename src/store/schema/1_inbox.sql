-- What chat asked of Tally. A finished row stays, to recognise a repeat, a follow-up or a button.
CREATE TABLE inbox (
    id TEXT PRIMARY KEY,
    platform TEXT NOT NULL,
    conversation TEXT NOT NULL,
    position BIGINT NOT NULL,
    asker TEXT NOT NULL,
    thread TEXT NOT NULL,
    reply TEXT NOT NULL,
    request TEXT NOT NULL,
    journal TEXT NOT NULL,
    received_at BIGINT NOT NULL,
    owner TEXT NOT NULL,
    lease_ends BIGINT NOT NULL,
    claims BIGINT NOT NULL,
    stopped BIGINT NOT NULL,
    finished_at BIGINT,
    UNIQUE (conversation, position)
);
CREATE INDEX inbox_unfinished ON inbox (received_at) WHERE finished_at IS NULL;
CREATE INDEX inbox_by_age ON inbox (platform, received_at);
CREATE INDEX inbox_by_thread ON inbox (thread);
CREATE INDEX inbox_by_reply ON inbox (reply);

-- Every message up to this one has been heard, on a platform that does not redeliver.
CREATE TABLE inbox_cursors (
    platform TEXT PRIMARY KEY,
    message BIGINT NOT NULL
);
