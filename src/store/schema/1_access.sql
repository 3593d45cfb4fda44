
-- A turn that was stopped and asked again has two entries.
CREATE TABLE audit (
    at BIGINT NOT NULL,
    origin TEXT NOT NULL,
    asker TEXT NOT NULL,
    -- What it took from the budgets. NULL if they do not count it.
    tokens BIGINT,
    record TEXT NOT NULL
);
CREATE INDEX audit_by_age ON audit (at);

-- The one decision on a turn that waited for approval, and the turn that made it.
CREATE TABLE decisions (
    turn TEXT PRIMARY KEY REFERENCES turns (id) ON DELETE CASCADE,
    decided_in TEXT NOT NULL
);
