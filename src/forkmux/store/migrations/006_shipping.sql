-- The first of the ports that a worktree has to itself.
ALTER TABLE conversations ADD COLUMN port INTEGER;
-- JSON, each written by another command or at another moment.
ALTER TABLE conversations ADD COLUMN landing TEXT;
ALTER TABLE conversations ADD COLUMN remote_branch TEXT;
ALTER TABLE conversations ADD COLUMN pull_request TEXT;

-- The versions of .forkmux.toml that the user has agreed to. A repository is its git folder.
CREATE TABLE trusted_files (
    repository TEXT NOT NULL,
    digest TEXT NOT NULL,
    PRIMARY KEY (repository, digest)
);

-- The repositories for which the user has been told of `forkmux init`.
CREATE TABLE init_hints (repository TEXT PRIMARY KEY);
