CREATE TABLE sessions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    host TEXT NOT NULL,
    host_id TEXT NOT NULL UNIQUE,
    folder TEXT NOT NULL DEFAULT '',
    route JSON NOT NULL DEFAULT '{}',
    way TEXT NOT NULL DEFAULT 'block',
    mode TEXT NOT NULL DEFAULT 'off',
    exempt BOOL NOT NULL DEFAULT 0,
    state TEXT NOT NULL DEFAULT 'idle',
    why TEXT NOT NULL DEFAULT '',
    since REAL NOT NULL,
    message TEXT NOT NULL DEFAULT '',
    jobs JSON NOT NULL DEFAULT '[]',
    loops JSON NOT NULL DEFAULT '[]',
    instruction TEXT NOT NULL DEFAULT '',
    reply_thread INTEGER,
    halt BOOL NOT NULL DEFAULT 0,
    rounds INTEGER NOT NULL DEFAULT 0,
    incident TEXT NOT NULL DEFAULT '',
    failure JSON,
    turn TEXT NOT NULL DEFAULT '',
    typed_ahead BOOL NOT NULL DEFAULT 0,
    typed_at REAL NOT NULL DEFAULT 0,
    told_at REAL NOT NULL DEFAULT 0,
    watched_at REAL NOT NULL DEFAULT 0,
    origin TEXT NOT NULL DEFAULT '',
    baseline TEXT
);
CREATE INDEX sessions_by_mode ON sessions (mode);
CREATE INDEX sessions_failing ON sessions (id) WHERE failure IS NOT NULL;
CREATE INDEX sessions_by_watch ON sessions (watched_at);

CREATE TABLE threads (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    session_id INTEGER REFERENCES sessions ON DELETE CASCADE,
    subject TEXT NOT NULL DEFAULT '',
    topic TEXT NOT NULL DEFAULT '',
    closed TEXT NOT NULL DEFAULT '',
    last_id TEXT NOT NULL DEFAULT '',
    opened_at REAL NOT NULL,
    used_at REAL NOT NULL
);
CREATE INDEX threads_by_session ON threads (session_id, kind);

CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    thread_id INTEGER NOT NULL REFERENCES threads ON DELETE CASCADE,
    kind TEXT NOT NULL,
    data JSON NOT NULL,
    urgent BOOL NOT NULL,
    mark TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'unsent',
    created_at REAL NOT NULL,
    due_at REAL NOT NULL DEFAULT 0,
    attempts INTEGER NOT NULL DEFAULT 0,
    error TEXT NOT NULL DEFAULT '',
    sent_at REAL,
    quotable TEXT NOT NULL DEFAULT ''
);
CREATE INDEX outbox_by_state ON outbox (state);
CREATE INDEX outbox_by_thread ON outbox (thread_id, created_at);
CREATE INDEX outbox_by_mark ON outbox (mark);
CREATE INDEX outbox_by_time ON outbox (sent_at);

CREATE TABLE inbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    thread_id INTEGER NOT NULL REFERENCES threads ON DELETE CASCADE,
    session_id INTEGER,
    text TEXT NOT NULL,
    ref TEXT NOT NULL UNIQUE,
    state TEXT NOT NULL,
    told TEXT NOT NULL DEFAULT '',
    prompt BOOL NOT NULL DEFAULT 0,
    arrived_at REAL NOT NULL,
    changed_at REAL NOT NULL
);
CREATE INDEX inbox_by_state ON inbox (state, session_id);
CREATE INDEX inbox_by_session ON inbox (session_id);
CREATE INDEX inbox_by_thread ON inbox (thread_id);

CREATE TABLE requests (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    thread_id INTEGER NOT NULL UNIQUE REFERENCES threads ON DELETE CASCADE,
    session_id INTEGER,
    kind TEXT NOT NULL,
    data JSON NOT NULL,
    shown_whole BOOL NOT NULL DEFAULT 0,
    state TEXT NOT NULL DEFAULT 'open',
    why TEXT NOT NULL DEFAULT '',
    answer JSON,
    deadline REAL NOT NULL
);
CREATE INDEX requests_by_state ON requests (state, session_id);

CREATE TABLE cursors (
    id INTEGER PRIMARY KEY,
    mailbox TEXT NOT NULL,
    folder TEXT NOT NULL,
    validity INTEGER NOT NULL,
    uid INTEGER NOT NULL,
    read_at REAL NOT NULL,
    UNIQUE (mailbox, folder)
);
CREATE TABLE seen (id INTEGER PRIMARY KEY, fingerprint TEXT NOT NULL UNIQUE, seen_at REAL NOT NULL);
CREATE TABLE health (
    id INTEGER PRIMARY KEY,
    service TEXT NOT NULL UNIQUE,
    error TEXT NOT NULL,
    lasting BOOL NOT NULL,
    since REAL NOT NULL,
    checked_at REAL NOT NULL
);
CREATE TABLE facts (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, value JSON NOT NULL);
