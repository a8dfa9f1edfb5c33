-- Turns are named by their ids. NULL means not yet known, and then the clock decides.
ALTER TABLE messages ADD COLUMN turn TEXT;
ALTER TABLE conversations ADD COLUMN last_inherited TEXT;
