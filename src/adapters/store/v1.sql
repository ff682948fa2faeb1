CREATE TABLE store (
    -- Part of each reference to a secret, so that no text from outside can forge one.
    nonce TEXT NOT NULL
);
INSERT INTO store VALUES (lower(hex(randomblob(12))));

CREATE TABLE programs (
    -- SHA-256 of `program`.
    hash TEXT PRIMARY KEY,
    -- JSON: the resolved program, with its text.
    program TEXT NOT NULL
);

CREATE TABLE runs (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    file TEXT NOT NULL,
    -- SHA-256 of the program's text.
    version TEXT NOT NULL,
    program TEXT NOT NULL REFERENCES programs,
    model TEXT,
    -- Null from a start or a resumption until the next ending.
    status TEXT,
    resumable INTEGER NOT NULL,
    started_ms INTEGER NOT NULL,
    updated_ms INTEGER NOT NULL
);
CREATE INDEX runs_by_program ON runs (program);

CREATE TABLE setups (
    run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    -- JSON: how the host was asked for the run, and the machine's settings.
    origin TEXT NOT NULL,
    settings TEXT NOT NULL
);

-- A run's state is its checkpoint, or a new one if it has none, and then its journal.
CREATE TABLE checkpoints (
    run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    state TEXT NOT NULL
);

CREATE TABLE journal (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    batch INTEGER NOT NULL,
    -- JSON: a list of entries.
    entries TEXT NOT NULL,
    PRIMARY KEY (run, batch)
) WITHOUT ROWID;

CREATE TABLE events (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    batch INTEGER NOT NULL,
    -- JSON: a list of [milliseconds, event].
    events TEXT NOT NULL,
    UNIQUE (run, batch)
);

CREATE TABLE memory (
    -- The program's real path.
    file TEXT NOT NULL,
    agent TEXT NOT NULL,
    key TEXT NOT NULL,
    -- JSON
    value TEXT NOT NULL,
    UNIQUE (file, agent, key)
);
