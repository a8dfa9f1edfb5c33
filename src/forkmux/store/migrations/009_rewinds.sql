-- A rewind puts one conversation in the place of another, and may give either a new parent.
ALTER TABLE conversations ADD COLUMN history_from TEXT;
ALTER TABLE conversations ADD COLUMN replaced_by TEXT;
