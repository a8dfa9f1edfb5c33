-- The host that a conversation runs on. NULL is this machine.
ALTER TABLE conversations ADD COLUMN host TEXT;

-- What has been learnt of each host. How to reach it is in the config.
CREATE TABLE hosts (
    id TEXT PRIMARY KEY,  -- its name
    destination TEXT NOT NULL,  -- that the rest was learnt from
    program TEXT NOT NULL,  -- the path of its forkmux
    withheld TEXT NOT NULL,  -- the variables that the user's ssh config would send there
    variables TEXT NOT NULL,  -- where its login shell finds programs and forkmux's folders
    was_explained INTEGER NOT NULL,  -- the user has been told what a fork sends there
    failed REAL  -- since when it has given no answer
);

-- A row may outlive its conversation, until the host has heard that it is deleted.
CREATE TABLE remote_forks (
    id TEXT PRIMARY KEY,  -- the conversation's
    host TEXT NOT NULL,
    report TEXT,
    seen REAL,
    clock_offset REAL NOT NULL,
    spending TEXT,
    viewer TEXT,  -- the tag of the pane here that shows it
    viewer_socket TEXT,
    wish TEXT  -- a deletion or its undoing, of which the host has yet to hear
);

-- Forks and messages that a host was asked for, until it has answered.
CREATE TABLE unanswered (
    id TEXT PRIMARY KEY,
    fingerprint TEXT NOT NULL,
    asked REAL NOT NULL,
    asker TEXT  -- the process that still waits for the answer
);

-- On a host: the requests that it has acted on, so that it acts on none twice.
CREATE TABLE receipts (
    id TEXT PRIMARY KEY,
    stamp REAL NOT NULL,
    received REAL NOT NULL
);
