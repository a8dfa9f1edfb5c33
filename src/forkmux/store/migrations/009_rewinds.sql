-- A rewind gives a conversation another parent than the one whose turns it inherited.
ALTER TABLE conversations ADD COLUMN history_from TEXT;
