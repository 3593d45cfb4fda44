
-- An index of the audit log: some thousands of entries in a row, as numbers and hashes. A block covers
-- every entry from `starts` up to `ends`, in Unix seconds. Any block may be deleted, and is made again.
CREATE TABLE usage_blocks (
    ends BIGINT PRIMARY KEY,
    starts BIGINT NOT NULL,
    marks BYTEA NOT NULL
);

CREATE INDEX turns_by_asker ON turns (asker, asked_at);
