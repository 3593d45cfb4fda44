
-- The files and pasted lists that people brought to a conversation. They expire as stored rows do.
CREATE TABLE files (
    id TEXT PRIMARY KEY,
    conversation TEXT NOT NULL,
    position BIGINT NOT NULL,
    name TEXT NOT NULL,
    asker TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    -- Who may read it, and how.
    details TEXT NOT NULL
);
CREATE INDEX files_by_conversation ON files (conversation);

CREATE TABLE file_parts (
    file TEXT NOT NULL REFERENCES files (id) ON DELETE CASCADE,
    position BIGINT NOT NULL,
    bytes BYTEA NOT NULL,
    PRIMARY KEY (file, position)
);

-- How many values of a file's column a person looked up in masked columns.
CREATE TABLE look_ups (
    asker TEXT NOT NULL,
    day TEXT NOT NULL,
    list TEXT NOT NULL,
    guesses BIGINT NOT NULL,
    PRIMARY KEY (asker, day, list)
);
