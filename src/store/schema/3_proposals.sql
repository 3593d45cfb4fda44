
-- Lessons that wait for a curator. A row goes once it is approved or rejected.
CREATE TABLE proposals (
    database_id TEXT NOT NULL,
    id TEXT NOT NULL,
    entry TEXT NOT NULL,
    proposed_by TEXT NOT NULL,
    origin TEXT NOT NULL,
    proposed_at BIGINT NOT NULL,
    PRIMARY KEY (database_id, id)
);
