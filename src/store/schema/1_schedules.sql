CREATE TABLE schedules (
    -- The id of the request that made it, so that a repeated request makes one.
    id TEXT PRIMARY KEY,
    -- What people call it.
    number BIGINT NOT NULL UNIQUE,
    platform TEXT NOT NULL,
    owner TEXT NOT NULL,
    channel TEXT NOT NULL,
    definition TEXT NOT NULL,
    standing TEXT NOT NULL,
    -- NULL while paused.
    next_at BIGINT
);
CREATE INDEX schedules_by_time ON schedules (platform, next_at);
CREATE INDEX schedules_by_owner ON schedules (platform, owner);
CREATE INDEX schedules_by_channel ON schedules (platform, channel);
