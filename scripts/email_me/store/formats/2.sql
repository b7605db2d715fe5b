-- A conversation can be open in two processes, so host_id is no longer unique. A session's state
-- is four columns, and a reason is stored as its code. `temp.codes` maps format 1's wording keys.

CREATE TABLE new_sessions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    host TEXT NOT NULL,
    host_id TEXT NOT NULL,
    folder TEXT NOT NULL DEFAULT '',
    mode TEXT NOT NULL DEFAULT 'off',
    activity TEXT NOT NULL DEFAULT 'idle',
    brake TEXT NOT NULL DEFAULT 'free',
    holder TEXT NOT NULL DEFAULT 'unseen',
    since REAL NOT NULL,
    revision INTEGER NOT NULL DEFAULT 0,
    way TEXT NOT NULL DEFAULT 'block',
    route JSON NOT NULL DEFAULT '{}',
    listener INTEGER NOT NULL DEFAULT 0,
    clears_unseen BOOL NOT NULL DEFAULT 0,
    turn TEXT NOT NULL DEFAULT '',
    instruction TEXT NOT NULL DEFAULT '',
    reply_thread INTEGER,
    typed_ahead BOOL NOT NULL DEFAULT 0,
    rounds INTEGER NOT NULL DEFAULT 0,
    message TEXT NOT NULL DEFAULT '',
    jobs JSON NOT NULL DEFAULT '[]',
    loops JSON NOT NULL DEFAULT '[]',
    told_at REAL NOT NULL DEFAULT 0,
    incident TEXT NOT NULL DEFAULT '',
    typed_at REAL NOT NULL DEFAULT 0,
    watched_at REAL NOT NULL DEFAULT 0,
    origin TEXT NOT NULL DEFAULT '',
    baseline TEXT,
    notes JSON NOT NULL DEFAULT '[]',
    greet_at REAL NOT NULL DEFAULT 0,
    resets_at REAL NOT NULL DEFAULT 0,
    ours BOOL NOT NULL DEFAULT 0,
    task TEXT NOT NULL DEFAULT '',
    plan_approved BOOL NOT NULL DEFAULT 0
);
INSERT INTO new_sessions SELECT
    id, host, host_id, folder,
    CASE WHEN exempt AND mode = 'off' THEN 'declined' ELSE mode END,
    CASE
        -- Its follower or its Stop hook is of the old version, and leaves when it sees this store.
        WHEN way IN ('block', 'live') AND state != 'ended' AND route != '{}' AND why = ''
            AND (mode != 'off' OR watched_at > 0) THEN 'outdated'
        WHEN failure IS NOT NULL THEN 'stumbled'
        WHEN state = 'working' THEN 'working'
        WHEN why = 'turn_failed' THEN 'failed'
        WHEN why = 'round_limit' THEN 'out_of_rounds'
        WHEN why IN ('interrupted', 'halted', 'timed_out') THEN why
        ELSE 'idle'
    END,
    CASE WHEN halt THEN 'held' ELSE 'free' END,
    CASE WHEN state IN ('clearing', 'ended') THEN state WHEN route = '{}' THEN 'unseen' ELSE 'present' END,
    since,
    1,
    way,
    json_object(
        'process', CASE WHEN json_extract(route, '$.pid') THEN json_object(
            'pid', json_extract(route, '$.pid'),
            'started', coalesce(json_extract(route, '$.started'), 0),
            'boot', ''
        ) END,
        'interactive', json(CASE WHEN json_extract(route, '$.interactive') THEN 'true' ELSE 'false' END),
        'shared', json(CASE WHEN json_extract(route, '$.daemon') THEN 'true' ELSE 'false' END),
        'tmux', json_extract(route, '$.tmux'),
        'home', coalesce(
            replace(json_extract(route, '$.status'), '/sessions/' || json_extract(route, '$.pid') || '.json', ''),
            json_extract(route, '$.environment.CODEX_HOME'),
            json_extract(route, '$.environment.HOME') || '/.codex',
            ''
        ),
        'program', coalesce(json_extract(route, '$.queue'), ''),
        'launch', json_object('queues', json_extract(route, '$.queue') IS NOT NULL),
        'gitdir', coalesce(json_extract(route, '$.gitdir'), '')
    ),
    coalesce(json_extract(route, '$.launcher'), 0),
    host = 'codex' AND way != 'headless',
    turn, instruction, reply_thread, typed_ahead, rounds, message,
    (SELECT json_group_array(json_object('id', '', 'text', value)) FROM json_each(jobs)),
    loops, told_at, incident, typed_at, watched_at, origin, baseline, '[]', 0, 0, 0, '', 0
FROM sessions;

CREATE TABLE partings (session_id INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE, value JSON NOT NULL);
INSERT INTO partings
SELECT id, json_object('text', json_extract(failure, '$.text'), 'seconds', NULL, 'at', json_extract(failure, '$.at'), 'place', 0)
FROM sessions WHERE failure IS NOT NULL;

-- An id names a session's folder of files, so it is never used again.
DELETE FROM sqlite_sequence WHERE name = 'new_sessions';
UPDATE sqlite_sequence SET name = 'new_sessions' WHERE name = 'sessions';
DROP TABLE sessions;
ALTER TABLE new_sessions RENAME TO sessions;
ALTER TABLE sessions ADD began_at REAL NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD told_of_progress BOOL NOT NULL DEFAULT 0;
CREATE INDEX sessions_by_host_id ON sessions (host_id);
CREATE INDEX sessions_by_mode ON sessions (mode);
CREATE INDEX sessions_by_watch ON sessions (watched_at);
CREATE INDEX sessions_by_revision ON sessions (revision);
CREATE INDEX sessions_by_listener ON sessions (listener) WHERE listener > 0;
CREATE INDEX sessions_of_ours ON sessions (ours) WHERE ours;
CREATE INDEX sessions_that_may_clear ON sessions (host, mode) WHERE holder = 'clearing' OR clears_unseen;
CREATE INDEX sessions_without_snapshots ON sessions (mode) WHERE baseline IS NULL;

UPDATE threads SET closed = coalesce((SELECT code FROM codes WHERE word = closed), '');
ALTER TABLE threads ADD mails JSON NOT NULL DEFAULT '[]';
UPDATE threads SET mails = json_array(last_id) WHERE last_id != '';
ALTER TABLE threads DROP last_id;

ALTER TABLE inbox ADD place INTEGER NOT NULL DEFAULT 0;
ALTER TABLE inbox ADD urge TEXT NOT NULL DEFAULT 'usual';
ALTER TABLE inbox RENAME told TO delay;
UPDATE inbox SET
    state = CASE WHEN delay = 'responder' THEN 'echo' ELSE state END,
    delay = coalesce((SELECT code FROM codes WHERE word = delay AND code LIKE 'delay.%'), '');

ALTER TABLE requests ADD decision TEXT NOT NULL DEFAULT '';
ALTER TABLE requests ADD always BOOL NOT NULL DEFAULT 0;
ALTER TABLE requests ADD words TEXT NOT NULL DEFAULT '';
ALTER TABLE requests ADD choices JSON NOT NULL DEFAULT '{}';
UPDATE requests SET
    state = CASE WHEN state = 'done' THEN 'closed' ELSE state END,
    why = coalesce((SELECT code FROM codes WHERE word = why), ''),
    decision = CASE
        WHEN json_extract(answer, '$.stop') THEN 'stop'
        WHEN json_extract(answer, '$.allow') THEN 'allow'
        WHEN json_extract(answer, '$.allow') = 0 THEN 'deny'
        WHEN json_extract(answer, '$.text') IS NOT NULL THEN 'words'
        ELSE ''
    END,
    words = coalesce(json_extract(answer, '$.text'), ''),
    choices = coalesce(json_extract(answer, '$.answers'), '{}');
ALTER TABLE requests DROP answer;
ALTER TABLE requests ADD shown JSON NOT NULL DEFAULT '{}';
ALTER TABLE requests ADD askings INTEGER NOT NULL DEFAULT 0;
ALTER TABLE requests ADD doubted JSON NOT NULL DEFAULT '[]';
ALTER TABLE requests ADD untold BOOL NOT NULL DEFAULT 0;
CREATE INDEX requests_untold ON requests (session_id) WHERE untold;
CREATE TABLE blocks (id INTEGER PRIMARY KEY AUTOINCREMENT, fingerprint TEXT NOT NULL UNIQUE, text TEXT NOT NULL);

ALTER TABLE outbox RENAME urgent TO priority;
ALTER TABLE outbox ADD hushed BOOL NOT NULL DEFAULT 0;
ALTER TABLE outbox ADD counted BOOL NOT NULL DEFAULT 1;
UPDATE outbox SET priority = 2
WHERE kind != 'notice' AND thread_id IN (SELECT id FROM threads WHERE kind = 'request');
UPDATE outbox SET data = format_2_content(data);
CREATE INDEX outbox_unsent_by_priority ON outbox (priority DESC, id) WHERE state = 'unsent';
CREATE INDEX outbox_unsent_by_thread ON outbox (thread_id) WHERE state = 'unsent';

-- Each kind of fact gets a table.
CREATE TABLE machine (
    revision INTEGER NOT NULL,
    version TEXT NOT NULL DEFAULT '',
    argv JSON NOT NULL DEFAULT '[]',
    check_asked_at REAL NOT NULL DEFAULT 0,
    replied_at REAL NOT NULL DEFAULT 0,
    outage_thread INTEGER REFERENCES threads ON DELETE SET NULL,
    outage_at REAL NOT NULL DEFAULT 0,
    utc_offset INTEGER NOT NULL DEFAULT 0
);
ALTER TABLE health ADD has_worked BOOL NOT NULL DEFAULT 0;
CREATE TABLE logins (service TEXT NOT NULL, settings TEXT NOT NULL, PRIMARY KEY (service, settings));
INSERT INTO machine (revision) VALUES (1);
CREATE TABLE bridge (
    pid INTEGER NOT NULL,
    since REAL NOT NULL,
    settings_stamp INTEGER,
    account JSON NOT NULL,
    dismissed BOOL NOT NULL
);
CREATE TABLE twins (fingerprint TEXT PRIMARY KEY, key TEXT NOT NULL, due_at REAL NOT NULL);
INSERT INTO twins
SELECT twin.key, json_extract(twin.value, '$.key'), json_extract(twin.value, '$.due_at')
FROM facts, json_each(facts.value) AS twin WHERE name = 'twins';
CREATE TABLE listeners (
    thread_id INTEGER PRIMARY KEY REFERENCES threads ON DELETE CASCADE,
    key TEXT NOT NULL,
    host TEXT NOT NULL,
    repository TEXT NOT NULL,
    tag TEXT NOT NULL,
    checkout TEXT NOT NULL DEFAULT '',
    git_folder TEXT NOT NULL DEFAULT '',
    kept JSON
);
INSERT INTO listeners (thread_id, key, host, repository, tag)
SELECT threads.id, key, json_extract(value, '$.host'), json_extract(value, '$.repository'), json_extract(value, '$.tag')
FROM facts JOIN threads ON name = 'listener ' || threads.id;
CREATE TABLE profiles (git_folder TEXT PRIMARY KEY, rules JSON NOT NULL);
INSERT INTO profiles
SELECT substr(name, length('accepted ') + 1), json_extract(value, '$.rules') FROM facts WHERE name LIKE 'accepted %';
DROP TABLE facts;

CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    thread_id INTEGER NOT NULL UNIQUE REFERENCES threads ON DELETE CASCADE,
    session_id INTEGER NOT NULL,
    command TEXT NOT NULL,
    folder TEXT NOT NULL,
    pid INTEGER NOT NULL,
    began_at REAL NOT NULL,
    stop_ordered BOOL NOT NULL DEFAULT 0,
    ended BOOL NOT NULL DEFAULT 0
);
CREATE INDEX runs_unended ON runs (id) WHERE NOT ended;
