
CREATE TABLE profiles (
    database_id TEXT NOT NULL,
    table_name TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (database_id, table_name)
);

-- Approved examples and taught definitions.
CREATE TABLE lessons (
    database_id TEXT NOT NULL,
    id TEXT NOT NULL,
    entry TEXT NOT NULL,
    taught_by TEXT NOT NULL,
    PRIMARY KEY (database_id, id)
);

CREATE TABLE ratings (
    database_id TEXT NOT NULL,
    turn TEXT NOT NULL,
    rated_by TEXT NOT NULL,
    good BIGINT NOT NULL,
    question TEXT NOT NULL,
    query TEXT NOT NULL,
    rated_on TEXT NOT NULL,
    PRIMARY KEY (database_id, turn, rated_by)
);

-- The hash covers the model and the text.
CREATE TABLE embeddings (
    hash TEXT PRIMARY KEY,
    vector BYTEA NOT NULL
);
