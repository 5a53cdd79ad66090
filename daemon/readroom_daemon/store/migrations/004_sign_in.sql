ALTER TABLE tokens ADD COLUMN kind TEXT NOT NULL DEFAULT 'bearer'
    CHECK (kind IN ('bearer', 'browser', 'invite'));
-- The bearer token that this one was made with.
ALTER TABLE tokens ADD COLUMN parent TEXT REFERENCES tokens (id) ON DELETE CASCADE;
-- The signed-in admin who made an invite.
ALTER TABLE tokens ADD COLUMN inviter TEXT;
CREATE INDEX tokens_by_parent ON tokens (parent);

ALTER TABLE users ADD COLUMN issuer TEXT;
ALTER TABLE users ADD COLUMN subject TEXT;
ALTER TABLE users ADD COLUMN provider_groups BLOB;
ALTER TABLE users ADD COLUMN groups_expire REAL NOT NULL DEFAULT 0;
CREATE UNIQUE INDEX users_by_subject ON users (issuer, subject);
