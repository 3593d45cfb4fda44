-- What people have told Tally about themselves. No right rests on it.
CREATE TABLE askers (
    platform TEXT NOT NULL,
    asker TEXT NOT NULL,
    -- The database's name in the settings.
    source TEXT NOT NULL,
    who TEXT NOT NULL,
    time_zone TEXT NOT NULL,
    told_at BIGINT NOT NULL,
    PRIMARY KEY (platform, asker, source)
);
