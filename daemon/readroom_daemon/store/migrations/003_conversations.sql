CREATE TABLE conversations (
    id TEXT PRIMARY KEY,
    user TEXT NOT NULL REFERENCES users (name),
    title TEXT NOT NULL,
    updated REAL NOT NULL,
    scope BLOB NOT NULL,
    body BLOB NOT NULL
);

CREATE INDEX conversations_by_user ON conversations (user, updated);
