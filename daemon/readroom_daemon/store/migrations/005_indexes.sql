CREATE INDEX tokens_by_user ON tokens (user);
CREATE INDEX tokens_by_expiry ON tokens (expires);
CREATE INDEX conversations_by_age ON conversations (updated);
