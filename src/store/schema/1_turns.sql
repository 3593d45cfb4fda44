CREATE TABLE turns (
    id TEXT PRIMARY KEY,
    conversation TEXT NOT NULL,
    position BIGINT NOT NULL,
    asked_at BIGINT NOT NULL,
    question TEXT NOT NULL,
    answer TEXT NOT NULL,
    asker TEXT NOT NULL,
    clearance TEXT NOT NULL
);
CREATE INDEX turns_by_conversation ON turns (conversation, position);
CREATE INDEX turns_by_age ON turns (asked_at);

-- Apart from the turn, so that rows expire and history loads without them.
CREATE TABLE turn_rows (
    turn TEXT NOT NULL REFERENCES turns (id) ON DELETE CASCADE,
    position BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    first_rows TEXT NOT NULL,
    all_rows TEXT NOT NULL,
    figure TEXT NOT NULL,
    png BYTEA NOT NULL,
    PRIMARY KEY (turn, position)
);
CREATE INDEX turn_rows_by_expiry ON turn_rows (expires_at);
