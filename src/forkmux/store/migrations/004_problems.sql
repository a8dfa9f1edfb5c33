-- Why an operation could not be rolled back or finished. A row means that the user has been told.
CREATE TABLE problems (
    operation INTEGER PRIMARY KEY REFERENCES operations ON DELETE CASCADE,
    problem TEXT NOT NULL
);

CREATE INDEX steps_that_hide ON steps (data) WHERE kind = 'removal.Hidden';
