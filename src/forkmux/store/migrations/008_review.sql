-- A root can be reviewed without having a row, so `conversation` is no foreign key.
CREATE TABLE comments (
    id TEXT PRIMARY KEY,
    conversation TEXT NOT NULL,
    created REAL NOT NULL,
    text TEXT NOT NULL,
    tree TEXT NOT NULL,
    path TEXT NOT NULL,  -- JSON, as a name need not be UTF-8
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    side TEXT NOT NULL,
    code TEXT NOT NULL,  -- JSON
    stage TEXT NOT NULL,
    author TEXT
);
CREATE INDEX comments_by_conversation ON comments (conversation, created);

-- What the user has reviewed: one file, or with an empty path the whole change.
CREATE TABLE review_marks (
    conversation TEXT NOT NULL,
    path TEXT NOT NULL,  -- JSON
    created REAL NOT NULL,
    base TEXT NOT NULL,
    tree TEXT NOT NULL,
    version TEXT NOT NULL,
    PRIMARY KEY (conversation, path, version)
);

-- Second opinions whose findings have not come back yet. `id` is the reviewer's.
CREATE TABLE opinions (
    id TEXT PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    conversation TEXT NOT NULL,
    tree TEXT NOT NULL
);

CREATE TRIGGER review_goes_with_its_fork AFTER DELETE ON conversations
WHEN OLD.kind != 'root' BEGIN
    DELETE FROM comments WHERE conversation = OLD.id;
    DELETE FROM review_marks WHERE conversation = OLD.id;
END;
