-- The provider said that the user has groups, but not which.
ALTER TABLE users ADD COLUMN groups_unknown INTEGER NOT NULL DEFAULT 0;
-- Audit records of this name from before then may be those of a user who was removed.
ALTER TABLE users ADD COLUMN trail_start REAL NOT NULL DEFAULT 0;
