-- What a server keeps. Each column that is marked JSON has references in place of secrets.

CREATE TABLE folders (
    key INTEGER PRIMARY KEY,
    path TEXT NOT NULL UNIQUE,
    -- Starts the key of each notification, so that one which comes back is known for our own.
    nonce TEXT NOT NULL DEFAULT (lower(hex(randomblob(8))))
);

-- A run that a server looks after. It has a row in `runs`, under the same id, once it has begun.
CREATE TABLE served (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    folder INTEGER NOT NULL REFERENCES folders,
    playbook TEXT NOT NULL,
    cause TEXT NOT NULL,
    -- What `one_run_per` made of its event.
    entity TEXT,
    performer TEXT,
    -- JSON: what it is to start with.
    request TEXT NOT NULL,
    -- The last outside event that came before it.
    since INTEGER NOT NULL,
    -- `queued`, or the status of its last ending.
    state TEXT NOT NULL,
    reason TEXT,
    -- When the server must next attend to it. It stays set meanwhile, so that a crash loses nothing.
    due_ms INTEGER,
    -- How often something has come for it.
    stirs INTEGER NOT NULL DEFAULT 0,
    -- JSON: what a person or an event has said is to be done with it.
    command TEXT,
    -- How many tries in a row have not got it going.
    faults INTEGER NOT NULL DEFAULT 0,
    created_ms INTEGER NOT NULL
);
CREATE INDEX served_by_due ON served (folder, due_ms) WHERE due_ms IS NOT NULL;
CREATE INDEX served_by_folder ON served (folder);
CREATE INDEX served_by_playbook ON served (folder, playbook);
CREATE INDEX served_by_state ON served (folder, state);
CREATE INDEX served_and_open ON served (folder, playbook, entity, cause) WHERE state IN ('queued', 'waiting', 'parked');

-- So the server hears of a run that a command has resumed, cancelled or pruned.
CREATE TRIGGER run_ended AFTER UPDATE OF status ON runs WHEN new.status IS NOT NULL BEGIN
    UPDATE served SET due_ms = new.updated_ms WHERE id = new.id;
END;
CREATE TRIGGER run_pruned AFTER DELETE ON runs BEGIN
    DELETE FROM served WHERE id = old.id;
END;

CREATE TABLE signals (
    serial INTEGER PRIMARY KEY AUTOINCREMENT,
    folder INTEGER NOT NULL REFERENCES folders,
    source TEXT NOT NULL,
    kind TEXT NOT NULL,
    -- The sender's own id for it.
    delivery TEXT,
    -- JSON
    data TEXT NOT NULL,
    at_ms INTEGER NOT NULL,
    -- JSON: what came of it. Null until it has been sorted.
    outcome TEXT,
    -- It has been sorted, but for what needs a model.
    is_unjudged INTEGER NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX signals_by_delivery ON signals (folder, source, delivery) WHERE delivery IS NOT NULL;
CREATE INDEX signals_unsorted ON signals (folder) WHERE outcome IS NULL;
CREATE INDEX signals_unjudged ON signals (folder) WHERE is_unjudged;
CREATE INDEX signals_by_source ON signals (folder, source);

-- The events that a run's waits have looked out for.
CREATE TABLE interests (
    run INTEGER NOT NULL REFERENCES served ON DELETE CASCADE,
    -- JSON
    pattern TEXT NOT NULL,
    -- The folder, the source and the type; the fields that must equal something; and a hash of those values.
    topic TEXT NOT NULL,
    fields TEXT NOT NULL,
    hash TEXT NOT NULL,
    PRIMARY KEY (run, pattern)
) WITHOUT ROWID;
CREATE INDEX interests_by_value ON interests (topic, fields, hash);

-- What has come for a run: an event for its waits, or something that it is told.
CREATE TABLE mail (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER NOT NULL REFERENCES served ON DELETE CASCADE,
    signal INTEGER,
    -- JSON
    told TEXT,
    UNIQUE (run, signal)
);

CREATE TABLE outbox (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER NOT NULL REFERENCES served ON DELETE CASCADE,
    name TEXT NOT NULL,
    folder INTEGER NOT NULL REFERENCES folders,
    -- The program whose settings declare the channel.
    file TEXT NOT NULL,
    channel TEXT NOT NULL,
    -- The channel and the folder of that file. Each lane is sent in order.
    lane TEXT NOT NULL,
    -- JSON
    text TEXT NOT NULL,
    created_ms INTEGER NOT NULL,
    -- Null once it has been sent or given up.
    due_ms INTEGER,
    attempts INTEGER NOT NULL DEFAULT 0,
    fault TEXT,
    UNIQUE (run, name)
);
CREATE INDEX outbox_unsent ON outbox (folder, lane) WHERE due_ms IS NOT NULL;

-- Each playbook of the folder, as it was last read.
CREATE TABLE ids (
    folder INTEGER NOT NULL REFERENCES folders,
    file TEXT NOT NULL,
    name TEXT NOT NULL,
    id TEXT NOT NULL,
    PRIMARY KEY (folder, file, name)
) WITHOUT ROWID;

CREATE TABLE hooks (
    folder INTEGER NOT NULL REFERENCES folders,
    playbook TEXT NOT NULL,
    secret TEXT NOT NULL,
    PRIMARY KEY (folder, playbook)
) WITHOUT ROWID;

CREATE TABLE alarms (
    folder INTEGER NOT NULL REFERENCES folders,
    playbook TEXT NOT NULL,
    -- JSON: its schedules.
    schedules TEXT NOT NULL,
    next_ms INTEGER NOT NULL,
    PRIMARY KEY (folder, playbook)
) WITHOUT ROWID;
CREATE INDEX alarms_by_time ON alarms (folder, next_ms);

CREATE TABLE versions (
    key INTEGER PRIMARY KEY,
    folder INTEGER NOT NULL REFERENCES folders,
    file TEXT NOT NULL,
    -- As in `runs`.
    version TEXT NOT NULL,
    -- JSON: the text, with its imports in place.
    source TEXT NOT NULL,
    at_ms INTEGER NOT NULL
);
CREATE INDEX versions_by_file ON versions (folder, file);
