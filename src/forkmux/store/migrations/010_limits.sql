-- The conversation whose work this one goes on with, after `continue`.
ALTER TABLE conversations ADD COLUMN continues TEXT;

-- The last usage limit that each conversation met. A root that was never forked has no row in
-- `conversations`, so there is no foreign key.
CREATE TABLE limits (
    id TEXT PRIMARY KEY,  -- the conversation's
    account TEXT NOT NULL,
    point TEXT NOT NULL,  -- how far the conversation had got
    stamp TEXT NOT NULL,  -- of the history that it was read from
    since REAL NOT NULL,
    resets REAL,
    lifted REAL,  -- when the account was seen to work again
    handling TEXT  -- what `on_limit` has done about it
);

-- What `on_limit` did while the user was away, and when.
ALTER TABLE inbox ADD COLUMN remark TEXT;
ALTER TABLE inbox ADD COLUMN remarked REAL NOT NULL DEFAULT 0;
