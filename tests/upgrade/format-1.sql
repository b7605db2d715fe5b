BEGIN TRANSACTION;
CREATE TABLE cursors (
        id INTEGER PRIMARY KEY,
        mailbox TEXT NOT NULL,
        folder TEXT NOT NULL,
        validity INTEGER NOT NULL,
        uid INTEGER NOT NULL,
        read_at REAL NOT NULL,
        UNIQUE (mailbox, folder)
    );
INSERT INTO "cursors" VALUES(1,'bot@lab.test 127.0.0.1:43389','INBOX',1799418360,8,1.79941836464485669135e+09);
INSERT INTO "cursors" VALUES(2,'bot@lab.test 127.0.0.1:43389','Junk',1799418361,0,1.7994183607089791298e+09);
CREATE TABLE facts (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, value JSON NOT NULL);
INSERT INTO "facts" VALUES(1,'dismissed','{}');
INSERT INTO "facts" VALUES(5,'check','{"at": 1799418361.3197725}');
INSERT INTO "facts" VALUES(6,'bridge','{"pid": 67, "since": 1799418364.549434, "version": "0.1.0", "config": 1799418364191162408, "account": ["bot@lab.test", "me@lab.test", "imaps://127.0.0.1:43389", "smtps://127.0.0.1:1", "bot@lab.test", "", "", "", "/tmp/maillab-vs7m66wp/ca.pem", "provider", "mx.lab.test", ""]}');
CREATE TABLE health (
        id INTEGER PRIMARY KEY,
        service TEXT NOT NULL UNIQUE,
        error TEXT NOT NULL,
        lasting BOOL NOT NULL,
        since REAL NOT NULL,
        checked_at REAL NOT NULL
    );
INSERT INTO "health" VALUES(1,'smtp','No answer from 127.0.0.1:1 (Connection refused). Check the network, or run `email-me doctor`.',0,1.79941836460414552687e+09,1.79941836460414552687e+09);
INSERT INTO "health" VALUES(2,'imap','',0,1.7994183607103478909e+09,1.79941836465667843818e+09);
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
INSERT INTO "inbox" VALUES(1,2,2,'old words for working','uro7a5xdc3','done','',1,1799418361.0,1.79941836192788481713e+09);
INSERT INTO "inbox" VALUES(2,3,3,'old words for asking','vsur5ioaqs','done','',1,1799418361.0,1.79941836244770383837e+09);
INSERT INTO "inbox" VALUES(3,4,4,'old words for stopped','sn7d3rmkyk','done','',1,1799418362.0,1.79941836296535968777e+09);
INSERT INTO "inbox" VALUES(4,5,5,'old words for ended','m7hifybb7r','done','',1,1799418362.0,1.79941836348220801349e+09);
INSERT INTO "inbox" VALUES(5,2,2,'queued before the upgrade','vacfybnmts','queued','',1,1799418363.0,1.79941836408389830596e+09);
INSERT INTO "inbox" VALUES(6,4,4,'stop','5o7fozhzku','done','',1,1799418363.0,1.79941836408418416974e+09);
INSERT INTO "inbox" VALUES(7,2,2,'/status','73iffdsm43','done','',1,1799418364.0,1.79941836465441250799e+09);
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
INSERT INTO "outbox" VALUES(1,1,'report','{}',0,'#k7xnlp','sent',1.79941836077152538301e+09,0.0,0,'',1.79941836079888081547e+09,'✓ Done #k7xnlp

Report of waiting.

[Still running in the background]
- python train.py

────────
Reply to this mail to continue.
Reply by 14:51 on 8 Jan (UTC).
You can reply: /status · /diff · stop
email-me on vm #k7xnlp
✓ Done #k7xnlp
Report of waiting.
Still running in the background
- python train.py
Status Diff Stop
Reply to this mail to continue.
Reply by 14:51 on 8 Jan (UTC).
email-me on vm #k7xnlp

');
INSERT INTO "outbox" VALUES(2,2,'report','{}',0,'#k7zy42','sent',1.79941836093986153597e+09,0.0,0,'',1.7994183609539468288e+09,'✓ Done #k7zy42

Report of working.

[Still running in the background]
- python train.py

────────
Reply to this mail to continue.
Reply by 14:51 on 8 Jan (UTC).
You can reply: /status · /diff · stop
email-me on vm #k7zy42
✓ Done #k7zy42
Report of working.
Still running in the background
- python train.py
Status Diff Stop
Reply to this mail to continue.
Reply by 14:51 on 8 Jan (UTC).
email-me on vm #k7zy42

');
INSERT INTO "outbox" VALUES(3,3,'report','{}',0,'#k7xn7h','sent',1.79941836108989262586e+09,0.0,0,'',1.79941836110294985768e+09,'✓ Done #k7xn7h

Report of asking.

[Still running in the background]
- python train.py

────────
Reply to this mail to continue.
Reply by 14:51 on 8 Jan (UTC).
You can reply: /status · /diff · stop
email-me on vm #k7xn7h
✓ Done #k7xn7h
Report of asking.
Still running in the background
- python train.py
Status Diff Stop
Reply to this mail to continue.
Reply by 14:51 on 8 Jan (UTC).
email-me on vm #k7xn7h

');
INSERT INTO "outbox" VALUES(4,4,'report','{}',0,'#k77rbk','sent',1.79941836124044942856e+09,0.0,0,'',1.79941836125439882281e+09,'✓ Done #k77rbk

Report of stopped.

[Still running in the background]
- python train.py

────────
Reply to this mail to continue.
Reply by 14:51 on 8 Jan (UTC).
You can reply: /status · /diff · stop
email-me on vm #k77rbk
✓ Done #k77rbk
Report of stopped.
Still running in the background
- python train.py
Status Diff Stop
Reply to this mail to continue.
Reply by 14:51 on 8 Jan (UTC).
email-me on vm #k77rbk

');
INSERT INTO "outbox" VALUES(5,5,'report','{}',0,'#k7tqrl','sent',1.79941836139167642594e+09,0.0,0,'',1.7994183614048089981e+09,'✓ Done #k7tqrl

Report of ended.

[Still running in the background]
- python train.py

────────
Reply to this mail to continue.
Reply by 14:51 on 8 Jan (UTC).
You can reply: /status · /diff · stop
email-me on vm #k7tqrl
✓ Done #k7tqrl
Report of ended.
Still running in the background
- python train.py
Status Diff Stop
Reply to this mail to continue.
Reply by 14:51 on 8 Jan (UTC).
email-me on vm #k7tqrl

');
INSERT INTO "outbox" VALUES(6,6,'permission','{}',1,'#k7s3ak','sent',1.79941836354561400415e+09,0.0,0,'',1.79941836356569981577e+09,'● Needs you: run this command? #k7s3ak

    make deploy

Tool: Bash
Folder: /home/me/m/project-1a2f

────────
Only a bare `yes` allows it, this once. Other words deny it and go to the agent.
Reply by 14:26 on 9 Jan (UTC).
You can reply: yes · no
email-me on vm #k7s3ak
● Needs you: run this command? #k7s3ak

make deploy
Tool | Bash
Folder | /home/me/m/project-1a2f
Yes, allow No, deny
Only a bare yes allows it, this once. Other words deny it and go to the agent.
Reply by 14:26 on 9 Jan (UTC).
email-me on vm #k7s3ak

');
INSERT INTO "outbox" VALUES(7,4,'notice','{"reason": "stopped_now"}',1,'#k7m2vl','sent',1.7994183640848777294e+09,0.0,0,'',1.79941836409711337094e+09,'Stopped: the session is disarmed, and this thread is closed. #k7m2vl

A turn is running, and will be halted at its next tool call. A command that has already begun is not killed.

────────
email-me on vm #k7m2vl
Stopped: the session is disarmed, and this thread is closed. #k7m2vl
A turn is running, and will be halted at its next tool call. A command that has already begun is not killed.
email-me on vm #k7m2vl

');
INSERT INTO "outbox" VALUES(8,5,'notice','{"reason": "session_ended"}',1,'#k7pfmh','sent',1.79941836417301416397e+09,0.0,0,'',1.79941836418526697159e+09,'✓ The session has ended, and this thread is closed. #k7pfmh

    cd /home/me/m/project-37f2 && claude --resume ended

────────
email-me on vm #k7pfmh
✓ The session has ended, and this thread is closed. #k7pfmh

cd /home/me/m/project-37f2 && claude --resume ended
email-me on vm #k7pfmh

');
INSERT INTO "outbox" VALUES(9,7,'note','{"replies": false, "message": "Unsent before the upgrade.", "files": [], "scrubbed": false}',0,'#k722qq','unsent',1.79941836434238600734e+09,0.0,0,'',NULL,'Note #k722qq

Unsent before the upgrade.

────────
email-me on vm #k722qq
Note #k722qq
Unsent before the upgrade.
email-me on vm #k722qq

');
INSERT INTO "outbox" VALUES(10,4,'notice','{"reason": "stopped", "refusal": "stopped", "outcome": "failed", "replies": false, "owner": "me@lab.test", "address": "bot@lab.test", "scrubbed": false}',1,'#k7ng4j','unsent',1.79941836465405225753e+09,0.0,0,'',NULL,'');
INSERT INTO "outbox" VALUES(11,2,'status','{"sessions": [{"id": "working", "host": "Claude Code", "folder": "/home/me/m/project-91fc", "mode": "on", "watching": false, "way": "block", "state": "working", "since": 1799418361.92795, "tool": "", "message": "Report of working.", "jobs": ["python train.py"], "queued": ["queued before the upgrade"]}], "scrubbed": false}',1,'#k7wsj5','unsent',1.79941836465551471702e+09,0.0,0,'',NULL,'');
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
INSERT INTO "requests" VALUES(1,6,3,'permission','{"call": "682ea0f869a3f5daa16f2d4fe44c3ac0f327da26b9d6ed901b812f3d8ae6ac8b", "subagent": false, "questions": null}',1,'open','',NULL,1.79950476354474949835e+09);
CREATE TABLE seen (id INTEGER PRIMARY KEY, fingerprint TEXT NOT NULL UNIQUE, seen_at REAL NOT NULL);
INSERT INTO "seen" VALUES(1,'f6f47ba3208cc153076e71b8962600f7',1.79941836192406344409e+09);
INSERT INTO "seen" VALUES(2,'f3d3c95dd5b4ab90ab4b93481739d61d',1.79941836244486355785e+09);
INSERT INTO "seen" VALUES(3,'4d20f16c9d7178853fa89563805c8076',1.7994183629624216557e+09);
INSERT INTO "seen" VALUES(4,'caf73b63d1e1ce10912b0eebd93b970d',1.79941836347930479052e+09);
INSERT INTO "seen" VALUES(5,'0dc845a7b3e04a016a07cddb03260578',1.79941836408349752421e+09);
INSERT INTO "seen" VALUES(6,'dc1f1f23d509d7cf3b570e2ef5c328bd',1.79941836408353662488e+09);
INSERT INTO "seen" VALUES(7,'201c84a53245f172e858bd00ec039d62',1.79941836465191030503e+09);
INSERT INTO "seen" VALUES(8,'ec20556ca02c17b9cc2c98ffb01eb746',1.79941836465359139441e+09);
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
INSERT INTO "sessions" VALUES(1,'claude','waiting','/home/me/m/project-4d70','{"interactive": true}','live','on',0,'waiting','',1.79941836077168321609e+09,'Report of waiting.','["python train.py"]','[]','',NULL,0,0,'',NULL,'',0,0.0,1.79941836077168321609e+09,0.0,'','');
INSERT INTO "sessions" VALUES(2,'claude','working','/home/me/m/project-91fc','{"interactive": true}','live','on',0,'working','',1799418361.92795,'Report of working.','["python train.py"]','[]','old words for working',NULL,0,1,'',NULL,'',0,0.0,1.79941836094002127646e+09,0.0,'','');
INSERT INTO "sessions" VALUES(3,'claude','asking','/home/me/m/project-1a2f','{"interactive": true}','live','on',0,'working','',1.79941836244776248929e+09,'Report of asking.','["python train.py"]','[]','old words for asking',NULL,0,1,'',NULL,'',0,0.0,1.7994183635408639907e+09,0.0,'','');
INSERT INTO "sessions" VALUES(4,'claude','stopped','/home/me/m/project-2ab7','{"interactive": true}','live','off',0,'working','',1.79941836296541309361e+09,'Report of stopped.','["python train.py"]','[]','old words for stopped',NULL,1,1,'',NULL,'',0,0.0,1.79941836124061012268e+09,0.0,'','');
INSERT INTO "sessions" VALUES(5,'claude','ended','/home/me/m/project-37f2','{}','live','off',0,'ended','',1799418364.17389,'Report of ended.','[]','[]','old words for ended',NULL,0,1,'',NULL,'',0,0.0,1.79941836139183902742e+09,0.0,'','');
INSERT INTO "sessions" VALUES(6,'shell','shell-jv5os2oopw','/home/me/m','{}','block','off',0,'idle','',1.79941836433631896976e+09,'','[]','[]','',NULL,0,0,'',NULL,'',0,0.0,0.0,0.0,'',NULL);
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
INSERT INTO "threads" VALUES(1,'em-z7zmbsyipk4xkkvl','session',1,'project-4d70 · vm [em-z7zmbsyipk4xkkvl]','','','<em-z7zmbsyipk4xkkvl.k7xnlp@lab.test>',1.79941836077108716961e+09,1.79941836079888081547e+09);
INSERT INTO "threads" VALUES(2,'em-wtrckaqzo54o7bmi','session',2,'project-91fc · vm [em-wtrckaqzo54o7bmi]','','','<179941836461.3.16267891932290424962@lab.test>',1.79941836093942141537e+09,1.79941836465425896644e+09);
INSERT INTO "threads" VALUES(3,'em-h7bqpetxqflnicnu','session',3,'project-1a2f · vm [em-h7bqpetxqflnicnu]','','','<179941836193.3.9193451758190413253@lab.test>',1.79941836108945250514e+09,1.7994183624449071884e+09);
INSERT INTO "threads" VALUES(4,'em-rxhtbzpxh2e6drzd','session',4,'project-2ab7 · vm [em-rxhtbzpxh2e6drzd]','','stopped','<em-rxhtbzpxh2e6drzd.k7m2vl@lab.test>',1.79941836123998522758e+09,1.79941836409711337094e+09);
INSERT INTO "threads" VALUES(5,'em-4evmkbmucmfinngd','session',5,'project-37f2 · vm [em-4evmkbmucmfinngd]','','ended','<em-4evmkbmucmfinngd.k7pfmh@lab.test>',1.79941836139123082158e+09,1.79941836418526697159e+09);
INSERT INTO "threads" VALUES(6,'em-twwdckj5i55gpjwy','request',3,'Permission: project-1a2f · vm [em-twwdckj5i55gpjwy]','','','<em-twwdckj5i55gpjwy.k7s3ak@lab.test>',1.79941836354461336131e+09,1.79941836356569981577e+09);
INSERT INTO "threads" VALUES(7,'em-yxowsq7kyds3ze2d','session',6,'m · vm [em-yxowsq7kyds3ze2d]','','','',1.79941836434142422677e+09,1.79941836456131696699e+09);
CREATE INDEX sessions_by_mode ON sessions (mode);
CREATE INDEX sessions_failing ON sessions (id) WHERE failure IS NOT NULL;
CREATE INDEX sessions_by_watch ON sessions (watched_at);
CREATE INDEX threads_by_session ON threads (session_id, kind);
CREATE INDEX outbox_by_state ON outbox (state);
CREATE INDEX outbox_by_thread ON outbox (thread_id, created_at);
CREATE INDEX outbox_by_mark ON outbox (mark);
CREATE INDEX outbox_by_time ON outbox (sent_at);
CREATE INDEX inbox_by_state ON inbox (state, session_id);
CREATE INDEX inbox_by_session ON inbox (session_id);
CREATE INDEX inbox_by_thread ON inbox (thread_id);
CREATE INDEX requests_by_state ON requests (state, session_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('sessions',6);
INSERT INTO "sqlite_sequence" VALUES('threads',7);
INSERT INTO "sqlite_sequence" VALUES('outbox',11);
INSERT INTO "sqlite_sequence" VALUES('inbox',7);
INSERT INTO "sqlite_sequence" VALUES('requests',1);
COMMIT;
PRAGMA user_version = 1;
