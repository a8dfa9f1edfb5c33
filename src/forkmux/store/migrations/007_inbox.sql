-- When this database began to keep an inbox, in epoch seconds. Nothing older is news.
CREATE TABLE inbox_start (started REAL NOT NULL);
INSERT INTO inbox_start VALUES ((julianday('now') - 2440587.5) * 86400);

-- What was last read of each conversation, and when the user saw it. A root that was never forked
-- has no row in `conversations`, so there is no foreign key.
CREATE TABLE inbox (
    id TEXT PRIMARY KEY,
    written REAL NOT NULL,
    stamp TEXT,  -- of the history that the next five were read from
    read_after REAL NOT NULL DEFAULT 0,
    task TEXT,
    outcome TEXT,  -- of its last turn: done, failed or limited
    ended REAL NOT NULL DEFAULT 0,
    detail TEXT NOT NULL DEFAULT '',
    pane_pid INTEGER,
    seen REAL NOT NULL DEFAULT 0,
    dismissed REAL NOT NULL DEFAULT 0,
    dialog TEXT,  -- a hash of what it asks
    asked REAL NOT NULL DEFAULT 0
);

-- The agents that the user started in tmux, so that one is missed when it crashes.
CREATE TABLE inbox_roots (
    id TEXT PRIMARY KEY,  -- the conversation's
    agent TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    cwd TEXT NOT NULL,
    variables TEXT NOT NULL,  -- JSON, of its account
    process TEXT NOT NULL UNIQUE,
    socket TEXT NOT NULL,
    pane_process TEXT NOT NULL,
    ended REAL,  -- set once it has crashed
    problem TEXT
);

-- A root lives on without its row.
CREATE TRIGGER inbox_forgets AFTER DELETE ON conversations WHEN OLD.kind != 'root' BEGIN
    DELETE FROM inbox WHERE id = OLD.id;
END;
