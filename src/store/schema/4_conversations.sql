
-- The turns that a token can list and search. They are narrow, so that a search reads little.
CREATE TABLE listed_turns (
    turn TEXT PRIMARY KEY REFERENCES turns (id) ON DELETE CASCADE,
    -- How the names of the token's conversations start.
    owner TEXT NOT NULL,
    conversation TEXT NOT NULL,
    -- A later turn has a higher one, also within a second.
    sequence BIGINT NOT NULL,
    is_last BIGINT NOT NULL,
    -- What a search looks in. It is NULL for a turn of an older format, until that has been read.
    words TEXT
);
INSERT INTO listed_turns (turn, owner, conversation, sequence, is_last)
SELECT id, substr(conversation, 1, length(asker) + 15), conversation,
       row_number() OVER (ORDER BY asked_at, position),
       CASE WHEN position = (SELECT max(position) FROM turns own WHERE own.conversation = turns.conversation)
            THEN 1 ELSE 0 END
FROM turns WHERE substr(conversation, 1, 5) = 'http:';
CREATE INDEX listed_turns_to_search ON listed_turns (owner, sequence, conversation, words);
CREATE INDEX listed_turns_to_list ON listed_turns (owner, sequence) WHERE is_last = 1;
CREATE INDEX listed_turns_to_read ON listed_turns (sequence) WHERE words IS NULL;

-- The answers that their owners have shared.
CREATE TABLE shares (
    turn TEXT PRIMARY KEY REFERENCES turns (id) ON DELETE CASCADE,
    shared_at BIGINT NOT NULL
);
